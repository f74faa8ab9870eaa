/* Clocks, futexes, quotas and reading another process. */
#include "base/linux.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/integers.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t linux_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t linux_own_cpu_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t linux_cpu_time_of(pid_t pid)
{
    clockid_t clock;
    return pid && clock_getcpuclockid(pid, &clock) == 0 ? read_clock(clock) : 0;
}

void linux_futex_wait(atomic_uint *word, unsigned value, int64_t nanoseconds)
{
    struct timespec timeout = {nanoseconds / SECOND, nanoseconds % SECOND};
    syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout, NULL, 0);
}

void linux_futex_wake(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

char *linux_read_text(const char *folder, const char *name, char *text, size_t capacity)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    text[file < 0 ? 0 : max64(read(file, text, capacity - 1), 0)] = '\0';
    if (file >= 0)
        close(file);
    return text;
}

/* Version 2 of control groups has "QUOTA PERIOD" in one file, and version 1 a file for each. A
 * group without a limit has "max" or -1. */
static int64_t group_quota(const char *folder, bool unified)
{
    char text[64], *rest;
    linux_read_text(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", text, sizeof text);
    int64_t quota = strtoll(text, &rest, 10);
    if (quota <= 0)
        return INT_MAX;
    if (!unified)
        rest = linux_read_text(folder, "cpu.cfs_period_us", text, sizeof text);
    return divide_up(quota, max64(strtoll(rest, NULL, 10), 1));
}

/* The least of `limit` over this process's groups of one controller, and all groups above them. */
static int64_t least_group_limit(const char *controller, int64_t (*limit)(const char *, bool))
{
    char groups[4096], alone[16], first[16], *position;
    int64_t least = INT64_MAX;
    snprintf(alone, sizeof alone, ":%s:", controller);
    snprintf(first, sizeof first, ":%s,", controller);
    linux_read_text("/proc/self", "cgroup", groups, sizeof groups);
    for (char *line = strtok_r(groups, "\n", &position); line;
         line = strtok_r(NULL, "\n", &position)) {
        bool unified = strncmp(line, "0::", 3) == 0;
        const char *group = strchr(line, '/');
        if (!group || !(unified || strstr(line, alone) || strstr(line, first)))
            continue;
        char folder[PATH_MAX];
        int mount = snprintf(folder, sizeof folder, "/sys/fs/cgroup%s%s", unified ? "" : "/",
                             unified ? "" : controller);
        snprintf(folder + mount, sizeof folder - mount, "%s", group[1] ? group : "");
        for (; strlen(folder) >= (size_t)mount; *strrchr(folder, '/') = '\0')
            least = min64(least, limit(folder, unified));
    }
    return least;
}

int linux_quota_cores(void)
{
    return (int)min64(least_group_limit("cpu", group_quota), INT_MAX);
}

/* The number after `label`, or 0. */
static int64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

/* Cached files count as used, but give way. */
static int64_t group_spare_memory(const char *folder, bool unified)
{
    char text[4096];
    linux_read_text(folder, unified ? "memory.max" : "memory.limit_in_bytes", text, sizeof text);
    int64_t limit = number_after(text, "");
    if (limit <= 0)
        return INT64_MAX;
    linux_read_text(folder, unified ? "memory.current" : "memory.usage_in_bytes", text,
                    sizeof text);
    int64_t used = number_after(text, "");
    linux_read_text(folder, "memory.stat", text, sizeof text);
    used -= number_after(text, unified ? "\nactive_file" : "\ntotal_active_file") +
            number_after(text, unified ? "\ninactive_file" : "\ntotal_inactive_file");
    return limit - max64(used, 0);
}

int64_t linux_spare_memory(void)
{
    char text[4096];
    linux_read_text("/proc", "meminfo", text, sizeof text);
    int64_t kilobytes = number_after(text, "MemAvailable:") + number_after(text, "SwapFree:");
    return min64(kilobytes ? kilobytes * 1024 : INT64_MAX,
                 least_group_limit("memory", group_spare_memory));
}

int linux_thread_count(void)
{
    /* It is the 20th field. The second, in brackets, may hold blanks. */
    char text[1024];
    const char *field = strrchr(linux_read_text("/proc/self", "stat", text, sizeof text), ')');
    for (int number = 2; field && number < 20; number++)
        field = strchr(field + 1, ' ');
    return field ? (int)strtol(field, NULL, 10) : 0;
}

bool linux_visit_other_threads(void (*visit)(const char *folder, void *argument), void *argument)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return false;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        char folder[64];
        long id = strtol(entry->d_name, NULL, 10);
        snprintf(folder, sizeof folder, "/proc/self/task/%ld", id);
        if (id && id != linux_thread_id())
            visit(folder, argument);
    }
    closedir(threads);
    return true;
}

static void name_as_own(const char *folder, void *unused)
{
    (void)unused;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/comm", folder);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file >= 0) {
        dprintf(file, LINUX_OWN_THREAD_NAME);
        close(file);
    }
}

void linux_adopt_other_threads(void)
{
    linux_visit_other_threads(name_as_own, NULL);
}

bool linux_visit_cpu(int index, int count)
{
    cpu_set_t allowed, only;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 || CPU_COUNT(&allowed) != count)
        return false;
    int cpu = 0;
    while (!CPU_ISSET(cpu, &allowed) || index-- > 0)
        cpu++;
    if (sched_getcpu() == cpu)
        return false;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return true;
}

pid_t linux_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

uint64_t linux_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

