/* The root opens a port and runs mpiexec, and the new job connects to that port in MPI_Init. */
#include "world/spawn.h"
#include "api.h"
#include "base/error.h"
#include "base/info.h"
#include "base/memory.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/spawned_job.h"
#include "coll/coll.h"
#include "host/host.h"
#include "world/port.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PARENT_VARIABLE "TUTTI_PARENT_PORT"

struct programs {
    int count;
    char **commands, ***argvs;
    const int *sizes;
    struct info *const *infos;
};

/* mpiexec's arguments. Each is from malloc, and NULL follows the last. */
struct words {
    char **each;
    int count;
    bool names_hosts;
};

static uint32_t parent_handle;
static uint64_t parent_context;

static void add_part(struct words *words, const char *text, size_t length)
{
    words->each = memory_resize(words->each, words->count + 2, sizeof *words->each);
    words->each[words->count++] = memcpy(memory_array(length + 1, 1), text, length);
    words->each[words->count] = NULL;
}

static void add(struct words *words, const char *word)
{
    add_part(words, word, strlen(word));
}

static bool add_option(struct words *words, const char *option, const char *value)
{
    if (value) {
        add(words, option);
        add(words, value);
    }
    return value;
}

static void add_number(struct words *words, const char *option, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    add_option(words, option, text);
}

static int add_variables(struct words *words, const char *lines)
{
    for (size_t length; lines && *lines; lines += length + (lines[length] == '\n')) {
        length = strcspn(lines, "\n");
        if (!length)
            continue;
        if (*lines == '=' || !memchr(lines, '=', length))
            return error_new(MPI_ERR_INFO_VALUE, "'%.*s' in the key env is not NAME=VALUE",
                             (int)length, lines);
        add(words, "-env");
        add_part(words, lines, length);
    }
    return MPI_SUCCESS;
}

/* A command that is in none of the folders is left for mpiexec to find. */
static void add_command(struct words *words, const char *command, const char *folders)
{
    char given[PATH_MAX], folder[PATH_MAX], path[2 * PATH_MAX];
    for (size_t length; *command != '/' && folders && *folders;
         folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        snprintf(given, sizeof given, "%.*s", (int)length, folders);
        if (realpath(given, folder) &&
            snprintf(path, sizeof path, "%s/%s", folder, command) < PATH_MAX &&
            !access(path, X_OK)) {
            command = path;
            break;
        }
    }
    add(words, command);
}

static int add_program(struct words *words, const struct programs *programs, int index)
{
    const struct info *info = programs->infos[index];
    char **argv = programs->argvs ? programs->argvs[index] : NULL;
    if (!programs->commands[index])
        return error_new(MPI_ERR_ARG, "array_of_commands[%d] is a null pointer", index);
    if (!programs->sizes[index])
        return error_new(MPI_ERR_ARG, "maxprocs=0 for '%s' is not positive",
                         programs->commands[index]);
    add_number(words, "-n", programs->sizes[index]);
    if (add_option(words, "-host", info_get(info, "host")) ||
        info_get(programs->infos[0], "hostfile"))
        words->names_hosts = true;
    else
        add_option(words, "-host", "localhost");
    add_option(words, "-wdir", info_get(info, "wdir"));
    TRY(add_variables(words, info_get(info, "env")));
    int argc = 0;
    while (argv && argv[argc])
        argc++;
    add_number(words, "-argc", 1 + argc);
    add(words, "--");
    add_command(words, programs->commands[index], info_get(info, "path"));
    for (int i = 0; i < argc; i++)
        add(words, argv[i]);
    return MPI_SUCCESS;
}

static int write_command_line(struct words *words, const struct programs *programs, int *total)
{
    /* The cores that binding would deal out belong to this job's ranks too. */
    add_option(words, "--bind-to", "none");
    add_option(words, "--with-ft", job.outlives_ranks ? "ulfm" : NULL);
    if (programs->count > 0)
        add_option(words, "-hostfile", info_get(programs->infos[0], "hostfile"));
    int64_t sum = 0;
    for (int i = 0; i < programs->count; i++) {
        if (i)
            add(words, ":");
        TRY(add_program(words, programs, i));
        sum += programs->sizes[i];
    }
    if (sum < 1 || sum > INT_MAX)
        return error_new(MPI_ERR_ARG, "%lld processes cannot be spawned", (long long)sum);
    *total = (int)sum;
    return MPI_SUCCESS;
}

