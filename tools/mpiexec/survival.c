/* Reporting each death once, to the user and to the ranks. */
#include "survival.h"

#include "common/support.h"
#include "pmi/registry.h"
#include "pmi/server.h"
#include "streams/output.h"
#include "tree/tree.h"

#include <stdlib.h>

static struct fate {
    int host;
    bool has_ended;
    char *abort_cause; /* or NULL */
    int abort_status;
} * fates; /* by rank; NULL without --with-ft */

static const struct layout *layout;
static int survivors, first_status;
static bool has_begun;

void survival_init(const struct options *options, const struct layout *hosts)
{
    layout = hosts;
    survivors = options->ranks;
    if (!options->outlives_ranks)
        return;
    fates = allocated(calloc(options->ranks, sizeof *fates));
    for (int host = 0; host < layout->host_count; host++)
        for (int i = 0; i < layout->hosts[host].rank_count; i++)
            fates[layout->hosts[host].ranks[i]].host = host;
}

void survival_begin(void)
{
    has_begun = fates;
}

bool survival_has_begun(void)
{
    return has_begun;
}

static void announce(const int32_t *ranks, int count, int status)
{
    survivors -= count;
    first_status = first_status ? first_status : status;
    for (int i = 0; i < count; i++)
        registry_excuse(ranks[i]);
    tree_order((struct message){ORDER_DEATHS, EVERY_HOST, .length = count * sizeof *ranks,
                                .text = (const char *)ranks});
}

static void say(int rank, const char *cause)
{
    const struct fate *fate = &fates[rank];
    char *text = text_format("rank %d on %s %s%s", rank, layout->hosts[fate->host].name, cause,
                             survivors ? "; the job goes on" : "");
    output_flush(rank);
    output_say(text);
    free(text);
}

void survival_note_end(const struct message *report, int status, const char *cause)
{
    if (!fates)
        return;
    struct fate *fate = &fates[report->rank];
    fate->has_ended = true;
    if (!cause)
        return;
    announce(&report->rank, 1, fate->abort_cause ? fate->abort_status : status);
    say(report->rank, fate->abort_cause ? fate->abort_cause : cause);
}

int survival_note_loss(const struct message *report)
{
    struct buffer lost = {0};
    for (int host = report->rank; host < report->rank + report->value; host++) {
        for (int i = 0; i < layout->hosts[host].rank_count; i++) {
            int32_t rank = layout->hosts[host].ranks[i];
            if (!fates[rank].has_ended)
                buffer_append(&lost, &rank, sizeof rank);
            fates[rank].has_ended = true;
        }
    }
    const int32_t *ranks = (const int32_t *)lost.bytes;
    int count = (int)(lost.length / sizeof *ranks);
    output_say(report->text);
    if (count)
        announce(ranks, count, EXIT_FAILURE);
    for (int i = 0; i < count; i++)
        say(ranks[i], fates[ranks[i]].host == report->rank
                          ? "was lost with its host"
                          : "was lost with the host through which mpiexec reached it");
    buffer_free(&lost);
    return count;
}

void survival_condemn(const struct message *report)
{
    struct fate *fate = has_begun ? &fates[report->value] : NULL;
    if (!fate || fate->has_ended || fate->abort_cause)
        return;
    int code;
    fate->abort_status = pmi_status_of_abort(report->text, &code);
    if (report->value == report->rank) { /* it ends by itself */
        fate->abort_cause = text_format("was ended by MPI_Abort with code %d", code);
        return;
    }
    fate->abort_cause =
        text_format("was ended by rank %d's MPI_Abort with code %d", report->rank, code);
    tree_order((struct message){ORDER_KILL_RANK, fate->host, .rank = report->value});
}

int survival_status(void)
{
    /* A job that has spawned this one may outlive it. */
    return survivors || getenv("TUTTI_PARENT_PORT") ? 0 : first_status;
}
