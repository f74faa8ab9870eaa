/* The one-sided operations: their checks, and the choice between memory and messages. */
#include "api.h"
#include "base/error.h"
#include "check/mismatch.h"
#include "datatype/device_type.h"
#include "rma/guard.h"
#include "rma/message.h"
#include "rma/origin.h"
#include "rma/pace.h"
#include "rma/region.h"
#include "rma/strict/audit.h"
#include <inttypes.h>

/* One side of an operation, as the program gave it. */
struct side {
    const char *name; /* with which its arguments' names start */
    int64_t count;
    struct datatype *type;
};

static COLD int judge_sides(struct side from, struct side to)
{
    struct envelope sent = {0}, expected = {0};
    int64_t bytes, room;
    if (__builtin_mul_overflow(from.count, from.type->size, &bytes) ||
        __builtin_mul_overflow(to.count, to.type->size, &room))
        return error_new(MPI_ERR_COUNT, "target_count makes the data larger than 2^63 bytes");
    envelope_describe(&sent, from.type, bytes, NULL);
    envelope_describe(&expected, to.type, room, NULL);
    enum disagreement about = mismatch_of_message(&sent, &expected, to.type);
    if (!about)
        return MPI_SUCCESS;
    bool is_too_long = about == DISAGREE_ON_COUNT;
    char from_name[MPI_MAX_OBJECT_NAME];
    object_get_name(datatype_name(from.type), from_name, &(int){0});
    int code = error_new(is_too_long ? MPI_ERR_TRUNCATE : MPI_ERR_TYPE,
                         "the %s's %" PRId64 " of %s %s the %s's %" PRId64 " of %s", from.name,
                         from.count, from_name, is_too_long ? "do not fit in" : "do not match",
                         to.name, to.count, datatype_name(to.type));
    return is_too_long ? code : report_or_warn(code);
}

/* The data must suit its destination as a message suits its receive. */
static ALWAYS_INLINE int check_sides(struct side from, struct side to)
{
    return LIKELY(from.type == to.type && from.count == to.count) ? MPI_SUCCESS
                                                                  : judge_sides(from, to);
}

static NO_INLINE int check_fence_epoch(struct win *win, int rank)
{
    if (win->is_after_fence) {
        win->has_fence_operations = true;
        return MPI_SUCCESS;
    }
    const char *cause = win->locked_count ? "has not been locked"
                        : win->started    ? "is not in the group of MPI_Win_start"
                                          : "is in no epoch; open one with MPI_Win_fence, "
                                            "MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all";
    return error_new(MPI_ERR_RMA_SYNC, "target_rank=%d %s", rank, cause);
}

static COLD int outside_window(const struct target *target, int rank, int64_t disp,
                               struct side side)
{
    if (disp < 0)
        return error_new(MPI_ERR_DISP, "target_disp=%" PRId64 " is negative", disp);
    return error_new(MPI_ERR_RMA_RANGE,
                     "%" PRId64 " of %s at target_disp=%" PRId64 " reach outside rank %d's window,"
                     " which has %" PRId64 " bytes and disp_unit=%" PRId64,
                     side.count, datatype_name(side.type), disp, rank, target->size,
                     target->disp_unit);
}

static NO_INLINE int check_own_regions(const struct win *win, const struct span *data)
{
    struct fault fault = {.site = (uintptr_t)this_call.site};
    return regions_hold(win, *data, &fault) ? MPI_SUCCESS : region_fault_error(&fault);
}

