/* Serves the PMI-1 wire protocol: lines of blank-separated name=value fields, the first being cmd.
 *
 * Requests may be pipelined, and are answered in order. README.md lists the extensions. */
#include "pmi/server.h"

#include "base/fd_passing.h"
#include "bootstrap/notice.h"
#include "bootstrap/registry.h"
#include "common/events.h"
#include "common/support.h"
#include "pmi/exchange.h"
#include "pmi/kvs.h"
#include "tree/tree.h"
#include "where/status_pages.h"

#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_KVSNAME = 256, MAX_KEY = 64, MAX_LINE = 4096, SPARE_DESCRIPTORS = 16 };

struct client {
    struct watch watch;
    int rank, local_rank, program_index;
    enum pmi_state state;
    int runs;  /* of MPI programs, the present one included */
    int round; /* see pmi/registry.h */
    bool wants_room;
    bool is_waiting; /* for a value, for news, or for the barrier to end */
    bool awaits_full_round;
    enum barrier { OUTSIDE_BARRIER, IN_BARRIER, IN_QUIET_BARRIER } barrier;
    bool is_dead; /* the job goes on without it */
    bool is_serving;
    struct buffer received; /* not yet a whole line */
    struct buffer pending;  /* whole lines, not yet served */
    struct buffer replies;  /* not yet sent */
};

/* The fields that we use. One that is absent is empty. */
struct request {
    const char *cmd, *key, *value, *exitcode, *pmi_version;
};

/* What the ranks of one run share on this host. It is closed once all have it. */
struct memory {
    int descriptor, takers;
};

static struct client *clients;
static struct client *look_up_clients; /* each rank's second socket, if it has asked for one */
static struct client *notice_clients;  /* likewise; see bootstrap/notice.h */
static struct buffer deaths;           /* the notices of all so far */
static int client_count, job_size;
static bool is_holding, outlives_ranks;
static pmi_failure_handler *failure_handler;
static struct memory *memories; /* by run */
static int memory_count;

