/* Starts the processes of ranks: their environment, folder, descriptors, limits and CPUs. */
#include "ranks/launch.h"

#include "common/lookalike.h"
#include "common/substitution.h"
#include "common/support.h"
#include "streams/capture.h"
#include "streams/python_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FDS_PER_RANK = 3, SPARE_FDS = 32, SPARE_VARIABLES = 8 };

static const struct options *job;
static sigset_t rank_signal_mask;
static struct rlimit rank_file_limit;
static pid_t launcher;
/* /dev/null. Each rank finds its PMI socket at this low number, where select can reach it. */
static int null_fd;

/* A rank's place in the job, under the names that libraries and wrapper scripts look for: PMI's,
 * our own, MPICH's and Open MPI's. */
enum number { RANK, SIZE, LOCAL_RANK, LOCAL_SIZE, PMI_SOCKET, NUMBER_COUNT };
static const struct {
    const char *name;
    enum number number;
} NUMBERED[] = {
    {"PMI_FD", PMI_SOCKET},
    {"PMI_RANK", RANK},
    {"PMI_SIZE", SIZE},
    {"TUTTI_LOCAL_RANK", LOCAL_RANK},
    {"TUTTI_LOCAL_SIZE", LOCAL_SIZE},
    {"MPI_LOCALRANKID", LOCAL_RANK},
    {"MPI_LOCALNRANKS", LOCAL_SIZE},
    {"OMPI_COMM_WORLD_RANK", RANK},
    {"OMPI_COMM_WORLD_SIZE", SIZE},
    {"OMPI_COMM_WORLD_LOCAL_RANK", LOCAL_RANK},
    {"OMPI_COMM_WORLD_LOCAL_SIZE", LOCAL_SIZE},
    {"OMPI_COMM_WORLD_NODE_RANK", LOCAL_RANK},
};
static int numbers[NUMBER_COUNT];

/* The environment of the program that is being started, with entries that change by rank. */
static struct {
    const struct program *program;
    char **entries;
    size_t count;
    char *directory, *audit;
    char numbered[LENGTH_OF(NUMBERED)][48];
} environment;

static void raise_file_limit(int ranks)
{
    rlim_t needed = (rlim_t)ranks * (FDS_PER_RANK + job->outlives_ranks) + SPARE_FDS;
    getrlimit(RLIMIT_NOFILE, &rank_file_limit);
    rlim_t most = rank_file_limit.rlim_max;
    if (needed > most)
        die(EXIT_FAILURE,
            "%d ranks need %ju open files, but the hard limit is %ju; raise it (ulimit -Hn)", ranks,
            (uintmax_t)needed, (uintmax_t)most);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

void launch_init(const struct options *options, int local_ranks, const sigset_t *signal_mask)
{
    job = options;
    rank_signal_mask = *signal_mask;
    launcher = getpid();
    raise_file_limit(local_ranks);
    null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null_fd < 0)
        die(EXIT_FAILURE, "cannot open /dev/null: %m");
    numbers[PMI_SOCKET] = null_fd;
    numbers[SIZE] = options->ranks;
    numbers[LOCAL_SIZE] = local_ranks;
}

static void set_variables(char *const *entries, int count)
{
    for (int i = 0; i < count; i++) {
        size_t at = 0, name_length = strcspn(entries[i], "=") + 1;
        while (at < environment.count &&
               strncmp(environment.entries[at], entries[i], name_length) != 0)
            at++;
        environment.entries[at] = entries[i];
        environment.count += at == environment.count;
    }
}

/* `name` ends in '='. */
static const char *get_variable(const char *name)
{
    for (size_t i = 0; i < environment.count; i++)
        if (text_starts_with(environment.entries[i], name))
            return environment.entries[i] + strlen(name);
    return NULL;
}

static void set_audit_list(void)
{
    bool is_off = substitution_is_off(get_variable(SUBSTITUTION_OFF_SETTING "="));
    const char *why_not, *auditor = is_off ? NULL : substitution_auditor(&why_not);
    const char *inherited = get_variable("LD_AUDIT=");
    if (!is_off && !auditor)
        return;
    char *list = substitution_audit_list(auditor, inherited);
    free(environment.audit);
    environment.audit = text_format("LD_AUDIT=%s", list);
    set_variables(&environment.audit, *list || inherited);
    free(list);
}

/* `names` is a list with commas, or NULL for all. Ranks always need their path and our settings. */
static bool is_inherited(const char *entry, const char *names)
{
    if (!names || text_starts_with(entry, "PATH=") || text_starts_with(entry, "TUTTI_"))
        return true;
    size_t length = strcspn(entry, "=");
    for (const char *name = names; *name; name += strcspn(name, ","), name += *name == ',')
        if (strcspn(name, ",") == length && strncmp(name, entry, length) == 0)
            return true;
    return false;
}

