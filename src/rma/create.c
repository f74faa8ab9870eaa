/* Making and freeing windows. */
#include "api.h"
#include "base/errhandler.h"
#include "base/error.h"
#include "coll/coll.h"
#include "construct/construct.h"
#include "host/shared_block.h"
#include "progress/wait.h"
#include "rma/hints.h"
#include "rma/origin.h"
#include "rma/rdma.h"
#include "rma/region.h"
#include "rma/server.h"
#include "rma/storage.h"
#include "rma/strict/audit.h"
#include "rma/strict/memory.h"
#include <assert.h>
#include <inttypes.h>
#include <limits.h>

enum { ALIGNMENT_LIMIT = 1 << 30 };

/* What each rank tells the others of its part. */
struct part_info {
    int64_t size, disp_unit;
    int32_t alignment;
    int16_t shared_block;
    bool is_contiguous, suits_rdma;
};

static void destroy(struct object *object)
{
    struct win *win = (struct win *)object;
    assert(!win->unfinished_count);
    if (win->audit)
        audit_free(win);
    rdma_close(win);
    storage_free(win);
    regions_free(win);
    if (!window_is_broken(win)) /* or ranks that have yet to hear may still use its lock */
        shared_block_give(win->shared_block);
    for (int rank = 0; rank < win->comm->size; rank++)
        free(win->targets[rank].outbox);
    free(win->targets);
    free(win->origins);
    free(win->started);
    if (win->hints)
        object_release(&win->hints->object);
    win->comm->owner = NULL; /* a request may outlast the window */
    object_release(&win->comm->object);
    free(win);
}

static struct win *window_new(struct comm *comm, int flavor)
{
    struct win *win = memory_allocate(sizeof *win);
    *win = (struct win){.comm = comm, .flavor = flavor};
    object_init(&win->object, HANDLE_WIN, destroy);
    errhandler_attach(&win->object, &errhandler_fatal);
    win->targets = memory_array(comm->size, sizeof *win->targets);
    list_init(&win->unfinished);
    list_init(&win->unacknowledged);
    return win;
}

/* The locks are in shared memory only if every rank's is. All ranks decide alike, since either all
 * of them share memory, or each has a peer with which it does not. */
static void find_controls(struct win *win, const struct part_info *parts)
{
    int found = 0;
    while (found < win->comm->size && (win->targets[found].control = shared_block_find(
                                           comm_peer(win->comm, found), parts[found].shared_block)))
        found++;
    for (int rank = 0; found < win->comm->size && rank < found; rank++)
        win->targets[rank].control = NULL;
}

/* Fills in the targets, so that origins can check their accesses. `own` gets the strictest of all
 * ranks' wishes about the layout and RDMA. */
static int exchange_parts(struct win *win, enum collective_kind kind, struct part_info *own)
{
    struct part_info *parts = memory_array(win->comm->size, sizeof *parts);
    int code = coll_allgather_bytes(kind, own, parts, sizeof *own, win->comm);
    for (int rank = 0; rank < win->comm->size; rank++) {
        win->targets[rank].size = parts[rank].size;
        win->targets[rank].disp_unit = parts[rank].disp_unit;
        own->alignment = (int32_t)max64(own->alignment, parts[rank].alignment);
        own->is_contiguous |= parts[rank].is_contiguous;
        own->suits_rdma &= parts[rank].suits_rdma;
    }
    if (!code)
        find_controls(win, parts);
    free(parts);
    return code;
}