static PRINTF_LIKE(2) void reply(struct client *client, const char *format, ...)
{
    char line[MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    buffer_append(&client->replies, line, length);
    buffer_append(&client->replies, "\n", 1);
}

static void send_replies(struct client *client)
{
    struct buffer *replies = &client->replies;
    if (client->watch.fd < 0 || replies->length == 0)
        return;
    ssize_t sent = send(client->watch.fd, replies->bytes, replies->length, MSG_NOSIGNAL);
    if (sent >= 0)
        buffer_drop_front(replies, sent);
    else if (errno != EAGAIN) /* the rank is gone, and its exit will tell why */
        buffer_free(replies);
    if (client->wants_room != (replies->length > 0)) {
        client->wants_room = !client->wants_room;
        events_want_room(&client->watch, client->wants_room);
    }
}

static void fail(const struct client *client, int status, const char *what)
{
    failure_handler(client->local_rank, status, what);
}

static void reject(struct client *client, const char *problem, const char *text)
{
    char *what = text_format("sent %s: '%.40s'", problem, text);
    fail(client, EXIT_FAILURE, what);
    free(what);
}

static void serve_init(struct client *client, const struct request *request)
{
    if (client->state == PMI_ACTIVE) {
        fail(client, EXIT_FAILURE,
             "started a second MPI program after the first one ended "
             "without calling MPI_Finalize");
        return;
    }
    bool known = strcmp(request->pmi_version, "1") == 0;
    if (known) {
        client->state = PMI_ACTIVE;
        client->round = 2 * client->runs++;
    }
    cpu_set_t cpus;
    reply(client,
          "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d board=%d run=%d cpus=%d "
          "look_ups=1 notices=%d server=tutti",
          known ? 0 : -1, STATUS_PAGE_VERSION, client->round / 2,
          sched_getaffinity(0, sizeof cpus, &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus),
          outlives_ranks);
}

static void serve_memory(struct client *client)
{
    static const char answer[] = "cmd=memory rc=0\n";
    for (; memory_count <= client->round / 2; memory_count++) {
        memories = allocated(reallocarray(memories, memory_count + 1, sizeof *memories));
        memories[memory_count] = (struct memory){0};
    }
    struct memory *memory = &memories[client->round / 2];
    if (!memory->takers)
        memory->descriptor = memfd_create("tutti", MFD_CLOEXEC);
    send_replies(client);
    if (memory->descriptor < 0 ||
        (send_with_descriptor(client->watch.fd, answer, strlen(answer), memory->descriptor) < 0 &&
         errno != EPIPE && errno != EBADF)) {
        char *what = text_format("cannot be given shared memory: %m");
        fail(client, EXIT_FAILURE, what);
        free(what);
    } else if (++memory->takers == client_count) {
        close(memory->descriptor);
        memory->descriptor = -1;
    }
}

static void serve_registry(struct client *client, const struct request *request)
{
    struct registry_request asked;
    if (!text_to_int(request->key, &asked.step) || asked.step < 0 || asked.step >= REGISTRY_STEPS ||
        !text_to_int(request->value, &asked.about) || asked.about < 0 || asked.about >= job_size) {
        reject(client, "a bad step or rank for the roll", request->key);
        return;
    }
    if (asked.step == REGISTRY_SESSION && client->state == PMI_FINALIZED) {
        client->state = PMI_ACTIVE;
        client->round |= 1;
    }
    char text[sizeof asked + 1] = "";
    memcpy(text, &asked, sizeof asked);
    client->is_waiting = true;
    client->awaits_full_round = asked.step == REGISTRY_INIT;
    tree_report(
        (struct message){REPORT_REGISTRY, 0, client->rank, client->round, sizeof asked, text});
}

static void serve_put(struct client *client, const struct request *request)
{
    if (!*request->key || strlen(request->key) > MAX_KEY ||
        strlen(request->value) > PMI_MAX_VALUE) {
        reply(client, "cmd=put_result rc=-1 msg=bad_key_or_value_length");
        return;
    }
    char pair[MAX_LINE];
    int length = sprintf(pair, "%s%c%s", request->key, '\0', request->value);
    tree_report((struct message){.type = REPORT_PUT, .length = length, .text = pair});
    reply(client, "cmd=put_result rc=0 msg=success");
}

int pmi_status_of_abort(const char *exitcode, int *code)
{
    if (!text_to_int(exitcode, code))
        *code = EXIT_FAILURE;
    return *code != 0 && (*code & 0xff) == 0 ? EXIT_FAILURE : *code & 0xff;
}

static void serve_abort(struct client *client, const struct request *request)
{
    int code, status = pmi_status_of_abort(request->exitcode, &code);
    char *what = text_format("called MPI_Abort with code %d", code);
    fail(client, status, what);
    free(what);
}

static void serve_condemn(struct client *client, const struct request *request)
{
    int rank;
    if (text_to_int(request->value, &rank) && rank >= 0 && rank < job_size)
        tree_report(message_with_text(REPORT_CONDEMN, client->rank, rank, request->exitcode));
    else
        reject(client, "a bad rank to end", request->value);
}

static void serve_barrier(struct client *client, enum barrier barrier)
{
    if (client->is_dead || client->barrier)
        return;
    client->is_waiting = barrier == IN_BARRIER;
    client->barrier = barrier;
    exchange_enter_barrier();
}

static void serve_status_page(struct client *client)
{
    send_replies(client);
    if (client->replies.length || !status_pages_hand_over(client->local_rank, client->watch.fd))
        reply(client, "cmd=board rc=-1");
}

static void on_ready(struct watch *watch);

/* Makes `client` the near end of a new socket. Returns the far end, or -1 with errno. */
static int connect_client(struct client *client, int local_rank, int rank)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    *client = (struct client){.watch = {ends[0], on_ready}, .rank = rank, .local_rank = local_rank};
    events_add(&client->watch);
    if (is_holding)
        events_mute(&client->watch);
    return ends[1];
}

