/* Each algorithm as a list of stages, and taking a segment through them. */
#include "coll/pipelined/pipelined.h"
#include "base/cpu.h"
#include "coll/inter.h"
#include "coll/pipeline.h"
#include "coll/pipelined/stage.h"

struct segment {
    const struct journey *journey;
    struct piece *pieces;
    int piece_count;
    int stage, width; /* of the next step */
};

enum { PIECE_LIMIT = 16 * ROW_WIDTH }; /* for a segment */
enum { PAIR_PIECE_BYTES = 2 * 1024 * 1024 };

static void release_pieces(struct coll *coll)
{
    const struct segment *segment = coll->state;
    for (int i = 0; i < segment->piece_count; i++)
        piece_release(&segment->pieces[i]);
    free(segment->pieces);
}

static void take_step_with(struct coll *coll, struct piece *piece)
{
    const struct segment *segment = coll->state;
    const struct journey *journey = segment->journey;
    /* Ranks that disagree on a count of a v form disagree on some host's part. */
    if (journey->input.starts)
        coll_describe(coll, (struct span){.type = journey->input.blocks->type,
                                          .bytes = piece->cut.part_bytes});
    piece_pass_receipt(coll, piece);
    journey->stages[segment->stage].step(coll, journey, piece, segment->width);
}

static void take_step(struct coll *coll)
{
    struct segment *segment = coll->state;
    const struct journey *journey = segment->journey;
    const struct stage *stage = &journey->stages[segment->stage];
    struct piece *pieces = segment->pieces, *end = pieces + segment->piece_count;
    for (struct piece *piece = pieces; piece < end; piece++)
        piece_finish_step(coll, piece);
    scratch_release(&coll->scratch);
    /* Each host starts with the holders after it, so that they do not all send to one at once. */
    int first_holder = stage->is_fan_in ? journey->grid.my_host : NOBODY;
    for (struct piece *piece = pieces; piece < end; piece++)
        if (piece->holder >= first_holder)
            take_step_with(coll, piece);
    for (struct piece *piece = pieces; piece < end; piece++)
        if (piece->holder < first_holder)
            take_step_with(coll, piece);
    segment->width *= 2;
    if (segment->width >= stage->span) {
        segment->stage++;
        segment->width = 1;
    }
    if (segment->stage < journey->stage_count)
        coll->next = take_step;
}

/* A segment has a piece for each holder, or more if they are short. Returns how many. */
static int cut_segment(struct cutter *cutter, struct cut cuts[PIECE_LIMIT])
{
    struct pipeline_shape shape = cutter->shape;
    int count = 0;
    for (int64_t bytes = 0; cutter->left && count < PIECE_LIMIT; bytes += cuts[count++].bytes) {
        if (count % shape.width == 0 && 2 * bytes > shape.width * shape.piece_bytes)
            break;
        cuts[count] = cutter_next(cutter);
    }
    return count;
}

static bool begin_segment(struct coll *coll, void *caller_state)
{
    struct journey *journey = *(struct journey **)caller_state;
    const struct grid *grid = &journey->grid;
    struct cut cuts[PIECE_LIMIT];
    int count = cut_segment(&journey->cutter, cuts);
    struct piece *pieces = memory_allocate(count * sizeof *pieces);
    for (int i = 0; i < count; i++) {
        const struct route *route = &cuts[i].route;
        pieces[i] = (struct piece){cuts[i], route_lane(grid, route), route_owner_row(grid, route),
                                   .holder = route_holder(grid, route, grid->my_host / ROW_WIDTH)};
    }
    *COLL_ENTER(coll, struct segment, NULL) = (struct segment){journey, pieces, count, .width = 1};
    coll->clean_up = release_pieces;
    take_step(coll);
    return journey->cutter.left;
}

static struct grid grid_for(const struct coll *coll, struct group *group, int first_rank,
                            bool combines)
{
    return grid_new(group, first_rank, combines && !coll->reduction.op->commutative);
}

static struct journey *enter(struct coll *coll, struct grid grid, coll_step *then)
{
    struct journey **state = COLL_ENTER(coll, struct journey *, then);
    *state = (struct journey *)scratch_take(&coll->scratch, sizeof **state);
    **state = (struct journey){.grid = grid};
    return *state;
}

static struct journey *enter_group(struct coll *coll, struct comm *group, bool combines,
                                   coll_step *then)
{
    return enter(coll, grid_for(coll, group->group, coll->rank - group->rank, combines), then);
}

static void travel(struct coll *coll, const struct journey *journey)
{
    pipeline_run(coll, journey->cutter.shape.lag, begin_segment, NULL);
}

/* Whole cache lines, where a reduction's elements allow. */
static int64_t unit_for(const struct coll *coll, bool combines)
{
    return !combines || CACHE_LINE % coll->reduction.unit == 0 ? CACHE_LINE : coll->reduction.unit;
}

