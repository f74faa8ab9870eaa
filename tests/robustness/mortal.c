/* A short job in which one rank kills itself or an ancestor, a set time after a stage begins.
 * Usage: mortal RANK GENERATIONS STAGE MICROSECONDS DESCRIPTOR
 * The descriptor is told the stage and the time at which that happened. */
#include "work.h"

#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { STARTING, WORKING, FINALIZING, FINALIZED };

static volatile sig_atomic_t stage, has_struck;
static pid_t victim;
static int chosen_stage = -1, delay, witness;

static void strike(int signal)
{
    (void)signal;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t record[] = {stage, now.tv_sec * 1000000000 + now.tv_nsec};
    has_struck = write(witness, record, sizeof record) > 0;
    kill(victim, SIGKILL);
}

static void enter(int next)
{
    stage = next;
    if (next == chosen_stage)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = delay}, NULL);
}

static int number(const char *text)
{
    CHECK(text);
    return (int)strtol(text, NULL, 10);
}

static pid_t parent_of(pid_t pid)
{
    char text[1024];
    sprintf(text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return number(strrchr(text, ')') + strlen(") S "));
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 6);
    if (number(getenv("PMI_RANK")) == number(argv[1])) {
        victim = getpid();
        for (int generations = number(argv[2]); generations > 0; generations--)
            victim = parent_of(victim);
        chosen_stage = number(argv[3]);
        delay = number(argv[4]);
        witness = number(argv[5]);
        signal(SIGALRM, strike);
    }
    enter(STARTING);
    work_start(MPI_THREAD_SINGLE);
    enter(WORKING);
    work_rounds(1);
    enter(FINALIZING);
    work_finish();
    enter(FINALIZED);
    signal(SIGALRM, SIG_IGN);
    if (victim && !has_struck)
        strike(0);
    return 0;
}