static void disconnect_client(struct client *client)
{
    if (client->watch.fd >= 0)
        events_close(&client->watch);
    buffer_free(&client->received);
    buffer_free(&client->pending);
    buffer_free(&client->replies);
}

/* Gives a rank a further socket, whose near end is `second`. */
static void serve_socket(struct client *client, struct client *second)
{
    static const char answer[] = "cmd=socket rc=0\n";
    send_replies(client);
    int far_end = -1;
    if (client != second && !client->replies.length) {
        disconnect_client(second); /* of an earlier run */
        far_end = connect_client(second, client->local_rank, client->rank);
    }
    /* A rank gets none of our last descriptors. */
    if (far_end < 0 || far_end >= sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS ||
        send_with_descriptor(client->watch.fd, answer, strlen(answer), far_end) < 0)
        reply(client, "cmd=socket rc=-1");
    if (far_end >= 0)
        close(far_end);
}

static void notify(int local_rank, const void *notices, size_t bytes)
{
    struct client *listener = &notice_clients[local_rank];
    if (listener->watch.fd >= 0 && bytes) {
        buffer_append(&listener->replies, notices, bytes);
        send_replies(listener);
    }
}

static void serve_notice_socket(struct client *client)
{
    tree_report((struct message){.type = REPORT_JOINED});
    serve_socket(client, &notice_clients[client->local_rank]);
    notify(client->local_rank, deaths.bytes, deaths.length);
}

static void serve_look_up(struct client *client, const struct request *request)
{
    int number;
    if (text_to_int(request->value, &number))
        tree_report(message_with_text(REPORT_LOOK_UP, client->rank, number, request->key));
    else
        reject(client, "a bad number for a look-up", request->value);
}

static void serve_request(struct client *client, const struct request *request)
{
    const char *cmd = request->cmd;
    if (strcmp(cmd, "init") == 0) {
        serve_init(client, request);
    } else if (strcmp(cmd, "get_maxes") == 0) {
        reply(client, "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d", MAX_KVSNAME,
              MAX_KEY, PMI_MAX_VALUE);
    } else if (strcmp(cmd, "get_appnum") == 0) {
        reply(client, "cmd=appnum rc=0 appnum=%d", client->program_index);
    } else if (strcmp(cmd, "get_my_kvsname") == 0) {
        reply(client, "cmd=my_kvsname rc=0 kvsname=%s", kvs_name);
    } else if (strcmp(cmd, "get_universe_size") == 0) {
        reply(client, "cmd=universe_size rc=0 size=%d", job_size);
    } else if (strcmp(cmd, "get_board") == 0) {
        serve_status_page(client);
    } else if (strcmp(cmd, "put") == 0) {
        serve_put(client, request);
    } else if (strcmp(cmd, "get") == 0) {
        client->is_waiting = true;
        tree_report(message_with_text(REPORT_GET, client->rank, 0, request->key));
    } else if (strcmp(cmd, "get_look_up_socket") == 0) {
        serve_socket(client, &look_up_clients[client->local_rank]);
    } else if (strcmp(cmd, "get_notice_socket") == 0) {
        serve_notice_socket(client);
    } else if (strcmp(cmd, "look_up") == 0) {
        serve_look_up(client, request);
    } else if (strcmp(cmd, "barrier_in") == 0) {
        serve_barrier(client, IN_BARRIER);
    } else if (strcmp(cmd, "quiet_barrier_in") == 0) {
        serve_barrier(client, IN_QUIET_BARRIER);
    } else if (strcmp(cmd, "condemn") == 0) {
        serve_condemn(client, request);
    } else if (strcmp(cmd, "finalize") == 0) {
        client->state = PMI_FINALIZED;
        reply(client, "cmd=finalize_ack rc=0");
    } else if (strcmp(cmd, "abort") == 0) {
        serve_abort(client, request);
    } else if (strcmp(cmd, "get_memory") == 0) {
        serve_memory(client);
    } else if (strcmp(cmd, "roll") == 0) {
        serve_registry(client, request);
    } else if (strcmp(cmd, "claim_report") == 0) {
        tree_report((struct message){.type = REPORT_CLAIM, .rank = client->rank});
    } else {
        reject(client, "an unknown PMI command", cmd);
    }
}