static int launch(struct words *words, struct spawned_job **child, int *connection)
{
    struct port port;
    char variable[sizeof PARENT_VARIABLE + sizeof port.name];
    TRY(port_open(&port, words->names_hosts));
    snprintf(variable, sizeof variable, PARENT_VARIABLE "=%s", port.name);
    *child = spawned_job_start(words->each, variable, this_host.usable_cpus);
    int code = MPI_SUCCESS;
    if (!*child)
        code = error_new(MPI_ERR_SPAWN, "cannot run Tutti's mpiexec: %s", strerror(errno));
    else if ((*connection = port_admit(&port, (*child)->lifeline)) < 0)
        code = error_new(
            MPI_ERR_SPAWN, "%s",
            errno == ETIMEDOUT
                ? "the new processes could not start, or ended before they had all called MPI_Init"
                : strerror(errno));
    listener_close(&port.listener);
    return code;
}

static int start(const struct programs *programs, int *total, struct spawned_job **child,
                 int *connection)
{
    struct words words = {.count = 1}; /* the first is mpiexec */
    int code = write_command_line(&words, programs, total);
    if (!code)
        code = launch(&words, child, connection);
    for (int i = 1; i < words.count; i++)
        free(words.each[i]);
    free(words.each);
    return code;
}

static int spawn(const struct programs *programs, int root, struct comm *comm,
                 struct comm **intercomm, int *errcodes)
{
    struct spawned_job *child = NULL;
    int total = 0, connection = -1;
    int code = comm->rank == root ? start(programs, &total, &child, &connection) : MPI_SUCCESS;
    int told = coll_bcast_bytes(COLLECTIVE_Comm_spawn, &total, sizeof total, root, comm);
    code =
        told ? told : dialog_meet(COLLECTIVE_Comm_spawn, comm, root, code, connection, intercomm);
    close(connection);
    if (child)
        spawned_job_settle(child, !code);
    for (int i = 0; errcodes != MPI_ERRCODES_IGNORE && i < total; i++)
        errcodes[i] = error_for_program(code);
    return code;
}

int api_comm_spawn(const char *command, char *argv[], int maxprocs, struct info *info, int root,
                   struct comm *comm, struct comm **intercomm, int array_of_errcodes[])
{
    struct programs programs = {1, (char **)&command, &argv, &maxprocs, &info};
    return spawn(&programs, root, comm, intercomm, array_of_errcodes);
}

int api_comm_spawn_multiple(int count, char *array_of_commands[], char **array_of_argv[],
                            const int array_of_maxprocs[], struct info *const *array_of_info,
                            int root, struct comm *comm, struct comm **intercomm,
                            int array_of_errcodes[])
{
    struct programs programs = {count, array_of_commands, array_of_argv, array_of_maxprocs,
                                array_of_info};
    return spawn(&programs, root, comm, intercomm, array_of_errcodes);
}

/* The variable may have come down from an ancestor that was spawned. Its port is closed by then. */
int spawn_meet_parent(void)
{
    const char *name = getenv(PARENT_VARIABLE);
    if (!name || !job.has_launcher)
        return MPI_SUCCESS;
    int connection = job.rank == 0 ? port_call(name, NO_ALARM) : -1;
    /* Where ranks may die, so may the parent, and nothing else would end this job. */
    if (job.rank == 0 && connection < 0 &&
        (job.outlives_ranks || (errno != ECONNREFUSED && errno != ECONNRESET)))
        error_die("cannot reach the job that has spawned this one: %s", strerror(errno));
    unsetenv(PARENT_VARIABLE);
    bool has_parent = connection >= 0;
    TRY(coll_bcast_bytes(COLLECTIVE_Comm_spawn, &has_parent, sizeof has_parent, 0, &comm_world));
    if (!has_parent)
        return MPI_SUCCESS;
    struct comm *parent;
    TRY(dialog_meet(COLLECTIVE_Comm_spawn, &comm_world, 0, MPI_SUCCESS, connection, &parent));
    close(connection);
    object_set_name(&parent->name, "MPI_COMM_PARENT");
    parent->site = NULL; /* the program has not made it, and need not free it */
    parent_handle = object_give(&parent->object);
    parent_context = parent->context;
    return MPI_SUCCESS;
}

/* The program has one handle however often it asks, and none once it has freed that. */
int api_comm_get_parent(struct comm **parent)
{
    *parent = parent_handle ? handle_find_int(HANDLE_COMM, parent_handle) : NULL;
    if (*parent && (*parent)->context != parent_context)
        *parent = NULL;
    if (*parent)
        (*parent)->object.program_references--; /* the entry point gives it again */
    return MPI_SUCCESS;
}
