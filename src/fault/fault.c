/* The pass that puts deaths and revocations into effect, and the calls that ask about deaths. */
#include "fault/fault.h"
#include "api.h"
#include "base/error.h"
#include "base/process.h"
#include "bootstrap/bootstrap.h"
#include "fault/agreement.h"
#include "fault/death.h"
#include "fault/revoke.h"
#include "fault/sweep.h"
#include "net/dynamic_peer.h"
#include "p2p/pass/dispatch.h"
#include "p2p/receive.h"
#include "progress/complete.h"
#include "progress/thread.h"
#include <string.h>
#include <unistd.h>

static _Noreturn void abort_alone(int exit_code)
{
    bootstrap_condemn(job.rank, exit_code);
    _exit(EXIT_FAILURE);
}

/* Returns false if it makes no sense. */
static bool take_abort(const struct control *control)
{
    int exit_code;
    if (control->bytes != sizeof exit_code)
        return false;
    memcpy(&exit_code, control->data, sizeof exit_code);
    process_flush_streams();
    if (job.outlives_ranks)
        abort_alone(exit_code);
    bootstrap_abort(exit_code);
}

static void take_controls(void)
{
    while (!list_is_empty(&control_faults_arrived)) {
        struct control *control = (struct control *)control_faults_arrived.next;
        bool is_sound = control->kind == CONTROL_REVOKE      ? revoke_take_control(control)
                        : control->kind == CONTROL_AGREEMENT ? agreement_take_control(control)
                                                             : take_abort(control);
        if (!is_sound)
            transport_reject(control->peer);
        control_drop(control);
    }
}

/* Control messages come first: agreement relies on hearing nothing more from the dead. */
static bool serve(bool is_busy)
{
    failures.is_due = false;
    unsigned epoch = failures.epoch;
    int deaths = failures.count;
    bool has_worked = !list_is_empty(&control_faults_arrived);
    take_controls();
    bool has_deaths_left = deaths_take_effect(is_busy);
    if (failures.epoch != epoch)
        sweep();
    if (failures.count != deaths)
        agreements_review();
    revoke_pass_on();
    if (control_flush() || has_deaths_left)
        failures.is_due = true;
    return has_worked || failures.epoch != epoch;
}

static bool is_held_up(const struct request *request)
{
    const struct receive *receive = request->receive;
    return receive && !receive->is_matched && receive->entry.envelope.key.source == MATCH_ANY &&
           failure_stops(request->comm, NEEDS_ANY_RANK);
}

void fault_start(void)
{
    dispatch_serve_faults = serve;
    complete_is_held_up = job.outlives_ranks ? is_held_up : NULL;
}

void fault_listen(void)
{
    if (!job.outlives_ranks)
        return;
    deaths_listen();
    progress_thread_add_work(); /* a rank that computes must still pass news on, and answer */
}

/* Returns how many living ranks of this job it has. */
static int abort_other_jobs(const struct group *group, int exit_code)
{
    int living = 0;
    for (int rank = 0; rank < group->size; rank++) {
        peer_id peer = group_peer(group, rank);
        if (peer_is_dynamic(peer))
            control_send(peer, CONTROL_ABORT, &exit_code, sizeof exit_code);
        else
            living += !peer_has_died(peer);
    }
    return living;
}

void fault_abort(struct comm *comm, int exit_code)
{
    const struct group *group = comm_whole(comm)->group;
    if (abort_other_jobs(group, exit_code) == job.size - failures.count_in_job)
        bootstrap_abort(exit_code);
    for (int rank = 0; rank < group->size; rank++)
        if (rank != group->rank && !peer_is_dynamic(group_peer(group, rank)))
            bootstrap_condemn(group_peer(group, rank), exit_code);
    abort_alone(exit_code);
}

static const struct comm_faults *latest_faults(struct comm *comm)
{
    wait_drain();
    return comm_review(comm);
}

int api_comm_is_revoked(struct comm *comm, int *flag)
{
    *flag = latest_faults(comm)->is_revoked;
    return MPI_SUCCESS;
}

int api_comm_get_failed(struct comm *comm, struct group **failedgrp)
{
    *failedgrp = comm_dead_group(comm, latest_faults(comm)->dead);
    return MPI_SUCCESS;
}

int api_comm_ack_failed(struct comm *comm, int num_to_ack, int *num_acked)
{
    if (num_to_ack < 0)
        return error_new(MPI_ERR_ARG, "num_to_ack=%d is negative", num_to_ack);
    int64_t count = min64(num_to_ack, latest_faults(comm)->dead);
    *num_acked = comm->faults.acknowledged = (int)max64(count, comm->faults.acknowledged);
    return MPI_SUCCESS;
}

int api_comm_failure_ack(struct comm *comm)
{
    return api_comm_ack_failed(comm, INT32_MAX, &(int){0});
}

int api_comm_failure_get_acked(struct comm *comm, struct group **failedgrp)
{
    *failedgrp = comm_dead_group(comm, comm->faults.acknowledged);
    return MPI_SUCCESS;
}
