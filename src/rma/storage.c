/* Laying out a window's memory. In shared memory the targets' controls come first, then that of
 * the whole window, the guards, and the parts in the order of their ranks. */
#include "rma/storage.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/linux.h"
#include "base/process.h"
#include "coll/coll.h"
#include "rma/guard.h"
#include "rma/share.h"
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

/* Asking Linux what memory is left takes longer than allocating this much. */
enum { SMALL_BYTES = 1024 * 1024 };

/* More than any machine has, and small enough that sums of them do not overflow. */
static const int64_t impossible_bytes = (int64_t)1 << 48;

/* How an allocation went on one rank. */
struct outcome {
    int64_t wanted, spare; /* on its machine */
    int error;             /* an errno value */
};

/* Linux promises memory that it has not got, and kills a process that then uses it. */
static struct outcome measure_need(const struct win *win)
{
    struct outcome outcome = {.spare = INT64_MAX};
    for (int rank = 0; rank < win->comm->size; rank++)
        if (peer_is_on_this_machine(comm_peer(win->comm, rank)))
            outcome.wanted += min64(win->targets[rank].size, impossible_bytes);
    if (outcome.wanted > SMALL_BYTES)
        outcome.spare = min64(linux_spare_memory(), impossible_bytes - 1);
    return outcome;
}

/* Of the whole window, so all ranks decide alike without asking each other. */
static bool is_small(const struct win *win)
{
    int64_t bytes = 0;
    for (int rank = 0; rank < win->comm->size && bytes <= SMALL_BYTES; rank++)
        bytes += min64(win->targets[rank].size, impossible_bytes);
    return bytes <= SMALL_BYTES;
}

static int outcome_error(const struct outcome *outcome, int rank)
{
    if (outcome->wanted > outcome->spare)
        return error_new(MPI_ERR_NO_MEM,
                         "the window needs %" PRId64
                         " bytes on rank %d's machine, where only %" PRId64 " are available",
                         outcome->wanted, rank, outcome->spare);
    if (outcome->error)
        return error_new(MPI_ERR_NO_MEM, "rank %d cannot get the window's memory: %s", rank,
                         process_shared_memory_error(outcome->error));
    return MPI_SUCCESS;
}

/* Returns the first failure of any rank. */
static int agree(enum collective_kind kind, struct comm *comm, struct outcome own)
{
    struct outcome *all = memory_array(comm->size, sizeof *all);
    int code = coll_allgather_bytes(kind, &own, all, sizeof own, comm);
    for (int rank = 0; rank < comm->size && !code; rank++)
        code = outcome_error(&all[rank], rank);
    free(all);
    return code;
}

static int64_t control_offset(const struct win *win, int index)
{
    return index * control_bytes(win->comm->size);
}

/* Leaves each target's offset in its base, and returns the total. Noncontiguous parts share no
 * cache line, and large ones no page, which can then be near its owner. */
static int64_t lay_out(struct win *win, int64_t alignment, bool is_contiguous)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    int64_t end = control_offset(win, win->comm->size + 1) +
                  win->comm->size * (int64_t)sizeof(struct part_guards);
    for (int rank = 0; rank < win->comm->size; rank++) {
        struct target *target = &win->targets[rank];
        if (!is_contiguous || rank == 0)
            end = round_up(end, max64(alignment, target->size >= page ? page : CACHE_PAIR));
        target->base = (char *)(intptr_t)end;
        target->stripe_bits = guard_stripe_bits(target->size);
        end += target->size;
    }
    return end;
}

/* The mapping has room to spare, so that the memory can start at any alignment. Returns an errno
 * value. */
static int map(struct win *win, int memory, int64_t bytes, int64_t alignment)
{
    char *room = mmap(NULL, bytes + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return errno;
    win->mapping = room;
    win->mapping_bytes = bytes + alignment;
    char *start = room + (round_up((intptr_t)room, alignment) - (intptr_t)room);
    if (mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory, 0) == MAP_FAILED)
        return errno;
    for (int rank = 0; rank < win->comm->size; rank++) {
        win->targets[rank].control = (struct control *)(start + control_offset(win, rank));
        win->targets[rank].base = start + (intptr_t)win->targets[rank].base;
    }
    win->whole = (struct control *)(start + control_offset(win, win->comm->size));
    win->guards = (struct part_guards *)(start + control_offset(win, win->comm->size + 1));
    return 0;
}

static int allocate_shared(struct win *win, enum collective_kind kind, int64_t alignment,
                           bool is_contiguous)
{
    int64_t bytes = lay_out(win, alignment, is_contiguous);
    int memory;
    int code = share_memory(kind, win->comm, bytes, &memory);
    int error = memory < 0 ? -memory : map(win, memory, bytes, alignment);
    /* Programs expect no address for a noncontiguous part that is empty. */
    for (int rank = 0; !is_contiguous && rank < win->comm->size; rank++)
        if (!win->targets[rank].size)
            win->targets[rank].base = NULL;
    if (memory >= 0)
        close(memory);
    return code ? code : agree(kind, win->comm, (struct outcome){.error = error});
}

int storage_allocate(struct win *win, enum collective_kind kind, size_t alignment,
                     bool is_contiguous)
{
    struct comm *comm = win->comm;
    if (!is_small(win))
        TRY(agree(kind, comm, measure_need(win)));
    int rank = 0;
    while (rank < comm->size && peer_is_on_this_machine(comm_peer(comm, rank)))
        rank++;
    if (rank == comm->size)
        return allocate_shared(win, kind, (int64_t)alignment, is_contiguous);
    if (win->flavor == MPI_WIN_FLAVOR_SHARED)
        return error_new(MPI_ERR_RMA_SHARED,
                         "ranks %d and %d of comm cannot share memory; use MPI_Comm_split_type",
                         comm->rank, rank);
    struct target *own = window_own_part(win);
    int error = posix_memalign((void **)&own->base, alignment, own->size);
    win->allocation = own->base;
    return agree(kind, comm, (struct outcome){.error = error});
}

void storage_free(struct win *win)
{
    if (win->mapping)
        munmap(win->mapping, win->mapping_bytes);
    free(win->allocation);
}