bool linux_read_process(pid_t pid, uint64_t address, void *to, int64_t bytes)
{
    struct iovec local = {to, bytes}, remote = {(void *)(uintptr_t)address, bytes};
    return process_vm_readv(pid, &local, 1, &remote, 1, 0) == bytes;
}

atomic_int linux_own_threads;

int linux_start_deaf_thread(void *(*run)(void *), void *argument, pthread_t *thread)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

int linux_try_start_thread(void *(*run)(void *), pthread_t *thread)
{
    int failure = linux_start_deaf_thread(run, NULL, thread);
    linux_own_threads += !failure;
    return failure;
}

pthread_t linux_start_thread(void *(*run)(void *))
{
    pthread_t thread;
    int failure = linux_try_start_thread(run, &thread);
    if (failure)
        error_die("cannot start a thread: %s", strerror(failure));
    pthread_setname_np(thread, LINUX_OWN_THREAD_NAME);
    return thread;
}

void linux_join_thread(pthread_t thread)
{
    pthread_join(thread, NULL);
    linux_own_threads--;
}

bool linux_can_fence_all_threads(void)
{
    long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

bool linux_fence_all_threads(void)
{
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void linux_allow_descriptors(int more)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return;
    rlim_t spare = limit.rlim_max - limit.rlim_cur;
    limit.rlim_cur += spare < (rlim_t)more ? spare : (rlim_t)more;
    setrlimit(RLIMIT_NOFILE, &limit);
}

void linux_random(void *data, size_t bytes)
{
    if (getentropy(data, bytes))
        error_die("cannot get random numbers: %s", strerror(errno));
}

int linux_link_speed(const char *interface)
{
    char folder[64], text[32];
    snprintf(folder, sizeof folder, "/sys/class/net/%s", interface);
    return (int)max64(strtol(linux_read_text(folder, "speed", text, sizeof text), NULL, 10), 0);
}

int linux_device_node(const char *folder)
{
    char text[32];
    return *linux_read_text(folder, "numa_node", text, sizeof text) ? (int)strtol(text, NULL, 10)
                                                                    : -1;
}

/* Of a file such as "0-3,8". */
static cpu_set_t read_list(const char *folder, const char *name)
{
    cpu_set_t set = {0};
    char text[4096], *next = linux_read_text(folder, name, text, sizeof text);
    while (*next >= '0' && *next <= '9') {
        long first = strtol(next, &next, 10);
        long last = *next == '-' ? strtol(next + 1, &next, 10) : first;
        for (; first <= last && first < CPU_SETSIZE; first++)
            CPU_SET(first, &set);
        next += *next == ',';
    }
    return set;
}

static int count_list(const char *folder, const char *name)
{
    cpu_set_t set = read_list(folder, name);
    return CPU_COUNT(&set);
}

struct cpu_counts linux_count_cpus(void)
{
    char folder[64];
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d", sched_getcpu());
    return (struct cpu_counts){CPU_COUNT(&allowed),
                               count_list(folder, "cache/index3/shared_cpu_list"),
                               count_list(folder, "topology/core_siblings_list"),
                               count_list("/sys/devices/system/cpu", "online")};
}

/* sysconf will not do: on an AMD socket it adds up the caches of all dies. */
int64_t linux_cache_bytes(void)
{
    char text[32];
    linux_read_text("/sys/devices/system/cpu/cpu0", "cache/index3/size", text, sizeof text);
    return strtoll(text, NULL, 10) * 1024;
}

int linux_distance_to_node(int node)
{
    cpu_set_t allowed, online = read_list("/sys/devices/system/node", "online");
    char folder[64], text[4096];
    if (node < 0 || sched_getaffinity(0, sizeof allowed, &allowed))
        return 0;
    snprintf(folder, sizeof folder, "/sys/devices/system/node/node%d", node);
    char *distances =
        linux_read_text(folder, "distance", text, sizeof text); /* to each online node */
    long least = 0;
    for (int other = 0; other < CPU_SETSIZE; other++) {
        if (!CPU_ISSET(other, &online))
            continue;
        long distance = strtol(distances, &distances, 10);
        snprintf(folder, sizeof folder, "/sys/devices/system/node/node%d", other);
        cpu_set_t cpus = read_list(folder, "cpulist");
        CPU_AND(&cpus, &cpus, &allowed);
        if (CPU_COUNT(&cpus) && (!least || distance < least))
            least = distance;
    }
    return (int)least;
}

bool linux_lacks_at_most(const void *memory, int64_t bytes, int64_t most)
{
    unsigned char states[4096];
    int64_t page = getpagesize(), end = round_up((intptr_t)memory + bytes, page);
    for (int64_t at = (intptr_t)memory & -page; at < end && most >= 0;) {
        int64_t count = min64((end - at) / page, sizeof states);
        if (mincore((void *)(intptr_t)at, count * page, states))
            return false;
        for (int i = 0; i < count; i++)
            most -= states[i] & 1 ? 0 : page;
        at += count * page;
    }
    return most >= 0;
}

void linux_keep_pages_near(void *pages, size_t bytes)
{
    unsigned node;
    cpu_set_t nodes = {0};
    if (syscall(SYS_getcpu, NULL, &node, NULL))
        return;
    CPU_SET(node, &nodes);
    syscall(SYS_mbind, pages, bytes, MPOL_PREFERRED, &nodes, CPU_SETSIZE, 0);
}

uint64_t linux_network_namespace(void)
{
    char boot[64] = "";
    struct stat status = {0};
    stat("/proc/self/ns/net", &status);
    linux_read_text("/proc/sys/kernel/random", "boot_id", boot, sizeof boot);
    return hash_bytes(hash_text(HASH_START, boot), &status.st_ino, sizeof status.st_ino);
}