static struct request parse_request(char *line)
{
    struct request request = {line, "", "", "", ""};
    for (char *value; (value = strsep(&line, " "));) {
        const char *name = strsep(&value, "=");
        if (!value)
            continue;
        if (strcmp(name, "cmd") == 0 || strcmp(name, "mcmd") == 0)
            request.cmd = value;
        else if (strcmp(name, "key") == 0)
            request.key = value;
        else if (strcmp(name, "value") == 0)
            request.value = value;
        else if (strcmp(name, "exitcode") == 0)
            request.exitcode = value;
        else if (strcmp(name, "pmi_version") == 0)
            request.pmi_version = value;
    }
    return request;
}

/* Serves the pending lines, up to one that has to wait again. */
static void catch_up(struct client *client)
{
    struct buffer *lines = &client->pending;
    if (client->is_serving) /* the answer came at once, and the caller will go on */
        return;
    client->is_serving = true;
    size_t served = 0;
    while (served < lines->length && !client->is_waiting) {
        char *line = lines->bytes + served, *newline = memchr(line, '\n', lines->length - served);
        *newline = '\0';
        served += newline + 1 - line;
        struct request request = parse_request(line);
        serve_request(client, &request);
    }
    buffer_drop_front(lines, served);
    client->is_serving = false;
    send_replies(client);
}

/* `length` counts the newline. A failure is served at once, and all else in order. */
static void take_line(struct client *client, const char *line, size_t length)
{
    char copy[MAX_LINE];
    memcpy(copy, line, length - 1);
    copy[length - 1] = '\0';
    struct request request = parse_request(copy);
    if (strcmp(request.cmd, "abort") == 0 || strcmp(request.cmd, "claim_report") == 0) {
        catch_up(client);
        serve_request(client, &request);
    } else {
        buffer_append(&client->pending, line, length);
    }
}

/* Takes the whole lines in `lines`, and removes them. */
static void take_lines(struct client *client, struct buffer *lines)
{
    size_t served = 0;
    while (served < lines->length) {
        const char *line = lines->bytes + served;
        size_t left = lines->length - served;
        const char *newline = memchr(line, '\n', left < MAX_LINE ? left : MAX_LINE);
        if (newline) {
            take_line(client, line, newline + 1 - line);
            served += newline + 1 - line;
        } else if (left >= MAX_LINE) {
            reject(client, "too long a PMI line", line);
            served = lines->length;
        } else {
            break;
        }
    }
    buffer_drop_front(lines, served);
}

void pmi_give_value(int local_rank, const char *value)
{
    struct client *client = &clients[local_rank];
    if (value)
        reply(client, "cmd=get_result rc=0 msg=success value=%s", value);
    else
        reply(client, "cmd=get_result rc=-1 msg=key_not_found value=unknown");
    client->is_waiting = false;
    catch_up(client);
}

void pmi_give_found(int local_rank, int number, const char *value)
{
    struct client *client = &look_up_clients[local_rank];
    reply(client, "%d %s", number, value);
    if (!client->is_serving) /* or else all the answers leave together */
        send_replies(client);
}

void pmi_give_claim_reply(int local_rank, bool is_granted)
{
    reply(&clients[local_rank], "cmd=claim_result rc=0 granted=%d", is_granted);
    send_replies(&clients[local_rank]);
}

void pmi_give_news(int local_rank, int news)
{
    struct client *client = &clients[local_rank];
    reply(client, "cmd=news rc=0 news=%d", news);
    client->is_waiting = client->awaits_full_round = false;
    catch_up(client);
}