static struct pipeline_shape shape_for(const struct coll *coll, const struct journey *journey,
                                       bool is_relayed, bool combines)
{
    /* A pair that only copies has nothing to overlap, and long pieces move without a copy. */
    int width = grid_holders(&journey->grid, is_relayed);
    if (journey->grid.size == 2 && !combines)
        return (struct pipeline_shape){PAIR_PIECE_BYTES, width, 2};
    return pipeline_shape_for(coll->request.comm, journey->input.end, width);
}

static void cut_for_root(const struct coll *coll, struct journey *journey, int root, bool combines)
{
    journey->cutter =
        cutter_of_whole(&journey->input, grid_host_of(&journey->grid, root),
                        shape_for(coll, journey, true, combines), unit_for(coll, combines));
}

static void cut_by_host(const struct coll *coll, struct journey *journey, bool combines)
{
    bool is_relayed = cutter_needs_relays(&journey->input);
    journey->cutter =
        cutter_of_hosts(&journey->input, is_relayed, shape_for(coll, journey, is_relayed, combines),
                        unit_for(coll, combines));
}

/* Between two hosts a tree moves no more bytes, so it takes more to repay a pipeline's steps. */
static bool is_long(struct comm *comm, int host_count, int64_t bytes)
{
    return bytes > (host_count > 2 ? EAGER_BYTES : MULTICAST_BYTES) &&
           bytes >= min64(host_count, ROW_WIDTH) * pipeline_shortest_piece(comm);
}

bool pipelined_pays_across(struct comm *comm, int64_t bytes)
{
    const struct hosts *hosts = group_hosts(comm->group);
    return hosts && is_long(comm, hosts->count, bytes);
}

/* Each host's part costs a message, which the lanes share. Node-aggregated, parts cost copies at
 * the leaders instead, and a long one crosses some link once in every round. */
bool pipelined_pays_for_blocks(struct comm *comm, const struct vector *blocks)
{
    const struct grid *grid = blocks->grid;
    if (grid->host_count == 1 || !is_long(comm, grid->host_count, blocks->end))
        return false;
    int64_t parts = 0, longest = 0, again = 0;
    for (int host = 0; host < grid->host_count; host++) {
        int64_t bytes = vector_host_start(blocks, host + 1) - vector_host_start(blocks, host);
        parts += bytes > 0;
        longest = max64(longest, bytes);
    }
    for (int64_t distance = 1; distance < grid->host_count; distance *= 2)
        again += min64(distance * longest, blocks->end);
    return parts * pipeline_shortest_piece(comm) / grid_lanes(grid) < again;
}

void pipelined_bcast(struct coll *coll, int root, struct span data, coll_step *then)
{
    struct journey *journey = enter_group(coll, coll->request.comm, false, then);
    journey->input = journey->output = vector_of_buffer(data, 0, root);
    cut_for_root(coll, journey, root, false);
    journey_add_leaving_home(journey);
    journey_add_spreading(journey);
    travel(coll, journey);
}

void pipelined_allgather(struct coll *coll, const struct vector *all, coll_step *then)
{
    struct journey *journey = enter(coll, *all->grid, then);
    journey->input = journey->output = *all;
    cut_by_host(coll, journey, false);
    journey_add_leaving_home(journey);
    journey_add_spreading(journey);
    travel(coll, journey);
}

void pipelined_reduce(struct coll *coll, int root, struct span operand, struct span result,
                      coll_step *then)
{
    struct journey *journey = enter_group(coll, coll->request.comm, true, then);
    journey->input = vector_of_buffer(operand, 0, root);
    journey->output = vector_of_buffer(result, 0, root);
    cut_for_root(coll, journey, root, true);
    journey_add_combining(journey);
    journey_add_coming_home(journey);
    travel(coll, journey);
}

/* For pieces that have no home. Between two groups, both must cut alike. */
static void cut_evenly(const struct coll *coll, struct journey *journey, bool combines)
{
    int width =
        (int)max64(grid_holders(&journey->grid, false), grid_holders(&journey->remote, false));
    journey->cutter = cutter_of_whole(
        &journey->input, NOBODY, pipeline_shape_for(coll->request.comm, journey->input.end, width),
        unit_for(coll, combines));
}

void pipelined_allreduce(struct coll *coll, struct span operand, struct span kept,
                         int64_t kept_from, coll_step *then)
{
    struct journey *journey = enter_group(coll, coll->request.comm, true, then);
    journey->input = vector_of_buffer(operand, 0, NOBODY);
    journey->output = vector_of_buffer(kept, kept_from, NOBODY);
    cut_evenly(coll, journey, true);
    journey_add_combining(journey);
    journey_add_spreading(journey);
    travel(coll, journey);
}

