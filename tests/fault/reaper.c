/* Linked into a program, this kills some of its ranks or their hosts' agents, whatever they are
 * doing then. $REAP_RANK_3=250 kills rank 3 so many microseconds after MPI_Init, and $REAP_HOST_3
 * its agent. */
#include "test.h"

#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static pid_t victim;

static void strike(int signal)
{
    (void)signal;
    kill(victim, SIGKILL);
}

static void arm(const char *kind, pid_t pid)
{
    char name[32];
    sprintf(name, "REAP_%s_%d", kind, test_rank());
    const char *text = getenv(name);
    if (!text)
        return;
    long delay = strtol(text, NULL, 10);
    victim = pid;
    signal(SIGALRM, strike);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {delay / 1000000, delay % 1000000}},
              NULL);
}

int MPI_Init(int *argc, char ***argv)
{
    int code = PMPI_Init(argc, argv);
    arm("RANK", getpid());
    arm("HOST", getppid());
    return code;
}
