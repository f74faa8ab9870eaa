/* The client side of the PMI-1 wire protocol: lines of key=value words, over an inherited socket.
 * A process that has no such socket is a job of its own. */
#include "bootstrap/bootstrap.h"
#include "base/error.h"
#include "bootstrap/placement.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LINE_LIMIT = 4352, NAME_LIMIT = 256, ABORT_GRACE_MILLISECONDS = 1000 };

struct job job = {.size = 1, .application = -1};

static int launcher = -1;
static bool launcher_is_ours;
static char store_name[NAME_LIMIT];
static char reply[LINE_LIMIT];

static bool send_line(const char *line)
{
    for (size_t left = strlen(line); left;) {
        ssize_t sent = send(launcher, line, left, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        if (sent > 0)
            line += sent, left -= sent;
    }
    return true;
}

/* There is one request at a time, so whatever arrives belongs to its reply. */
static void receive_reply(void)
{
    for (size_t length = 0; !length || reply[length - 1] != '\n';) {
        ssize_t got = recv(launcher, reply + length, sizeof reply - 1 - length, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            error_die("lost the connection to the launcher");
        if (got > 0)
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

static PRINTF_LIKE(1) void ask(const char *format, ...)
{
    char line[LINE_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!send_line(line))
        error_die("cannot reach the launcher on descriptor %d (%s); if a wrapper starts this "
                  "program, it must leave that descriptor open",
                  launcher, strerror(errno));
    receive_reply();
    if (reply_number("rc"))
        error_die("the launcher refused '%.*s': %.*s", (int)strcspn(line, "\n"), line,
                  (int)strcspn(reply, "\n"), reply);
}

/* Removes the variable, so that a program that this one starts is a job of its own. */
static int take_number(const char *name)
{
    const char *text = getenv(name);
    char *end;
    long number = text ? strtol(text, &end, 10) : -1;
    if (number < 0 || number > INT_MAX || end == text || *end)
        error_die("the launcher set PMI_FD, but %s is %s", name, text ? text : "not set");
    unsetenv(name);
    return (int)number;
}

void bootstrap_start(void)
{
    if (!getenv("PMI_FD")) {
        placement_settle();
        return;
    }
    launcher = take_number("PMI_FD");
    job.rank = take_number("PMI_RANK");
    job.size = take_number("PMI_SIZE");
    fcntl(launcher, F_SETFD, FD_CLOEXEC);

    char server[16];
    ask("cmd=init pmi_version=1 pmi_subversion=1\n");
    launcher_is_ours = strcmp(reply_value("server", server, sizeof server), "tutti") == 0;
    ask("cmd=get_my_kvsname\n");
    reply_value("kvsname", store_name, sizeof store_name);
    ask("cmd=get_appnum\n");
    job.application = reply_number("appnum");
    char mapping[LINE_LIMIT];
    bootstrap_get("PMI_process_mapping", mapping, sizeof mapping);
    if (!placement_add_mapping(mapping))
        error_die("the launcher's PMI_process_mapping, '%s', does not say where ranks run",
                  mapping);
    placement_settle();
}

void bootstrap_finish(void)
{
    job.has_finished = true;
    if (launcher < 0)
        return;
    ask("cmd=finalize\n");
    close(launcher);
    launcher = -1;
}

void bootstrap_put(const char *key, const char *value)
{
    ask("cmd=put kvsname=%s key=%s value=%s\n", store_name, key, value);
}

void bootstrap_barrier(void)
{
    ask("cmd=barrier_in\n");
}

void bootstrap_get(const char *key, char *value, size_t capacity)
{
    ask("cmd=get kvsname=%s key=%s\n", store_name, key);
    reply_value("value", value, capacity);
}

bool bootstrap_claim_report(void)
{
    if (launcher < 0 || !launcher_is_ours || !send_line("cmd=claim_report\n"))
        return true;
    do
        receive_reply();
    while (!strstr(reply, "cmd=claim_result"));
    return strstr(reply, " granted=1");
}

void bootstrap_abort(int exit_code)
{
    char line[64];
    snprintf(line, sizeof line, "cmd=abort exitcode=%d\n", exit_code);
    /* Other launchers report an exit that overtakes the request as a crash. */
    if (launcher >= 0 && send_line(line) && !launcher_is_ours)
        poll(&(struct pollfd){.fd = launcher, .events = POLLIN}, 1, ABORT_GRACE_MILLISECONDS);
    _exit(exit_code && !(exit_code & UCHAR_MAX) ? EXIT_FAILURE : exit_code);
}