/* A window that allocates its memory stores the address at `base`. */
static int create(enum collective_kind kind, int flavor, void **base, int64_t size,
                  int64_t disp_unit, const struct info *info, struct comm *comm,
                  struct win **result)
{
    if (size < 0)
        return error_new(MPI_ERR_SIZE, "size=%" PRId64 " is negative", size);
    if (disp_unit <= 0)
        return error_new(MPI_ERR_DISP, "disp_unit=%" PRId64 " is not positive", disp_unit);
    bool is_noncontig = false;
    info_get_flag(info, "alloc_shared_noncontig", &is_noncontig);
    size_t alignment = info_alignment(info);
    struct part_info own_part = {
        size, disp_unit, alignment < ALIGNMENT_LIMIT ? (int32_t)alignment : ALIGNMENT_LIMIT,
        NO_SHARED_BLOCK, .is_contiguous = flavor == MPI_WIN_FLAVOR_SHARED && !is_noncontig};
    struct comm *own_comm;
    TRY(construct_prefix(kind, comm, comm->size, &own_comm));
    struct win *win = window_new(own_comm, flavor);
    bool has_memory = flavor == MPI_WIN_FLAVOR_CREATE || flavor == MPI_WIN_FLAVOR_DYNAMIC;
    if (has_memory && control_bytes(comm->size) <= SHARED_BLOCK_BYTES)
        own_part.shared_block = win->shared_block = shared_block_take();
    own_part.suits_rdma = rdma_suits(win);
    int code = exchange_parts(win, kind, &own_part);
    if (has_memory)
        window_own_part(win)->base = *base;
    else if (!code)
        code = storage_allocate(win, kind, own_part.alignment, own_part.is_contiguous);
    if (!code && own_part.suits_rdma)
        code = rdma_open(win, kind);
    if (code) {
        object_release(&win->object);
        return code;
    }
    own_comm->owner = &win->object;
    win->size_attribute = size;
    win->disp_unit_attribute = disp_unit > INT_MAX ? MPI_UNDEFINED : (int)disp_unit;
    hints_start(win, info, own_part.is_contiguous);
    if (!win->mapping)
        server_start(win);
    if (check_is_strict())
        audit_start(win);
    win->is_plain = !win->server && !win->audit;
    *base = window_own_part(win)->base;
    *result = win;
    return MPI_SUCCESS;
}

int api_win_create(void *base, MPI_Aint size, int64_t disp_unit, struct info *info,
                   struct comm *comm, struct win **win)
{
    return create(COLLECTIVE_Win_create, MPI_WIN_FLAVOR_CREATE, &base, size, disp_unit, info, comm,
                  win);
}

int api_win_allocate(MPI_Aint size, int64_t disp_unit, struct info *info, struct comm *comm,
                     void *baseptr, struct win **win)
{
    return create(COLLECTIVE_Win_allocate, MPI_WIN_FLAVOR_ALLOCATE, baseptr, size, disp_unit, info,
                  comm, win);
}

int api_win_allocate_shared(MPI_Aint size, int64_t disp_unit, struct info *info, struct comm *comm,
                            void *baseptr, struct win **win)
{
    return create(COLLECTIVE_Win_allocate_shared, MPI_WIN_FLAVOR_SHARED, baseptr, size, disp_unit,
                  info, comm, win);
}

int api_win_create_dynamic(struct info *info, struct comm *comm, struct win **win)
{
    return create(COLLECTIVE_Win_create_dynamic, MPI_WIN_FLAVOR_DYNAMIC, &(void *){NULL}, 0, 1,
                  info, comm, win);
}

/* After the barrier every origin has closed its epochs, and so has seen its orders through. */
int api_win_free(struct win *win)
{
    if (!window_is_broken(win))
        TRY(epoch_refuse_open(win, EPOCH_OF_ACCESS | EPOCH_OF_POST));
    if (win->audit)
        TRY(window_judge_memory(win));
    TRY(attributes_clear(&win->attributes, &win->object));
    int code = coll_barrier(COLLECTIVE_Win_free, win->comm);
    if (window_is_broken(win)) {
        wait_for_request(&win->exposure);
        origin_flush_locally(win, EVERY_TARGET);
    } else if (code) {
        return code;
    }
    if (win->server)
        server_stop(win);
    rdma_close(win); /* the program may free the memory before the window's last reference goes */
    return MPI_SUCCESS;
}