/* Fills in `access->target`, whose length is known, and its reach unless the window is dynamic. */
static ALWAYS_INLINE int locate(const struct win *win, int rank, int64_t disp, struct side side,
                                struct access *access, int64_t *first, int64_t *end)
{
    const struct target *target = &win->targets[rank];
    int64_t offset;
    if (UNLIKELY(win->flavor == MPI_WIN_FLAVOR_DYNAMIC)) {
        access->target.base = address_plus(NULL, disp);
        return rank == win->comm->rank ? check_own_regions(win, SPAN_SPILL(access->target))
                                       : MPI_SUCCESS;
    }
    if (UNLIKELY(__builtin_mul_overflow(disp, target->disp_unit, &offset) ||
                 !operation_reach(side.type, side.count, offset, first, end) || *first < 0 ||
                 *end > target->size))
        return outside_window(target, rank, disp, side);
    access->target.base = address_plus(NULL, offset);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int complete_at_once(const struct win *win, struct request **request)
{
    if (request) {
        *request = request_new(win->comm);
        pace_request(); /* the wait will make no progress */
        request_meets_failure(*request, NEEDS_ALL_RANKS);
    }
    return MPI_SUCCESS;
}

/* Member by member: a copy of the whole would keep the access out of registers on the direct path.
 */
#define ACCESS_SPILL(access)                                                        \
    (&(struct access){(access)->kind, *SPAN_SPILL((access)->origin),                \
                      *SPAN_SPILL((access)->result), *SPAN_SPILL((access)->target), \
                      (access)->compare, (access)->op, (access)->kernel, (access)->unit})

/* `first` and `end` are the access's reach. */
static ALWAYS_INLINE void carry_out(struct win *win, int rank, struct access *access, int64_t first,
                                    int64_t end, struct request **request)
{
    const struct target *target = &win->targets[rank];
    if (win->server && rank != win->comm->rank) {
        origin_access(win, rank, ACCESS_SPILL(access), request);
        return;
    }
    if (win->server && driver_may_be_loaded())
        access->target.type = device_type_for(
            access->target.type, address_plus(target->base, (intptr_t)access->target.base));
    bool is_guarded = access->kind >= ACCESS_ACCUMULATE && win->guards;
    struct guard_run held = {0};
    if (is_guarded)
        held = guards_take(win, rank, first, end);
    if (!is_guarded || held.first)
        pace.has_written |= operation_apply(access, target->base);
    pace.latest_read = address_plus(target->base, first);
    if (held.first)
        guards_release(held);
    complete_at_once(win, request);
}

static COLD NO_INLINE int carry_out_audited(struct win *win, int rank, struct access *access,
                                            int64_t first, int64_t end, struct request **request)
{
    TRY(audit_judge_access(access));
    carry_out(win, rank, access, first, end, request);
    audit_note_access(win, rank, access, request ? *request : NULL);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int perform(struct win *win, int rank, int64_t disp, struct side side,
                                 struct access *access, struct request **request)
{
    if (UNLIKELY(rank == MPI_PROC_NULL))
        return complete_at_once(win, request);
    TRY(window_check_rank(win, "target_rank", rank));
    if (!win->is_locked_all && !win->targets[rank].epoch)
        TRY(check_fence_epoch(win, rank));
    access->target =
        (struct span){NULL, side.type, 0, max64(access->origin.bytes, access->result.bytes)};
    if (UNLIKELY(!access->target.bytes))
        return complete_at_once(win, request);
    int64_t first = 0, end = 0;
    TRY(locate(win, rank, disp, side, access, &first, &end));
    if (UNLIKELY(win->audit))
        return carry_out_audited(win, rank, ACCESS_SPILL(access), first, end, request);
    carry_out(win, rank, access, first, end, request);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE void access_init(struct access *access, enum access_kind kind,
                                      struct span origin, struct span result)
{
    access->kind = kind;
    access->origin = origin;
    access->result = result;
    access->compare = NULL;
    access->op = OP_REPLACE;
    access->kernel = NULL;
    access->unit = 1;
}

/* The part of a buffer that the target's data will fill. */
static ALWAYS_INLINE struct span result_span(void *address, struct datatype *type,
                                             struct side target)
{
    return (struct span){address, type, 0, target.count * target.type->size};
}

static ALWAYS_INLINE int choose_operation(struct access *access, struct op *op,
                                          struct datatype *type)
{
    access->op = op->id;
    if (UNLIKELY(op->id == OP_OF_PROGRAM))
        return error_new(MPI_ERR_OP, "op is user-defined, and windows take only predefined ones");
    if (type->element)
        access->unit = type->element->size;
    if (op->id == OP_REPLACE || op->id == OP_NO_OP || !type->size)
        return MPI_SUCCESS;
    if (type->element)
        access->kernel = kernel_find(op->id, type->element->family, type->element->scalar);
    if (UNLIKELY(!access->kernel))
        return reduction_init(&(struct reduction){0}, op, type); /* for its error */
    /* One-byte types match anything, so they may end within an element. */
    if (UNLIKELY(access->origin.type != type && access->origin.bytes % access->unit))
        return error_new(MPI_ERR_TYPE, "the origin's %" PRId64 " bytes end within an element of %s",
                         access->origin.bytes, datatype_name(type));
    return MPI_SUCCESS;
}

/* The common case: items that are one run of bytes, within an epoch and a window that is shared
 * memory. Returns where they lie, or NULL for anything else, which the general path then judges. */
static ALWAYS_INLINE char *find_plainly(struct win *win, int rank, int64_t disp, int64_t count,
                                        const struct datatype *type)
{
    if (!win->is_plain || (unsigned)rank >= (unsigned)win->comm->size || !type->dense ||
        type->true_lb)
        return NULL;
    const struct target *target = &win->targets[rank];
    int64_t offset;
    if (__builtin_mul_overflow(disp, target->disp_unit, &offset) || offset < 0 ||
        count * type->size > target->size - offset || !target->base)
        return NULL;
    if (!win->is_locked_all && !target->epoch) {
        if (!win->is_after_fence)
            return NULL;
        win->has_fence_operations = true;
    }
    return target->base + offset;
}

/* The same for a put or a get, whose two sides must then be alike. */
static ALWAYS_INLINE char *find_plain_copy(struct win *win, int rank, int64_t disp,
                                           int64_t origin_count, const struct datatype *origin_type,
                                           int64_t count, const struct datatype *type)
{
    return origin_type == type && origin_count == count ? find_plainly(win, rank, disp, count, type)
                                                        : NULL;
}

static NO_INLINE int put_generally(const void *origin_addr, int64_t origin_count,
                                   struct datatype *origin_datatype, int target_rank,
                                   MPI_Aint target_disp, int64_t target_count,
                                   struct datatype *target_datatype, struct win *win,
                                   struct request **request)
{
    struct side target = {"target", target_count, target_datatype};
    if (target_rank == MPI_PROC_NULL)
        return complete_at_once(win, request);
    TRY(check_sides((struct side){"origin", origin_count, origin_datatype}, target));
    struct span origin = span_of(origin_addr, origin_count, origin_datatype);
    struct access access;
    access_init(&access, ACCESS_PUT, origin, message_nothing());
    return perform(win, target_rank, target_disp, target, &access, request);
}

int api_rput(const void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
             int target_rank, MPI_Aint target_disp, int64_t target_count,
             struct datatype *target_datatype, struct win *win, struct request **request)
{
    char *place = find_plain_copy(win, target_rank, target_disp, origin_count, origin_datatype,
                                  target_count, target_datatype);
    if (!place)
        return put_generally(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                             target_count, target_datatype, win, request);
    move_bytes(place, origin_addr, origin_count * origin_datatype->size);
    pace.has_written = true;
    return complete_at_once(win, request);
}

static NO_INLINE int get_generally(void *origin_addr, int64_t origin_count,
                                   struct datatype *origin_datatype, int target_rank,
                                   MPI_Aint target_disp, int64_t target_count,
                                   struct datatype *target_datatype, struct win *win,
                                   struct request **request)
{
    struct side target = {"target", target_count, target_datatype};
    if (target_rank == MPI_PROC_NULL)
        return complete_at_once(win, request);
    TRY(check_sides(target, (struct side){"origin", origin_count, origin_datatype}));
    struct span result = result_span(origin_addr, origin_datatype, target);
    struct access access;
    access_init(&access, ACCESS_GET, message_nothing(), result);
    return perform(win, target_rank, target_disp, target, &access, request);
}

int api_rget(void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
             int target_rank, MPI_Aint target_disp, int64_t target_count,
             struct datatype *target_datatype, struct win *win, struct request **request)
{
    char *place = find_plain_copy(win, target_rank, target_disp, origin_count, origin_datatype,
                                  target_count, target_datatype);
    if (!place)
        return get_generally(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                             target_count, target_datatype, win, request);
    move_bytes(origin_addr, place, origin_count * origin_datatype->size);
    pace.latest_read = place;
    return complete_at_once(win, request);
}

/* Without a `result_datatype` it fetches nothing. */
int api_rget_accumulate(const void *origin_addr, int64_t origin_count,
                        struct datatype *origin_datatype, void *result_addr, int64_t result_count,
                        struct datatype *result_datatype, int target_rank, MPI_Aint target_disp,
                        int64_t target_count, struct datatype *target_datatype, struct op *op,
                        struct win *win, struct request **request)
{
    struct side target = {"target", target_count, target_datatype};
    struct access access;
    access_init(&access, ACCESS_ACCUMULATE, message_nothing(), message_nothing());
    if (target_rank == MPI_PROC_NULL)
        return complete_at_once(win, request);
    if (op->id != OP_NO_OP) {
        TRY(check_sides((struct side){"origin", origin_count, origin_datatype}, target));
        access.origin = span_of(origin_addr, origin_count, origin_datatype);
    }
    if (result_datatype) {
        TRY(check_sides(target, (struct side){"result", result_count, result_datatype}));
        access.result = result_span(result_addr, result_datatype, target);
    }
    TRY(choose_operation(&access, op, target_datatype));
    return perform(win, target_rank, target_disp, target, &access, request);
}

int api_raccumulate(const void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
                    int target_rank, MPI_Aint target_disp, int64_t target_count,
                    struct datatype *target_datatype, struct op *op, struct win *win,
                    struct request **request)
{
    return api_rget_accumulate(origin_addr, origin_count, origin_datatype, NULL, 0, NULL,
                               target_rank, target_disp, target_count, target_datatype, op, win,
                               request);
}

static NO_INLINE int fetch_and_op_generally(const void *origin_addr, void *result_addr,
                                            struct datatype *datatype, int target_rank,
                                            MPI_Aint target_disp, struct op *op, struct win *win)
{
    struct access access;
    access_init(&access, ACCESS_ACCUMULATE, span_of(origin_addr, op->id != OP_NO_OP, datatype),
                span_of(result_addr, 1, datatype));
    TRY(choose_operation(&access, op, datatype));
    return perform(win, target_rank, target_disp, (struct side){"target", 1, datatype}, &access,
                   NULL);
}

/* The low bytes of a sum do not depend on the others, and they come first in memory. */
static ALWAYS_INLINE void fetch_and_add(const struct win *win, int rank, char *place,
                                        const void *addend, void *result, size_t bytes)
{
    uint64_t old = 0, sum = 0;
    memcpy(&sum, addend, bytes);
    int64_t offset = place - win->targets[rank].base;
    struct guard_run held = guards_take(win, rank, offset, offset + (int64_t)bytes);
    if (UNLIKELY(!held.first))
        return;
    memcpy(&old, place, bytes);
    sum += old;
    memcpy(place, &sum, bytes);
    guards_release(held);
    memcpy(result, &old, bytes);
    pace.has_written = true;
}

int api_fetch_and_op(const void *origin_addr, void *result_addr, struct datatype *datatype,
                     int target_rank, MPI_Aint target_disp, struct op *op, struct win *win)
{
    bool counts =
        op->id == OP_SUM && datatype->element == datatype && datatype->family == FAMILY_INTEGER;
    char *place = counts ? find_plainly(win, target_rank, target_disp, 1, datatype) : NULL;
    if (place && datatype->size == sizeof(uint64_t))
        fetch_and_add(win, target_rank, place, origin_addr, result_addr, sizeof(uint64_t));
    else if (place && datatype->size == sizeof(uint32_t))
        fetch_and_add(win, target_rank, place, origin_addr, result_addr, sizeof(uint32_t));
    else
        return fetch_and_op_generally(origin_addr, result_addr, datatype, target_rank, target_disp,
                                      op, win);
    return MPI_SUCCESS;
}

int api_compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                         struct datatype *datatype, int target_rank, MPI_Aint target_disp,
                         struct win *win)
{
    const struct datatype *element = datatype->element;
    if (!element || element->size != datatype->size || !device_type_original(datatype)->dense ||
        datatype->true_lb ||
        (element->family != FAMILY_INTEGER && element->family != FAMILY_LOGICAL))
        return error_new(MPI_ERR_TYPE, "datatype=%s is not one integer, logical or byte",
                         datatype_name(datatype));
    struct access access;
    access_init(&access, ACCESS_COMPARE, span_of(origin_addr, 1, datatype),
                span_of(result_addr, 1, datatype));
    char compare[COMPARE_BYTES];
    if (UNLIKELY(datatype->is_device_type))
        datatype_pack(datatype, compare_addr, 0, datatype->size, compare);
    access.compare = datatype->is_device_type ? compare : compare_addr;
    return perform(win, target_rank, target_disp, (struct side){"target", 1, datatype}, &access,
                   NULL);
}
