/* mpiexec, also called mpirun: starts the ranks of a job, and stays until they end. */
#include "guard.h"
#include "job.h"
#include "options.h"
#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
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
    options_parse(&options, argc, argv);
    guard_start(&guard);
    return job_run(&options, &guard);
}
