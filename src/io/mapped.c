/* The kernel does the copying, so a full disk or a truncated file is a short count, not SIGBUS. */
#include "io/mapped.h"
#include "base/integers.h"
#include "datatype/span.h"
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    FEWEST_RUNS = 16,         /* that pay for making the mapping */
    WIDEST_STRIDE = 4 * 1024, /* a fault costs about as much as a call */
    MAPPED_BYTES = 16 * 1024 * 1024,
    HUGE_PAGE = 2 * 1024 * 1024,
    RUNS_PER_CALL = 256
};

/* `origin` is where the view's displacement would be in the mapping. */
static int64_t copy_runs(struct run_walk walk, char *origin, char *memory)
{
    struct iovec runs[RUNS_PER_CALL];
    pid_t self = getpid();
    for (int64_t done = 0;;) {
        struct iovec source = {memory + done, 0};
        int count = 0;
        for (struct run run; count < RUNS_PER_CALL && runs_next(&walk, &run); count++) {
            runs[count] = (struct iovec){address_plus(origin, run.offset), run.bytes};
            source.iov_len += run.bytes;
        }
        ssize_t copied = count ? process_vm_readv(self, runs, count, &source, 1, 0) : -1;
        if (copied != (ssize_t)source.iov_len)
            return done;
        done += copied;
    }
}

static int64_t write_step(struct disk *disk, const struct view *view, struct stretch step,
                          char *memory)
{
    int64_t first = view_offset_of(view, step.position), end = view_end_of(view, step);
    int64_t runs = view_runs_in(view, step.bytes), size;
    if (runs < FEWEST_RUNS || (end - first) / runs > WIDEST_STRIDE || disk_size(disk, &size))
        return 0;
    /* A store cannot lengthen a file, and truncating could undo another rank's write. */
    if (size < end && disk_transfer(disk, true, memory + step.bytes - 1, end - 1, 1, &(int64_t){0}))
        return 0;
    first -= first % sysconf(_SC_PAGESIZE);
    char *mapping = mmap(NULL, end - first, PROT_WRITE, MAP_SHARED, disk->descriptor, first);
    if (mapping == MAP_FAILED)
        return 0;
    if (end - first >= HUGE_PAGE)
        madvise(mapping, end - first, MADV_HUGEPAGE);
    int64_t done = copy_runs(runs_walk(view->layout, step.position, step.bytes),
                             address_plus(mapping, view->displacement - first), memory);
    munmap(mapping, end - first);
    return done;
}

int64_t mapped_write(struct disk *disk, const struct view *view, struct stretch stretch,
                     char *memory)
{
    int64_t done = 0;
    for (int64_t wanted = 0; done == wanted && done < stretch.bytes;) {
        struct stretch step = {stretch.position + done, stretch.bytes - done};
        step.bytes =
            view_bytes_before(view, step, view_offset_of(view, step.position) + MAPPED_BYTES);
        done += write_step(disk, view, step, memory + done);
        wanted += step.bytes;
    }
    return done;
}
