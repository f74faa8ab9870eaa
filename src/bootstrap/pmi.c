/* The client side of the PMI-1 wire protocol: lines of key=value words, over a socket. */
#include "base/error.h"
#include "base/fd_passing.h"
#include "base/linux.h"
#include "base/memory.h"
#include "base/process.h"
#include "bootstrap/ancestors.h"
#include "bootstrap/launcher.h"
#include "bootstrap/placement.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <poll.h>
#include <search.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINE_LIMIT = 4352,
    NAME_LIMIT = 256,
    ABORT_GRACE_MILLISECONDS = 1000,
    CLAIM_REPLY_MILLISECONDS = 2000,
    POLL_MILLISECONDS = 2
};

static int server = -1;
static bool server_is_ours;
static int status_page_version;      /* that the launcher offers, or 0 */
static int received_descriptor = -1; /* the descriptor that came with a reply */
static int run;                      /* see REGISTRY_KEY_FORMAT */
static bool offers_look_ups;         /* and has not been asked for their socket yet */
static int look_up_socket = -1;
static atomic_bool is_asking;
static char kvs_name[NAME_LIMIT];
static char reply[LINE_LIMIT];

static bool send_line(int socket, const char *line)
{
    for (size_t left = strlen(line); left;) {
        ssize_t sent = send(socket, line, left, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        if (sent > 0)
            line += sent, left -= sent;
    }
    return true;
}

static bool is_readable_within(int milliseconds)
{
    return process_await(server, POLLIN, (int64_t)milliseconds * MILLISECOND);
}

/* There is one request at a time, so whatever arrives belongs to its reply, which ends with the
 * line that holds `last`. */
static void receive_reply(const char *last)
{
    for (size_t length = 0; !length || reply[length - 1] != '\n' || !strstr(reply, last);) {
        ssize_t got = receive_with_descriptor(server, reply + length, sizeof reply - 1 - length,
                                              &received_descriptor);
        if (got <= 0)
            error_die("lost the connection to the launcher");
        reply[length += got] = '\0';
    }
}

/* Copies the value of one of the reply's words; an absent one is empty. */
static char *reply_value(const char *key, char *value, size_t capacity)
{
    char pattern[32];
    snprintf(pattern, sizeof pattern, " %s=", key);
    const char *found = strstr(reply, pattern);
    const char *start = found ? found + strlen(pattern) : "";
    snprintf(value, capacity, "%.*s", (int)strcspn(start, " \n"), start);
    return value;
}

static int reply_number(const char *key)
{
    char value[16];
    return (int)strtol(reply_value(key, value, sizeof value), NULL, 10);
}

/* Returns whether the launcher agreed. Intel's leaves rc out when it does. */
static bool try_line(const char *line, const char *last)
{
    is_asking = true;
    if (!send_line(server, line))
        error_die("lost the connection to the launcher: %s", strerror(errno));
    do
        receive_reply(last);
    while (strstr(reply, "cmd=claim_result") && !strchr(reply, '\n')[1]);
    is_asking = false;
    return reply_number("rc") == 0;
}

static PRINTF_LIKE(1) void ask(const char *format, ...)
{
    char line[LINE_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!try_line(line, ""))
        error_die("the launcher refused '%.*s': %.*s", (int)strcspn(line, "\n"), line,
                  (int)strcspn(reply, "\n"), reply);
}

int pmi_ask_registry(enum registry_step step, int about)
{
    ask("cmd=roll key=%d value=%d\n", step, about);
    return reply_number("news");
}

/* Returns the descriptor that came with the last reply, or -1. */
static int take_descriptor(void)
{
    int descriptor = received_descriptor;
    received_descriptor = -1;
    return descriptor;
}

int pmi_take_memory(void)
{
    received_descriptor = -1;
    ask("cmd=get_memory\n");
    errno = EMFILE; /* the kernel drops a descriptor that we have no room for */
    return take_descriptor();
}

int bootstrap_take_notices(void)
{
    received_descriptor = -1;
    if (!try_line("cmd=get_notice_socket\n", "") || received_descriptor < 0)
        error_die("--with-ft needs one more open file for each rank; raise ulimit -n");
    return take_descriptor();
}

void bootstrap_enter_quiet_barrier(void)
{
    if (!send_line(server, "cmd=quiet_barrier_in\n"))
        error_die("lost the connection to the launcher: %s", strerror(errno));
}

void bootstrap_condemn(int rank, int exit_code)
{
    char line[64];
    snprintf(line, sizeof line, "cmd=condemn value=%d exitcode=%d\n", rank, exit_code);
    send_line(server, line);
}

static const char *key_in_run(const char *key)
{
    static char longer[NAME_LIMIT];
    snprintf(longer, sizeof longer, REGISTRY_KEY_FORMAT, key, run);
    return job.has_registry ? longer : key;
}

static void put(const char *key, const char *value)
{
    ask("cmd=put kvsname=%s key=%s value=%s\n", kvs_name, key_in_run(key), value);
}

static void barrier(void)
{
    if (!bootstrap_ends_without_barriers()) {
        ask("cmd=barrier_in\n");
        return;
    }
    for (enum registry_step step = REGISTRY_CLOSE;
         !(pmi_ask_registry(step, job.rank) & REGISTRY_CLOSED); step = REGISTRY_ASK)
        poll(NULL, 0, POLL_MILLISECONDS);
}

static bool try_get(const char *key, char *value, size_t capacity)
{
    char line[LINE_LIMIT];
    snprintf(line, sizeof line, "cmd=get kvsname=%s key=%s\n", kvs_name, key);
    return try_line(line, "") && reply_value("value", value, capacity);
}

static void get(int owner, const char *key, char *value, size_t capacity)
{
    for (bool may_come = bootstrap_starts_without_barriers();
         !try_get(key_in_run(key), value, capacity);) {
        if (!may_come)
            error_die("the launcher does not have '%s' from rank %d", key, owner);
        may_come = !(pmi_ask_registry(REGISTRY_ASK, owner) & REGISTRY_GONE);
        poll(NULL, 0, POLL_MILLISECONDS);
    }
}

bool pmi_look_up(int owner, const char *key)
{
    if (offers_look_ups) {
        offers_look_ups = false;
        received_descriptor = -1;
        try_line("cmd=get_look_up_socket\n", "");
        look_up_socket = take_descriptor();
    }
    if (look_up_socket < 0)
        return false;
    char line[LINE_LIMIT];
    snprintf(line, sizeof line, "cmd=look_up key=%s value=%d\n", key_in_run(key), owner);
    if (!send_line(look_up_socket, line))
        error_die("lost the connection to the launcher: %s", strerror(errno));
    return true;
}

int pmi_take_found(char *value, size_t capacity)
{
    static char lines[LINE_LIMIT];
    static size_t length;
    char *end;
    while (!(end = memchr(lines, '\n', length))) {
        ssize_t got = recv(look_up_socket, lines + length, sizeof lines - length, MSG_DONTWAIT);
        if (got < 0 && errno == EAGAIN)
            return -1;
        if (got <= 0)
            error_die("lost the connection to the launcher");
        length += got;
    }
    *end++ = '\0';
    char *rest;
    long owner = strtol(lines, &rest, 10);
    if (owner < 0 || owner >= job.size || rest[0] != ' ' || !rest[1])
        error_die("the launcher does not have a value from rank %ld", owner);
    snprintf(value, capacity, "%s", rest + 1);
    memmove(lines, end, length -= end - lines);
    return (int)owner;
}

/* A crash may come while a request is under way, and that request then reads the claim's reply.
 * With no reply, two reports are better than none. */
static bool claim_report(void)
{
    char answer[64] = "";
    if (server_is_ours && send_line(server, "cmd=claim_report\n") && !is_asking &&
        is_readable_within(CLAIM_REPLY_MILLISECONDS))
        recv(server, answer, sizeof answer - 1, MSG_DONTWAIT);
    return !strstr(answer, " granted=0");
}

static void abort_job(int exit_code)
{
    char line[64];
    snprintf(line, sizeof line, "cmd=abort exitcode=%d\n", exit_code);
    /* Other launchers report an exit that overtakes the request as a crash. */
    if (send_line(server, line) && !server_is_ours)
        is_readable_within(ABORT_GRACE_MILLISECONDS);
}

static void finish(void)
{
    ask("cmd=finalize\n");
    if (!job.has_registry) /* with a registry, a later session needs the socket */
        close(server);
}

static void *map_status_page(int version)
{
    if (version != status_page_version || !try_line("cmd=get_board\n", "") ||
        received_descriptor < 0)
        return NULL;
    size_t bytes = reply_number("bytes");
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, received_descriptor,
                      (off_t)bytes * reply_number("index"));
    close(received_descriptor);
    return page == MAP_FAILED ? NULL : page;
}