static void build_environment(const struct program *program)
{
    size_t inherited = 0;
    while (environ[inherited])
        inherited++;
    size_t room = inherited + job->variables.count + program->variables.count +
                  LENGTH_OF(NUMBERED) + SPARE_VARIABLES;
    free(environment.entries);
    environment.entries = allocated(calloc(room, sizeof(char *)));
    environment.count = 0;
    for (char **entry = environ; *entry; entry++)
        if (is_inherited(*entry, program->inherited ? program->inherited : job->inherited))
            environment.entries[environment.count++] = *entry;
    environment.program = program;

    char *directory = program->directory ? realpath(program->directory, NULL) : NULL;
    if (directory) {
        free(environment.directory);
        environment.directory = text_format("PWD=%s", directory);
        set_variables(&environment.directory, 1);
        free(directory);
    }
    if (job->ranks > 1)
        set_variables((char *[]){"OMPI_MCA_hook=" OPEN_MPI_COMPONENT}, 1);
    if (!capture_style.is_terminal && !getenv(PYTHON_UNBUFFERED))
        set_variables((char *[]){PYTHON_UNBUFFERED "=1"}, 1);
    set_variables(job->variables.entries, job->variables.count);
    set_variables(program->variables.entries, program->variables.count);
    for (size_t i = 0; i < LENGTH_OF(NUMBERED); i++)
        set_variables((char *[]){environment.numbered[i]}, 1);
    set_audit_list();
}

/* What went wrong between vfork and exec. The child writes it, in the memory that both share. */
enum step { STEP_NONE, STEP_FORK, STEP_BIND, STEP_DIRECTORY, STEP_EXEC, STEP_INTERPRETER };
static volatile struct {
    enum step step;
    int error;
} launch_error;

static _Noreturn void give_up(enum step step)
{
    launch_error.step = step;
    launch_error.error = errno;
    _exit(EXIT_CANNOT_RUN);
}

static _Noreturn __attribute__((noinline)) void become_rank(const struct launch_request *request)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher)
        _exit(EXIT_FAILURE);
    /* Under Yama this lets our descendants, and no others, pull messages from the rank. */
    prctl(PR_SET_PTRACER, launcher);
    dup2(request->rank == 0 ? request->input_fd : null_fd, STDIN_FILENO);
    dup2(request->output_fd, STDOUT_FILENO);
    dup2(request->error_fd, STDERR_FILENO);
    dup2(request->pmi_fd, null_fd);
    setrlimit(RLIMIT_NOFILE, &rank_file_limit);
    if (request->cpus && sched_setaffinity(0, sizeof *request->cpus, request->cpus->set) != 0)
        give_up(STEP_BIND);
    if (request->program->directory && chdir(request->program->directory) != 0)
        give_up(STEP_DIRECTORY);
    sigprocmask(SIG_SETMASK, &rank_signal_mask, NULL);

    char **argv = request->program->argv;
    execvp(argv[0], argv);
    if (!strchr(argv[0], '/') && access(argv[0], F_OK) == 0)
        execv(argv[0], argv); /* job scripts say `mpiexec a.out` */
    give_up(errno == ENOENT && access(argv[0], F_OK) == 0 ? STEP_INTERPRETER : STEP_EXEC);
}

/* vfork copies no page tables, and posix_spawn can neither bind nor set a death signal. */
static pid_t start_process(const struct launch_request *request)
{
    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0)
        become_rank(request); // NOLINT(clang-analyzer-unix.Vfork)
    if (pid < 0) {
        launch_error.step = STEP_FORK;
        launch_error.error = errno;
    }
    return pid;
}

static struct launch_failure explain_launch_error(const struct program *program)
{
    char shown[LOOKALIKE_ROOM];
    const char *cause = strerror(launch_error.error);
    struct launch_failure failure = {.status = EXIT_FAILURE};
    if (launch_error.step == STEP_FORK) {
        failure.reason = text_format("cannot start: %s; check the limit on processes (ulimit -u) "
                                     "and free memory",
                                     cause);
    } else if (launch_error.step == STEP_BIND) {
        failure.reason = text_format("cannot be bound: %s; try --bind-to none", cause);
    } else if (launch_error.step == STEP_DIRECTORY) {
        failure.reason = text_format("cannot enter '%s': %s",
                                     lookalike_reveal(program->directory, shown), cause);
    } else {
        if (launch_error.step == STEP_INTERPRETER)
            cause = "its interpreter or loader is missing; tutti doctor PROGRAM names it";
        failure.reason =
            text_format("cannot run '%s': %s", lookalike_reveal(program->argv[0], shown), cause);
        failure.status = launch_error.error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    return failure;
}

pid_t launch_rank(const struct launch_request *request, struct launch_failure *failure)
{
    numbers[RANK] = request->rank;
    numbers[LOCAL_RANK] = request->local_rank;
    for (size_t i = 0; i < LENGTH_OF(NUMBERED); i++)
        sprintf(environment.numbered[i], "%s=%d", NUMBERED[i].name, numbers[NUMBERED[i].number]);
    if (environment.program != request->program)
        build_environment(request->program);
    set_variables(&request->gpu_variable, request->gpu_variable != NULL);

    char **own_environment = environ;
    environ = environment.entries; /* so that execvp searches the rank's PATH */
    launch_error.step = STEP_NONE;
    pid_t pid = start_process(request);
    environ = own_environment;
    if (launch_error.step == STEP_NONE)
        return pid;
    *failure = explain_launch_error(request->program);
    return -1;
}
