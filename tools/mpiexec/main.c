/* mpiexec, also called mpirun: starts the ranks of a job, and stays until they end. */
#include "agent.h"
#include "base/settings.h"
#include "command_line/options.h"
#include "common/guard.h"
#include "common/substitution.h"
#include "common/support.h"
#include "description.h"
#include "job.h"
#include "profile/profile.h"
#include "ranks/debugger.h"
#include "tree/contact.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* If a standard stream were closed, the next pipe would take its number. */
static void open_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            die(EXIT_FAILURE, "cannot open /dev/null: %m");
}

/* Warns of each misspelt name once, even if the environment and an option both have it. A job that
 * has spawned this one has had the warnings. */
static void check_variable(const char *entry, struct buffer *warned)
{
    substitution_check_setting(entry);
    if (!setting_meant_by(entry) || getenv("TUTTI_PARENT_PORT"))
        return;
    char *name = text_format("=%.*s=", (int)strcspn(entry, "="), entry);
    if (!warned->length || !memmem(warned->bytes, warned->length, name, strlen(name)))
        setting_warn_if_misspelt(entry);
    buffer_append(warned, name, strlen(name));
    free(name);
}

static void check_variables(const struct options *options)
{
    struct buffer warned = {0};
    for (char **entry = environ; *entry; entry++)
        check_variable(*entry, &warned);
    for (int i = -1; i < options->program_count; i++) {
        const struct variables *given =
            i < 0 ? &options->variables : &options->programs[i].variables;
        for (int k = 0; k < given->count; k++)
            check_variable(given->entries[k], &warned);
    }
    buffer_free(&warned);
}

int main(int argc, char **argv)
{
    static struct options options;
    static struct guard guard;
    open_standard_streams();
    bool is_in_step = argc == 2 && strcmp(argv[1], STEP_AGENT_OPTION) == 0;
    if (is_in_step)
        contact_await_parent();
    if (is_in_step || (argc == 2 && strcmp(argv[1], AGENT_OPTION) == 0)) {
        login_restore_signals();
        guard_start(&guard);
        return agent_run(&guard);
    }
    description_keep_command_line(argv);
    options_parse(&options, argv, NULL);
    if (options.has_no_input) {
        close(STDIN_FILENO);
        open_standard_streams();
    }
    check_variables(&options);
    guard.epilogue_seconds = options.profile ? PROFILE_WRITING_SECONDS : 0;
    options.holds_ranks = debugger_prepare(&guard);
    guard_start(&guard);
    return job_run(&options, &guard);
}