/* mpiexec gives a mapping that is too long for one value in parts. */
static bool read_mapping_in_parts(void)
{
    char *mapping = NULL, key[32];
    for (size_t part = 0, length = 0;; part++, length += strlen(mapping + length)) {
        mapping = memory_resize(mapping, length + LINE_LIMIT, 1);
        mapping[length] = '\0';
        snprintf(key, sizeof key, "tutti-mapping-%zu", part);
        if (!try_get(key, mapping + length, LINE_LIMIT))
            break;
    }
    bool is_read = placement_add_mapping(mapping);
    free(mapping);
    return is_read;
}

struct named_host {
    char name[HOST_NAME_MAX + 1]; /* first, for strcmp */
    int number;
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* The last resort, which costs each rank a request for every other. */
static void compare_host_names(void)
{
    char key[32], own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    snprintf(key, sizeof key, "tutti-host-%d", job.rank);
    put(key, own);
    barrier();
    void *hosts = NULL;
    for (int rank = 0, count = 0; rank < job.size; rank++) {
        struct named_host *host = memory_allocate(sizeof *host);
        snprintf(key, sizeof key, "tutti-host-%d", rank);
        get(rank, key, host->name, sizeof host->name);
        struct named_host **known = tsearch(host, &hosts, compare_names);
        if (!known)
            error_die("out of memory");
        if (*known == host)
            host->number = count++;
        else
            free(host);
        placement_add((*known)->number, 1, 1);
    }
    tdestroy(hosts, free);
}

static void find_placement(void)
{
    char mapping[LINE_LIMIT];
    if (try_get("PMI_process_mapping", mapping, sizeof mapping) && placement_add_mapping(mapping))
        return;
    if (!server_is_ours || !read_mapping_in_parts())
        compare_host_names();
}

static const struct launcher *greet(void)
{
    static const struct launcher pmi = {put,    barrier,        get, claim_report, abort_job,
                                        finish, map_status_page};
    if (job.rank < 0 || job.rank >= job.size)
        error_die("the launcher made this rank %d of %d", job.rank, job.size);
    char name[16];
    ask("cmd=init pmi_version=1 pmi_subversion=1\n");
    server_is_ours = strcmp(reply_value("server", name, sizeof name), "tutti") == 0;
    status_page_version = server_is_ours ? reply_number("board") : 0;
    offers_look_ups = server_is_ours && reply_number("look_ups");
    job.outlives_ranks = server_is_ours && reply_number("notices");
    run = reply_number("run");
    job.launcher_cpus = reply_number("cpus");
    job.has_registry = server_is_ours && job.launcher_cpus && job.size > 1;
    if (server_is_ours) {
        /* These would mislead the jobs that this rank starts, and mpi4py would take the size as a
         * sign of the wrong launcher. */
        unsetenv("OMPI_MCA_hook");
        unsetenv("OMPI_COMM_WORLD_RANK");
        unsetenv("OMPI_COMM_WORLD_SIZE");
    }
    ask("cmd=get_my_kvsname\n");
    reply_value("kvsname", kvs_name, sizeof kvs_name);
    ask("cmd=get_appnum\n");
    job.application = reply_number("appnum");
    if (job.size > 1)
        find_placement();
    return &pmi;
}

/* Returns -1 unless the variable holds a number. */
static int number_in(const char *name)
{
    const char *text = getenv(name);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return number < 0 || number > INT_MAX || end == text || *end ? -1 : (int)number;
}

static int take_number(const char *name)
{
    int number = number_in(name);
    if (number < 0)
        error_die("the launcher speaks PMI, but %s is %s", name,
                  getenv(name) ? getenv(name) : "not set");
    unsetenv(name);
    return number;
}

bool pmi_has_descriptor(void)
{
    struct stat status;
    int descriptor = number_in("PMI_FD");
    return descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

const struct launcher *pmi_start_on_descriptor(void)
{
    server = pmi_has_descriptor() ? number_in("PMI_FD")
                                  : ancestors_borrow_socket("PMI_FD", number_in("PMI_FD"));
    if (server < 0)
        error_die("cannot reach the launcher on descriptor %s; if a wrapper starts this program, "
                  "it must leave that descriptor open",
                  getenv("PMI_FD"));
    unsetenv("PMI_FD");
    job.rank = take_number("PMI_RANK");
    job.size = take_number("PMI_SIZE");
    fcntl(server, F_SETFD, FD_CLOEXEC);
    return greet();
}

static void connect_to(const char *address)
{
    char *host = memory_copy_of_string(address), *colon = strrchr(host, ':');
    if (!colon)
        error_die("PMI_PORT=%s is not a host and a port", address);
    *colon = '\0';
    struct addrinfo *list;
    int error = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);
    if (error)
        error_die("cannot find the launcher at %s: %s", address, gai_strerror(error));
    for (const struct addrinfo *each = list; each && server < 0; each = each->ai_next) {
        server = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (server < 0 || TEMP_FAILURE_RETRY(connect(server, each->ai_addr, each->ai_addrlen))) {
            error = errno;
            close(server);
            server = -1;
        }
    }
    if (server < 0)
        error_die("cannot reach the launcher at %s: %s", address, strerror(error));
    freeaddrinfo(list);
    free(host);
}

const struct launcher *pmi_start_on_port(void)
{
    char line[64];
    snprintf(line, sizeof line, "cmd=initack pmiid=%d\n", take_number("PMI_ID"));
    connect_to(getenv("PMI_PORT"));
    unsetenv("PMI_PORT");
    try_line(line, " debug="); /* the answer has a line for each of these */
    job.size = reply_number("size");
    job.rank = reply_number("rank");
    return greet();
}
