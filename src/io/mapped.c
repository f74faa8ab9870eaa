/* The kernel does the copying, so a full disk or a truncated file is a short count, not SIGBUS.
 *
 * A fault takes from 1 to 40 microseconds: ext4 walks all blocks of a large folio at each of its
 * pages. Nothing shows a file's folios, so the copy is timed, and given up if calls would be
 * faster.
 */
#include "io/mapped.h"
#include "base/integers.h"
#include "base/linux.h"
#include "datatype/span.h"
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    FEWEST_RUNS = 32,         /* that pay for making the mapping */
    WIDEST_STRIDE = 4 * 1024, /* no fault costs less than a call */
    CALL_TIME = 1500,
    MAPPED_BYTES = 16 * 1024 * 1024,
    HUGE_PAGE = 2 * 1024 * 1024,
    RUNS_PER_CALL = 256
};

/* Waits for the disk and for a core do not count. */
static int64_t cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* `origin` is where the view's displacement would be in the mapping. */
static int64_t copy_runs(struct run_walk walk, int64_t total_runs, char *origin, char *memory)
{
    struct iovec runs[RUNS_PER_CALL];
    pid_t self = getpid();
    /* It may lose a quarter of the time that calls would take. */
    int64_t done = 0, deadline = cpu_time() + total_runs * CALL_TIME / 4;
    for (int batch = 2; cpu_time() < deadline; batch = (int)min64(2L * batch, RUNS_PER_CALL)) {
        struct iovec source = {memory + done, 0};
        int count = 0;
        for (struct run run; count < batch && runs_next(&walk, &run); count++) {
            runs[count] = (struct iovec){address_plus(origin, run.offset), run.bytes};
            source.iov_len += run.bytes;
        }
        if (!count || process_vm_readv(self, runs, count, &source, 1, 0) != (ssize_t)source.iov_len)
            break;
        done += (int64_t)source.iov_len;
        deadline += (int64_t)count * CALL_TIME;
    }
    return done;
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
    int64_t done = copy_runs(runs_walk(view->layout, step.position, step.bytes), runs,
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