void pmi_release_round(int round, int news)
{
    for (int local_rank = 0; local_rank < client_count; local_rank++)
        if (clients[local_rank].awaits_full_round && clients[local_rank].round == round)
            pmi_give_news(local_rank, news);
}

void pmi_release_barrier(void)
{
    for (struct client *client = clients; client < clients + client_count; client++) {
        if (client->barrier == IN_QUIET_BARRIER) {
            notify(client->local_rank, &(int32_t){NOTICE_BARRIER_OVER}, sizeof(int32_t));
        } else if (client->barrier) {
            reply(client, "cmd=barrier_out rc=0");
            client->is_waiting = false;
        }
        client->barrier = OUTSIDE_BARRIER;
    }
    for (struct client *client = clients; client < clients + client_count; client++)
        catch_up(client);
}

/* A program may outlive the wrapper that counts as its rank. It ends when its notices do. */
static void excuse(struct client *client)
{
    bool is_in_barrier = client->barrier;
    disconnect_client(&notice_clients[client->local_rank]);
    client->is_dead = true;
    client->barrier = OUTSIDE_BARRIER;
    exchange_excuse(is_in_barrier);
}

void pmi_give_deaths(const char *ranks, size_t bytes)
{
    for (int local_rank = 0; local_rank < client_count; local_rank++)
        for (size_t at = 0; at < bytes; at += sizeof(int32_t))
            if (memcmp(ranks + at, &clients[local_rank].rank, sizeof(int32_t)) == 0)
                excuse(&clients[local_rank]);
    buffer_append(&deaths, ranks, bytes);
    for (int local_rank = 0; local_rank < client_count; local_rank++)
        notify(local_rank, ranks, bytes);
}

/* Returns whether anything arrived. */
static bool receive(struct client *client)
{
    char bytes[4 * MAX_LINE];
    ssize_t length = read(client->watch.fd, bytes, sizeof bytes);
    if (length > 0) {
        buffer_append(&client->received, bytes, length);
        take_lines(client, &client->received);
    } else if (length == 0 || errno != EAGAIN) {
        events_close(&client->watch);
    }
    catch_up(client);
    return length > 0;
}

static void on_ready(struct watch *watch)
{
    receive((struct client *)watch);
}

void pmi_init(const struct options *options, int local_ranks, pmi_failure_handler *on_failure)
{
    clients = allocated(calloc(local_ranks + 1, sizeof *clients));
    look_up_clients = allocated(calloc(local_ranks + 1, sizeof *look_up_clients));
    notice_clients = allocated(calloc(local_ranks + 1, sizeof *notice_clients));
    for (int local_rank = 0; local_rank < local_ranks; local_rank++)
        look_up_clients[local_rank].watch.fd = notice_clients[local_rank].watch.fd = -1;
    client_count = local_ranks;
    job_size = options->ranks;
    is_holding = options->holds_ranks;
    outlives_ranks = options->outlives_ranks;
    failure_handler = on_failure;
}

void pmi_let_go(int started_ranks)
{
    for (int local_rank = 0; is_holding && local_rank < started_ranks; local_rank++)
        if (clients[local_rank].watch.fd >= 0)
            events_want_room(&clients[local_rank].watch, false);
    is_holding = false;
}

int pmi_open(int local_rank, int rank, int program_index)
{
    int far_end = connect_client(&clients[local_rank], local_rank, rank);
    clients[local_rank].program_index = program_index;
    return far_end;
}

enum pmi_state pmi_state_of(int local_rank)
{
    return clients[local_rank].state;
}

enum pmi_state pmi_close(int local_rank)
{
    struct client *client = &clients[local_rank];
    /* After this a child of the rank cannot keep us reading, and the last read meets the end. */
    if (client->watch.fd >= 0)
        shutdown(client->watch.fd, SHUT_RD);
    while (client->watch.fd >= 0 && receive(client))
        ;
    return client->state;
}
