/* Exchanging a window's keys, and following its accesses. A transport has few of those under way,
 * so one list serves for all targets. */
#include "rma/rdma.h"
#include "base/linux.h"
#include "base/settings.h"
#include "bootstrap/job.h"
#include "coll/coll.h"
#include "datatype/device_type.h"
#include "object/hosts.h"
#include "p2p/operation.h"
#include "progress/dependency.h"
#include <assert.h>

enum { ALWAYS_PINNED_BYTES = 1024 * 1024 };

struct rdma {
    const struct rdma_operations *operations;
    struct exposure *exposure;
    struct link flights; /* oldest first */
    uint64_t started_count;
    /* Declared while there are flights, which end with no frame from any rank. */
    struct dependency adapter;
    struct rdma_key keys[]; /* by rank */
};

/* An access that is under way. */
struct flight {
    struct link link;
    struct rdma *rdma;
    uint64_t number;
    int rank;
    bool holds_buffer;
    struct request *request; /* or NULL */
};

static struct free_list flights = {.size = sizeof(struct flight)};

/* In place of the address, from a rank whose part cannot be registered. */
static const uint64_t NOT_EXPOSED = UINT64_MAX;

bool rdma_suits(const struct win *win)
{
    return settings.rdma && !job.outlives_ranks && win->flavor != MPI_WIN_FLAVOR_DYNAMIC &&
           transport_rdma() && group_hosts(win->comm->group);
}

static bool may_be_on_gpu(const struct target *part)
{
    return part->size && driver_may_be_loaded() &&
           device_type_for(datatype_byte, part->base)->is_device_type;
}

/* Registering pins all pages, those that the program would never have touched too. They may take
 * half of what memory the host has left. */
static bool is_cheap_to_pin(const struct target *part)
{
    if (part->size <= ALWAYS_PINNED_BYTES)
        return true;
    int64_t allowance = linux_spare_memory() / 2 / this_host.size;
    return part->size <= allowance || linux_lacks_at_most(part->base, part->size, allowance);
}

int rdma_open(struct win *win, enum collective_kind kind)
{
    const struct target *own = window_own_part(win);
    struct rdma *rdma = win->rdma =
        memory_array(1, sizeof *rdma + win->comm->size * sizeof *rdma->keys);
    rdma->operations = transport_rdma();
    list_init(&rdma->flights);
    struct rdma_key key = {0};
    if (may_be_on_gpu(own) || !is_cheap_to_pin(own) ||
        !(rdma->exposure = rdma->operations->expose(own->base, own->size, &key)))
        key.address = NOT_EXPOSED;
    int code = coll_allgather_bytes(kind, &key, rdma->keys, sizeof key, win->comm);
    for (int rank = 0; rank < win->comm->size && win->rdma; rank++)
        if (rdma->keys[rank].address == NOT_EXPOSED)
            rdma_close(win);
    return code;
}

void rdma_close(struct win *win)
{
    if (!win->rdma)
        return;
    assert(list_is_empty(&win->rdma->flights));
    if (win->rdma->exposure)
        win->rdma->operations->conceal(win->rdma->exposure);
    free(win->rdma);
    win->rdma = NULL;
}

static void land(void *argument)
{
    struct flight *flight = argument;
    list_remove(&flight->link);
    if (list_is_empty(&flight->rdma->flights))
        dependency_remove(&flight->rdma->adapter);
    if (flight->request)
        request_finish_part(flight->request);
    free_list_give(&flights, flight);
}

static void take_off(struct rdma *rdma, struct flight *flight)
{
    if (list_is_empty(&rdma->flights)) {
        rdma->adapter =
            (struct dependency){.noun = "RDMA with", .key.tag = MATCH_ANY, .site = this_call.site};
        dependency_add(&rdma->adapter);
    }
    flight->rdma = rdma;
    flight->number = rdma->started_count++;
    list_append(&rdma->flights, &flight->link);
}

static struct request *request_for(struct win *win, struct flight *flight)
{
    struct request *request = request_new(win->comm);
    if (flight->holds_buffer) {
        flight->request = request;
        request->pending++;
        request_keep_alive(request);
    }
    return request;
}

static bool has_room(void *rdma)
{
    return ((const struct rdma *)rdma)->operations->has_room();
}

bool rdma_try_access(struct win *win, int rank, const struct access *access,
                     struct request **request)
{
    struct rdma *rdma = win->rdma;
    bool is_put = access->kind == ACCESS_PUT;
    const struct span *local = is_put ? &access->origin : &access->result;
    if (access->kind >= ACCESS_ACCUMULATE || !local->type->dense || !access->target.type->dense)
        return false;
    const struct channel *channel = &comm_endpoint(win->comm, rank)->channel;
    if (channel->transport->rdma != rdma->operations)
        return false;
    while (!has_room(rdma))
        wait_until(has_room, rdma);
    struct flight *flight = free_list_take(&flights);
    *flight =
        (struct flight){.rank = rank, .holds_buffer = !is_put || local->bytes > RDMA_COPIED_BYTES};
    struct rdma_access wanted = {.is_put = is_put,
                                 .data = span_address(local),
                                 .bytes = local->bytes,
                                 .key = &rdma->keys[rank],
                                 .offset = (intptr_t)span_address(&access->target),
                                 .handler = land,
                                 .argument = flight};
    if (!rdma->operations->start(channel, &wanted)) {
        free_list_give(&flights, flight);
        return false;
    }
    take_off(rdma, flight);
    if (request)
        *request = request_for(win, flight);
    return true;
}

/* The flights that a flush waits for. Other threads may start more meanwhile. */
struct awaited {
    const struct rdma *rdma;
    uint64_t end; /* of their numbers */
    int rank;
    bool is_local;
};

static bool have_landed(void *argument)
{
    const struct awaited *awaited = argument;
    LIST_FOR_EACH(link, &awaited->rdma->flights) {
        const struct flight *flight = (const struct flight *)link;
        if (flight->number < awaited->end && (flight->holds_buffer || !awaited->is_local) &&
            (awaited->rank == EVERY_TARGET || awaited->rank == flight->rank))
            return false;
    }
    return true;
}

static void await_flights(const struct rdma *rdma, int rank, bool is_local)
{
    if (rdma && !list_is_empty(&rdma->flights))
        wait_until(have_landed, &(struct awaited){rdma, rdma->started_count, rank, is_local});
}

void rdma_flush_locally(struct win *win, int rank)
{
    await_flights(win->rdma, rank, true);
}

void rdma_flush(struct win *win, int rank)
{
    await_flights(win->rdma, rank, false);
}
