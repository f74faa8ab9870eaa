/* Waits, streams and descriptors that hold up whatever the program does with its process. */
#include "base/process.h"
#include "base/linux.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* glibc's list of open streams. These are in its ABI, but in no header. */
void stream_list_lock(void) __asm__("_IO_list_lock");
void stream_list_unlock(void) __asm__("_IO_list_unlock");
FILE *stream_list_first(void) __asm__("_IO_iter_begin");
FILE *stream_list_next(FILE *stream) __asm__("_IO_iter_next");

bool process_await(int descriptor, short events, int64_t nanoseconds)
{
    struct pollfd watched = {.fd = descriptor, .events = events};
    for (int64_t end = linux_now() + nanoseconds, left = nanoseconds; left > 0;
         left = end - linux_now()) {
        int ready = ppoll(&watched, 1, &(struct timespec){left / SECOND, left % SECOND}, NULL);
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
    return false;
}

void process_pause(int64_t nanoseconds)
{
    process_await(-1, 0, nanoseconds);
}

/* fflush(NULL) locks every stream, and so would wait for a thread that waits for input. */
void process_flush_streams(void)
{
    stream_list_lock();
    for (FILE *stream = stream_list_first(); stream; stream = stream_list_next(stream))
        if (__fpending(stream))
            fflush(stream);
    stream_list_unlock();
}

/* Reads and writes fail on it, as on a closed one. */
static int open_placeholder(void)
{
    return open("/", O_PATH | O_CLOEXEC);
}

void process_reserve_standard_descriptors(void)
{
    int descriptor;
    do
        descriptor = open_placeholder();
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

bool process_has_spare_descriptors(int count)
{
    int opened[64], found = 0;
    while (found < count && (opened[found] = open_placeholder()) >= 0)
        found++;
    for (int i = 0; i < found; i++)
        close(opened[i]);
    return found == count;
}

/* Linux holds memory to the limit on file sizes too, and past it sends SIGXFSZ. */
int process_size_shared_memory(int memory, int64_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) || (rlim_t)bytes <= limit.rlim_cur)
        return ftruncate(memory, bytes);
    if (setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, limit.rlim_max})) {
        errno = EFBIG;
        return -1;
    }
    int result = ftruncate(memory, bytes);
    setrlimit(RLIMIT_FSIZE, &limit);
    return result;
}

const char *process_shared_memory_error(int error)
{
    error = error == ETOOMANYREFS ? EMFILE : error;
    return error == EFBIG    ? "the limit on file sizes (ulimit -f) holds for shared memory too"
           : error == ENOMEM ? "out of memory, or of address space (ulimit -v)"
           : error == EMFILE ? "too many open files (ulimit -n)"
                             : strerror(error);
}
