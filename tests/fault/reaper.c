/* Linked into a program, this kills some of its ranks or their hosts' agents, whatever they are
 * doing then. $REAP_RANK_3=250 kills rank 3 so many microseconds after MPI_Init, and $REAP_HOST_3
 * its agent. If the program ends sooner, that happens in MPI_Finalize or after it. */
#include "test.h"

#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static pid_t victim;
static long delay;

static void strike(int signal)
{
    (void)signal;
    kill(victim, SIGKILL);
    for (;;) /* a rank dies with its agent */
        pause();
}

static void strike_after(long microseconds)
{
    struct timeval time = {microseconds / 1000000, microseconds % 1000000};
    signal(SIGALRM, strike);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = time}, NULL);
}

static void arm(const char *kind, pid_t pid)
{
    char name[32];
    sprintf(name, "REAP_%s_%d", kind, test_rank());
    const char *text = getenv(name);
    if (!text)
        return;
    delay = strtol(text, NULL, 10);
    victim = pid;
    strike_after(delay);
}

int MPI_Init(int *argc, char ***argv)
{
    int code = PMPI_Init(argc, argv);
    arm("RANK", getpid());
    arm("HOST", getppid());
    return code;
}

int MPI_Finalize(void)
{
    if (victim)
        strike_after(1 + delay % 500);
    int code = PMPI_Finalize();
    if (victim)
        strike(0);
    return code;
}
