/* Reading hints, and reporting those in use. */
#include "io/hints.h"
#include "api.h"
#include "gpu/driver.h"
#include "io/file.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    KB = 1024,
    AGGREGATORS_PER_HOST = 4,  /* a host's writes to one file mostly take turns in the kernel */
    CACHED_WINDOW = 1024 * KB, /* it stays in a core's cache between the copy and the write */
    NETWORK_WINDOW = 4096 * KB,
    WINDOW_PER_RANK = 16 * KB, /* so that a message is worth its cost */
    SMALLEST_WINDOW = 64,
    LARGEST_DEFAULT_WINDOW = 16 * KB * KB,
    LARGEST_WINDOW = KB * KB * KB
};

struct hints hints_default(int ranks, int hosts)
{
    int64_t window =
        max64(hosts > 1 ? NETWORK_WINDOW : CACHED_WINDOW, (int64_t)ranks * WINDOW_PER_RANK);
    int whole_pages = (int)round_up(min64(window, LARGEST_DEFAULT_WINDOW), CACHED_WINDOW);
    return (struct hints){.collective_buffering = true,
                          .sync_on_close = true,
                          .cb_buffer_size = whole_pages,
                          .cb_nodes = (int)min64(ranks, (int64_t)hosts * AGGREGATORS_PER_HOST)};
}

static void take_number(const struct info *info, const char *key, int base, int least, int most,
                        int *number)
{
    const char *value = info_get(info, key);
    if (!value)
        return;
    char *end;
    long long given = strtoll(value, &end, base);
    if (end != value && !end[strspn(end, " ")] && given >= least)
        *number = (int)min64(given, most);
}

void hints_take(struct hints *hints, const struct info *info, int ranks)
{
    info_get_flag(info, "collective_buffering", &hints->collective_buffering);
    info_get_flag(info, "sync_on_close", &hints->sync_on_close);
    take_number(info, "cb_buffer_size", 10, SMALLEST_WINDOW, LARGEST_WINDOW,
                &hints->cb_buffer_size);
    take_number(info, "cb_nodes", 10, 1, ranks, &hints->cb_nodes);
}

int hints_permissions(const struct info *info)
{
    int permissions = 0666;
    take_number(info, "file_perm", 8, 0, INT_MAX, &permissions);
    return permissions & 0777;
}

/* Collective accesses follow rank 0's hints, so the ranks have nothing to agree on. */
int api_file_set_info(struct file *fh, struct info *info)
{
    hints_take(&fh->hints, info, fh->comm->size);
    return MPI_SUCCESS;
}

int api_file_get_info(struct file *fh, struct info **info_used)
{
    struct info *info = *info_used = info_new();
    if (strlen(fh->disk.name) < MPI_MAX_INFO_VAL)
        info_set(info, "filename", fh->disk.name);
    info_set_flag(info, "collective_buffering", fh->hints.collective_buffering);
    info_set_flag(info, "sync_on_close", fh->hints.sync_on_close);
    info_set_number(info, "cb_buffer_size", fh->hints.cb_buffer_size);
    info_set_number(info, "cb_nodes", fh->hints.cb_nodes);
    driver_name_memory_kinds(info);
    return MPI_SUCCESS;
}
