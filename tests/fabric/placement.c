/* Reading PMI_process_mapping, and descriptions that come a rank at a time. */
#include "bootstrap/placement.h"
#include "base/error.h"
#include "bootstrap/bootstrap.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct job job;

void error_die(const char *format, ...)
{
    fputs(format, stderr);
    abort();
}

/* `hosts` has a digit for each rank, and this process is the last. */
static bool is_placed(const char *hosts)
{
    placement_settle();
    int local = 0, most = 0;
    for (int rank = 0; rank < job.size; rank++) {
        int host = hosts[rank] - '0';
        bool is_local = hosts[rank] == hosts[job.rank];
        if (placement_host_of(rank) != host ||
            placement_local_rank_of(rank) != (is_local ? local : -1) ||
            (is_local && placement_job_rank_of(local++) != rank))
            return false;
        most = host > most ? host : most;
    }
    return placement_local_count() == local && placement_host_count() == most + 1;
}

static bool holds(const char *mapping, const char *hosts)
{
    job.size = hosts ? (int)strlen(hosts) : 4;
    job.rank = job.size - 1;
    if (!hosts)
        return !placement_add_mapping(mapping) && is_placed("0000");
    for (int rank = 0; !mapping && rank < job.size; rank++)
        placement_add(hosts[rank] - '0', 1, 1);
    return (!mapping || placement_add_mapping(mapping)) && is_placed(hosts);
}

int main(void)
{
    static const struct {
        const char *mapping; /* NULL to add each rank */
        const char *hosts;   /* NULL if the mapping is malformed */
    } cases[] = {
        {"(vector,(0,1,3))", "000"},
        {"(vector,(0,2,2))", "0011001"},
        {"(vector,(0,9,2))", "001"},
        {"(vector,(0,2,1),0)", "010010"},
        {"(vector,(0,1,2),(1,2,1),(3,1,3))", "0012333"},
        {"(vector,(7,1,1),(2,2,1))", "0120"},
        {"(vector,[0,1x2]x2,(2,2,1)x2)", "0110112323"},
        {"(vector,(0,16000000,16000000))", "00000"},
        {NULL, "0011223344"},
        {NULL, "0011122012301234"},
        {NULL, "01233334455"},
        {"", NULL},
        {"(vector,)", NULL},
        {"(vector,(0,2,1)", NULL},
        {"(vector,(0,2,0))", NULL},
        {"(vector,(-1,2,1))", NULL},
        {"(vector,(0,99999999999,1))", NULL},
    };
    int failures = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        int status;
        if (fork() == 0) /* a process has one placement */
            _exit(!holds(cases[i].mapping, cases[i].hosts));
        if (wait(&status) < 0 || status) {
            fprintf(stderr, "wrong: %s\n", cases[i].mapping ? cases[i].mapping : cases[i].hosts);
            failures++;
        }
    }
    return failures;
}
