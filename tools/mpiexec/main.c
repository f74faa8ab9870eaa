/* mpiexec, also called mpirun: starts the ranks of a job, and stays until they end. */
#include "agent.h"
#include "brief.h"
#include "guard.h"
#include "job.h"
#include "login.h"
#include "options.h"
#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* If one were closed, the next pipe would take its number. */
static void open_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            die(EXIT_FAILURE, "cannot open /dev/null: %m");
}

int main(int argc, char **argv)
{
    static struct options options;
    static struct guard guard;
    open_standard_streams();
    if (argc == 2 && strcmp(argv[1], AGENT_OPTION) == 0) {
        guard_start(&guard);
        return agent_run(&guard);
    }
    brief_keep_command_line(argv);
    options_parse(&options, argc, argv);
    guard_start(&guard);
    return job_run(&options, &guard);
}
