/* Opening ports, accepting and connecting. */
#include "world/port.h"
#include "api.h"
#include "base/error.h"
#include "base/info.h"
#include "base/linux.h"
#include "base/memory.h"
#include "base/settings.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NAME_START "tutti:"
#define WORD "%016" PRIx64

enum {
    WORD_DIGITS = 16,
    VISITOR_SECONDS = 10, /* for a caller to show the key, while others wait their turn */
    TIMEOUT_LIMIT = 1000 * 1000 * 1000
};

static struct link ports = LIST_INITIALIZER(ports);

int port_open(struct port *port, bool serves_network)
{
    port->listener = (struct listener)LISTENER_INITIALIZER;
    if (!listener_open(&port->listener, serves_network)) {
        int code = error_new(MPI_ERR_OTHER, "cannot open a port: %s", strerror(errno));
        listener_close(&port->listener);
        return code;
    }
    const struct socket_address *address = &port->listener.address;
    char network[INTERFACE_TEXT_BYTES] = "";
    if (port->listener.network >= 0)
        interface_format(&address->network, network);
    linux_random(port->keys, sizeof port->keys);
    snprintf(port->name, sizeof port->name, NAME_START WORD WORD WORD WORD WORD ":%s:%s",
             port->keys[0].words[0], port->keys[0].words[1], port->keys[1].words[0],
             port->keys[1].words[1], address->machine, address->local.text, network);
    return MPI_SUCCESS;
}

static bool parse_name(const char *name, struct secret keys[2], struct socket_address *address)
{
    uint64_t *words[] = {&keys[0].words[0], &keys[0].words[1], &keys[1].words[0], &keys[1].words[1],
                         &address->machine};
    if (strncmp(name, NAME_START, strlen(NAME_START)) != 0)
        return false;
    name += strlen(NAME_START);
    if (strspn(name, "0123456789abcdef") != ARRAY_LENGTH(words) * WORD_DIGITS)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++, name += WORD_DIGITS) {
        char digits[WORD_DIGITS + 1] = "";
        *words[i] = strtoull(memcpy(digits, name, WORD_DIGITS), NULL, 16);
    }
    int length = 0;
    if (sscanf(name, ":%5[0-9a-f]:%n", address->local.text, &length) != 1 || !length)
        return false;
    return !name[length] || interface_parse(&address->network, name + length);
}

/* The last byte says that the caller has not given up meanwhile. */
static bool shows_key(const struct port *port, int connection)
{
    struct secret guess;
    int alarm = dialog_alarm_after(VISITOR_SECONDS);
    bool is_admitted = !dialog_swap(connection, NULL, 0, &guess, sizeof guess, alarm) &&
                       secrets_are_equal(&guess, &port->keys[0]) &&
                       !dialog_swap(connection, &port->keys[1], sizeof guess, &(char){0}, 1, alarm);
    close(alarm);
    return is_admitted;
}

int port_admit(const struct port *port, int alarm)
{
    for (;;) {
        int connection = dialog_accept(&port->listener, alarm);
        if (connection < 0 || shows_key(port, connection))
            return connection;
        close(connection);
    }
}

int port_call(const char *name, int alarm)
{
    struct secret keys[2], answer;
    struct socket_address address = {0};
    bool is_name = parse_name(name, keys, &address);
    errno = EINVAL;
    int connection = is_name ? socket_connect(&address) : -1;
    if (connection < 0)
        return -1;
    int error = dialog_swap(connection, &keys[0], sizeof answer, &answer, sizeof answer, alarm);
    if (!error)
        error = secrets_are_equal(&answer, &keys[1])
                    ? dialog_swap(connection, "", 1, NULL, 0, alarm)
                    : EACCES;
    if (error)
        close(connection);
    errno = error;
    return error ? -1 : connection;
}

int api_open_port(struct info *info, char *port_name)
{
    (void)info;
    struct port port;
    TRY(port_open(&port, true));
    list_append(&ports, memory_copy_of(&port, sizeof port));
    strcpy(port_name, port.name);
    return MPI_SUCCESS;
}

static int find_port(const char *name, struct port **port)
{
    LIST_FOR_EACH(link, &ports) {
        *port = (struct port *)link;
        if (strcmp((*port)->name, name) == 0)
            return MPI_SUCCESS;
    }
    *port = NULL;
    return error_new(MPI_ERR_PORT, "port_name is not a port that this process has open");
}

static void close_port(struct port *port)
{
    listener_close(&port->listener);
    list_remove(&port->link);
    free(port);
}

int api_close_port(const char *port_name)
{
    struct port *port;
    int code = find_port(port_name, &port);
    if (port)
        close_port(port);
    return code;
}

void ports_close(void)
{
    LIST_FOR_EACH(link, &ports)
        close_port((struct port *)link);
}

static int accept_leader(const char *name, int alarm, int *connection)
{
    struct port *found;
    int code = find_port(name, &found);
    if (!found)
        return code;
    struct port port = *found; /* another thread may close it */
    *connection = port_admit(&port, alarm);
    return *connection < 0 ? error_new(MPI_ERR_PORT, "nobody has connected: %s", strerror(errno))
                           : MPI_SUCCESS;
}

/* Messages leave the name out, since it is the key to the port. */
static int connect_leader(const char *name, int alarm, int *connection)
{
    *connection = port_call(name, alarm);
    if (*connection >= 0)
        return MPI_SUCCESS;
    if (errno == EINVAL)
        return error_new(MPI_ERR_PORT, "port_name is not a name from MPI_Open_port");
    return error_new(MPI_ERR_PORT, "the port has not accepted the connection: %s", strerror(errno));
}

static int set_alarm(enum collective_kind kind, const struct info *info, int *alarm)
{
    const char *text = info_get(info, "timeout");
    if (!text && kind == COLLECTIVE_Comm_connect)
        *alarm = dialog_alarm_after(settings.connect_seconds);
    if (!text)
        return MPI_SUCCESS;
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || end[strspn(end, " ")] || !(seconds >= 0 && seconds <= TIMEOUT_LIMIT))
        return error_new(MPI_ERR_INFO_VALUE, "timeout=%s is not a number of seconds", text);
    *alarm = dialog_alarm_after(seconds);
    return MPI_SUCCESS;
}

static int meet(enum collective_kind kind, const char *name, const struct info *info, int root,
                struct comm *comm, struct comm **newcomm)
{
    int alarm = NO_ALARM, connection = -1;
    int code = comm->rank == root ? set_alarm(kind, info, &alarm) : MPI_SUCCESS;
    if (comm->rank == root && !code)
        code = (kind == COLLECTIVE_Comm_accept ? accept_leader : connect_leader)(name, alarm,
                                                                                 &connection);
    close(alarm);
    code = dialog_meet(kind, comm, root, code, connection, newcomm);
    close(connection);
    return code;
}

int api_comm_accept(const char *port_name, struct info *info, int root, struct comm *comm,
                    struct comm **newcomm)
{
    return meet(COLLECTIVE_Comm_accept, port_name, info, root, comm, newcomm);
}

int api_comm_connect(const char *port_name, struct info *info, int root, struct comm *comm,
                     struct comm **newcomm)
{
    return meet(COLLECTIVE_Comm_connect, port_name, info, root, comm, newcomm);
}
