/* The whole pipeline is one part of its call's request. Each segment is a request as well, whose
 * completion drives the pipeline on. */
#include "coll/pipeline.h"
#include "base/integers.h"
#include "coll/plan.h"
#include "coll/scratch.h"
#include "diagnosis/abandon.h"
#include "object/hosts.h"
#include "progress/wait.h"
#include "transport/transport.h"

enum {
    SHARE_IN_FLIGHT = 16,
    /* This covers a millisecond of delay at 4 GB/s, and bounds the working memory. */
    MOST_IN_FLIGHT = 4 * 1024 * 1024,
    LEAST_LAG = 2 /* one segment travels while the next is prepared */
};

int64_t pipeline_shortest_piece(struct comm *comm)
{
    const struct transport_traits *network = plan_network(comm);
    return (int64_t)(network->message_cost / network->byte_cost);
}

/* A pipeline takes its bytes' time, and that of filling it: about the data that one of its steps
 * has in flight. So that is a small share of the whole, as far as the cost of messages allows. */
struct pipeline_shape pipeline_shape_for(struct comm *comm, int64_t bytes, int width)
{
    int64_t in_flight = min64(max64(bytes / SHARE_IN_FLIGHT, 2L * EAGER_BYTES), MOST_IN_FLIGHT);
    /* A piece needs no CTS, which would wait behind the data that flows the other way. */
    int64_t piece = min64(in_flight / LEAST_LAG / width, plan_network(comm)->eager_limit);
    /* Where a host's ranks share its link, long pieces would make them take it in bursts. */
    const struct hosts *hosts = group_hosts(comm->group);
    if (hosts && hosts->widest > 1)
        piece = min64(piece, host_traits->largest_fragment);
    piece = max64(piece, pipeline_shortest_piece(comm));
    return (struct pipeline_shape){piece, width,
                                   (int)max64(in_flight / (piece * width), LEAST_LAG)};
}

struct segment {
    struct coll coll;
    struct pipeline *pipeline;
    struct link link;
};

struct pipeline {
    struct coll *call;
    pipeline_begin *begin; /* NULL once the last segment has begun */
    void *caller_state;
    struct link *due; /* the segments under way, oldest first, by their ticks modulo `lag` */
    int lag, tick;
    struct link *next; /* the first one that has yet to take its step in this tick */
    int64_t under_way;
    struct link spare;
    bool is_driven; /* the program's operation lets other threads in meanwhile */
};

static void advance(struct request *request);

static void begin_segment(struct pipeline *pipeline)
{
    static const struct request_type type = {.advance = advance};
    struct coll *call = pipeline->call;
    if (abandon_stops(&call->request, &call->envelope.key)) {
        pipeline->begin = NULL;
        return;
    }
    struct segment *segment;
    if (list_is_empty(&pipeline->spare)) {
        segment = (struct segment *)scratch_take(&call->scratch, sizeof *segment);
        *segment = (struct segment){
            {call->request, .envelope = call->envelope, call->rank, call->size, call->reduction},
            .pipeline = pipeline};
        request_reset(&segment->coll.request);
        segment->coll.request.type = &type;
    } else {
        segment = CONTAINER_OF(pipeline->spare.next, struct segment, link);
        list_remove(&segment->link);
    }
    list_append(&pipeline->due[pipeline->tick], &segment->link);
    pipeline->under_way++;
    segment->coll.request.pending++; /* so that no part settles it during the step */
    if (!pipeline->begin(&segment->coll, pipeline->caller_state))
        pipeline->begin = NULL;
    segment->coll.request.pending--;
}

static void continue_segment(struct pipeline *pipeline, struct segment *segment)
{
    segment->coll.request.pending++;
    bool has_ended = !coll_take_step(&segment->coll);
    segment->coll.request.pending--;
    if (has_ended) {
        request_fail(&pipeline->call->request, segment->coll.request.error);
        list_remove(&segment->link);
        list_append(&pipeline->spare, &segment->link);
        pipeline->under_way--;
    }
}

/* Returns false if a segment has to wait. The one that is `advancing` holds a part for that. */
static bool finish_tick(struct pipeline *pipeline, const struct request *advancing)
{
    while (pipeline->next != &pipeline->due[pipeline->tick]) {
        struct segment *segment = CONTAINER_OF(pipeline->next, struct segment, link);
        if (segment->coll.request.pending > (&segment->coll.request == advancing))
            return false;
        pipeline->next = pipeline->next->next;
        continue_segment(pipeline, segment);
    }
    if (pipeline->begin)
        begin_segment(pipeline);
    pipeline->tick = (pipeline->tick + 1) % pipeline->lag;
    pipeline->next = pipeline->due[pipeline->tick].next;
    return true;
}

static void drive(struct pipeline *pipeline, const struct request *advancing)
{
    if (pipeline->is_driven)
        return;
    pipeline->is_driven = true;
    while (finish_tick(pipeline, advancing)) {
        if (!pipeline->begin && !pipeline->under_way) {
            wait_pipelines--;
            request_finish_part(&pipeline->call->request);
            return;
        }
    }
    pipeline->is_driven = false;
}

static void advance(struct request *request)
{
    drive(((struct segment *)request)->pipeline, request);
}

void pipeline_run(struct coll *coll, int lag, pipeline_begin *begin, coll_step *then)
{
    void *caller_state = coll->state;
    struct pipeline *pipeline = COLL_ENTER(coll, struct pipeline, then);
    struct link *due = (struct link *)scratch_take(&coll->scratch, lag * (int64_t)sizeof *due);
    *pipeline = (struct pipeline){coll, begin, caller_state, due, lag, .next = due};
    for (int tick = 0; tick < lag; tick++)
        list_init(&due[tick]);
    list_init(&pipeline->spare);
    coll->request.pending++;
    wait_pipelines++;
    drive(pipeline, NULL);
}
