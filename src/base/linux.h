/* What the library asks of Linux beyond POSIX. */
#ifndef BASE_LINUX_H
#define BASE_LINUX_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND, SECOND = 1000 * MILLISECOND };

/* Nanoseconds on a clock that all processes of a machine share. */
int64_t linux_now(void);

/* The nanoseconds for which a process has run; 0 if there is none with that id. */
int64_t linux_cpu_time_of(pid_t pid);
int64_t linux_own_cpu_time(void);

/* A missing file reads as an empty one. Returns `text`. */
char *linux_read_text(const char *folder, const char *name, char *text, size_t capacity);

/* Sleeps while `*word` is `value`, for at most so long. It may return early. */
void linux_futex_wait(atomic_uint *word, unsigned value, int64_t nanoseconds);
void linux_futex_wake(atomic_uint *word);

/* The cores' worth of time that this process's control groups allow it, or INT_MAX. */
int linux_quota_cores(void);

/* The bytes that the machine and this process's control groups could still supply. */
int64_t linux_spare_memory(void);

/* The threads of this process, or 0 if that cannot be told. */
int linux_thread_count(void);

/* Gives each one's folder in /proc. Returns false if they cannot be listed. */
bool linux_visit_other_threads(void (*visit)(const char *folder, void *argument), void *argument);

/* If this thread may use exactly `count` CPUs, moves it to the one of them with this index, without
 * binding it there. Returns whether it had to move. */
bool linux_visit_cpu(int index, int count);

/* Starts a thread that takes no signals. Returns an errno. */
int linux_start_deaf_thread(void *(*run)(void *), void *argument, pthread_t *thread);

/* Such a thread that counts as the library's own; and how many of those there are. */
pthread_t linux_start_thread(void *(*run)(void *));
int linux_try_start_thread(void *(*run)(void *), pthread_t *thread); /* returns an errno */
void linux_join_thread(pthread_t thread);
extern atomic_int linux_own_threads;

/* Their names. The function gives the second to all other threads, when none can be the program's.
 */
#define LINUX_PROGRESS_THREAD_NAME "tutti-progress"
#define LINUX_OWN_THREAD_NAME "tutti-thread"
void linux_adopt_other_threads(void);

/* Has every thread of this process pass a full memory fence, and returns whether the kernel did.
 * The first time may take milliseconds. */
bool linux_can_fence_all_threads(void);
bool linux_fence_all_threads(void);

/* Raises the limit on open descriptors by so many, as far as that is allowed. */
void linux_allow_descriptors(int more);

void linux_random(void *data, size_t bytes);

/* Of a network interface, in Mbit/s; 0 if it does not say. */
int linux_link_speed(const char *interface);

/* The NUMA node of the device that has this folder in /sys; -1 if it does not say. */
int linux_device_node(const char *folder);

/* How many CPUs this thread may use, how many share the last-level cache and the socket with the
 * one on which it runs, and how many are online. Any that cannot be told is 0. */
struct cpu_counts {
    int allowed, cache, socket, online;
};
struct cpu_counts linux_count_cpus(void);
int64_t linux_cache_bytes(void); /* of one last-level cache, or 0 */

/* From a NUMA node to the nearest CPU that this thread may use; 0 if that cannot be told. */
int linux_distance_to_node(int node);

/* Whether memory has at most so many bytes in pages that Linux has yet to provide. */
bool linux_lacks_at_most(const void *memory, int64_t bytes, int64_t most);

/* Has pages of shared memory that nobody has touched yet come from the NUMA node on which this
 * thread runs, whoever touches them. It is only a wish. */
void linux_keep_pages_near(void *pages, size_t bytes);

pid_t linux_thread_id(void);

/* Names the namespace in which this process's ids count; 0 if that cannot be told. */
uint64_t linux_pid_namespace(void);

/* Names this process's network namespace, among those of all machines. */
uint64_t linux_network_namespace(void);

/* Reads another process's memory. Returns false where that is denied, or the address is bad. */
bool linux_read_process(pid_t pid, uint64_t address, void *to, int64_t bytes);

/* Without "SIG", or NULL. It is safe in a signal handler. glibc has this only from 2.32. */
static inline const char *linux_signal_name(int number)
{
#define NAMED(name) [SIG##name] = #name
    static const char names[][sizeof "STKFLT"] = {
        NAMED(HUP),  NAMED(INT),  NAMED(QUIT), NAMED(ILL),    NAMED(TRAP), NAMED(ABRT),
        NAMED(BUS),  NAMED(FPE),  NAMED(KILL), NAMED(USR1),   NAMED(SEGV), NAMED(USR2),
        NAMED(PIPE), NAMED(ALRM), NAMED(TERM), NAMED(STKFLT), NAMED(CHLD), NAMED(CONT),
        NAMED(STOP), NAMED(TSTP), NAMED(TTIN), NAMED(TTOU),   NAMED(URG),  NAMED(XCPU),
        NAMED(XFSZ), NAMED(PROF), NAMED(POLL), NAMED(VTALRM), NAMED(PWR),  NAMED(WINCH),
        NAMED(SYS)};
#undef NAMED
    return number > 0 && (size_t)number < sizeof names / sizeof *names ? names[number] : NULL;
}

#endif