/* The grid's ranks that have this rank's place, as one rank on each host. */
static struct grid lane_of(struct scratch **scratch, const struct grid *grid)
{
    int count = grid->host_count;
    struct hosts *hosts =
        (struct hosts *)scratch_take(scratch, sizeof *hosts + (2 * count + 1) * sizeof(int));
    *hosts = (struct hosts){count, grid->my_host, 1, 1, .ranks = hosts->starts + count + 1};
    for (int host = 0; host < count; host++) {
        hosts->starts[host] = host;
        hosts->ranks[host] = grid_rank(grid, host, grid->my_nth);
    }
    hosts->starts[count] = count;
    return (struct grid){hosts, 0, count, count, 1, 1, grid->my_host, 0};
}

void pipelined_reduce_in_lane(struct coll *coll, int root_host, struct span data, coll_step *then)
{
    struct journey *journey = enter_group(coll, coll->request.comm, true, then);
    journey->grid = lane_of(&coll->scratch, &journey->grid);
    int root = root_host == NOBODY ? NOBODY : grid_rank(&journey->grid, root_host, 0);
    journey->input = vector_of_buffer(data, 0, root);
    journey->output = vector_of_buffer(
        root == NOBODY || root == coll->rank ? data : span_of_bytes(NULL, 0), 0, root);
    journey->cutter =
        cutter_of_whole(&journey->input, root_host, shape_for(coll, journey, root != NOBODY, true),
                        unit_for(coll, true));
    journey_add_combining(journey);
    (root == NOBODY ? journey_add_spreading : journey_add_coming_home)(journey);
    travel(coll, journey);
}

void pipelined_reduce_scatter(struct coll *coll, const struct vector *operands, struct span result,
                              coll_step *then)
{
    const struct grid *grid = operands->grid;
    struct journey *journey = enter(coll, *grid, then);
    int index = grid_my_index(grid);
    journey->input = *operands;
    journey->output = vector_of_buffer(result, vector_rank_start(operands, index), NOBODY);
    cut_by_host(coll, journey, true);
    journey_add_combining(journey);
    journey_add_coming_home(journey);
    travel(coll, journey);
}

static struct grid remote_grid(const struct coll *coll, bool combines)
{
    return grid_for(coll, inter_comm(coll)->peers, inter_remote(coll).start, combines);
}

static struct journey *enter_rooted(struct coll *coll, int root, struct span data, bool combines,
                                    coll_step *then)
{
    struct journey *journey = coll->rank == root
                                  ? enter(coll, remote_grid(coll, combines), then)
                                  : enter_group(coll, inter_comm(coll), combines, then);
    journey->remote_root = root;
    journey->input = vector_of_buffer(data, 0, NOBODY);
    if (combines == (coll->rank == root))
        journey->output = journey->input;
    cut_evenly(coll, journey, combines);
    return journey;
}

void pipelined_inter_bcast(struct coll *coll, int root, struct span data, coll_step *then)
{
    struct journey *journey = enter_rooted(coll, root, data, false, then);
    journey_add_leaving_root(journey);
    if (coll->rank != root)
        journey_add_spreading(journey);
    travel(coll, journey);
}

void pipelined_inter_reduce(struct coll *coll, int root, struct span data, coll_step *then)
{
    struct journey *journey = enter_rooted(coll, root, data, true, then);
    if (coll->rank != root)
        journey_add_combining(journey);
    journey_add_reaching_root(journey);
    travel(coll, journey);
}

/* Leaves each piece of the other group's result at its owner in this one. */
static void combine_and_cross(const struct coll *coll, struct journey *journey)
{
    journey->remote = remote_grid(coll, true);
    cut_evenly(coll, journey, true);
    journey_add_combining(journey);
    journey_add_crossing(journey);
}

void pipelined_inter_allreduce(struct coll *coll, struct span operand, struct span result,
                               coll_step *then)
{
    struct journey *journey = enter_group(coll, inter_comm(coll), true, then);
    journey->input = vector_of_buffer(operand, 0, NOBODY);
    journey->output = vector_of_buffer(result, 0, NOBODY);
    combine_and_cross(coll, journey);
    journey_add_spreading(journey);
    travel(coll, journey);
}

void pipelined_inter_reduce_scatter(struct coll *coll, const struct blocks *operands,
                                    struct span result, coll_step *then)
{
    struct comm *group = inter_comm(coll);
    struct journey *journey = enter_group(coll, group, true, then);
    /* The other group cuts the vector as it lies, and so blocks must stay in rank order. */
    journey->keepers = grid_new(group->group, journey->grid.first_rank, true);
    journey->input = vector_of_blocks(&coll->scratch, operands, &journey->keepers);
    journey->output =
        vector_of_buffer(result, vector_rank_start(&journey->input, group->rank), NOBODY);
    combine_and_cross(coll, journey);
    journey_add_dealing(journey);
    travel(coll, journey);
}
