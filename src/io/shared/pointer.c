/* The shared pointer's count lives in shared memory, or with rank 0, or else in the file system's
 * table of byte-range locks.
 *
 * A rank shows the count that it left by a mark: a lock on one byte, that far into a slot of
 * offsets beyond any data. Another finds the highest mark by asking which locks are in its way. So
 * nobody needs an answer from a peer, read-only files and folders work, and a crash leaves nothing
 * behind.
 *
 * A file may be open many times at once. The first rank of an opening to need a slot takes a free
 * one, and until it closes the file marks both the slot's first byte and, under the opening's id,
 * its number in a directory. One more byte guards all this. */
#include "io/shared/pointer.h"
#include "base/compiler.h"
#include "base/integers.h"
#include "base/linux.h"
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <time.h>

enum { SLOTS = 1024, LONGEST_PAUSE = 20 * MILLISECOND };

#define GUARD (DISK_LIMIT + 1) /* adjacent locks would merge, so each part leaves a gap */
#define DIRECTORY (GUARD + 2)
#define IDS (INT64_C(1) << 50)
#define FIRST_SLOT (DISK_LIMIT + (INT64_C(1) << 61))
#define SLOT_BYTES (INT64_C(1) << 51)
#define HIGHEST_COUNT (SLOT_BYTES - 4)

static int mark(const struct disk *disk, int64_t offset)
{
    return disk_lock(disk, disk->is_writable ? F_WRLCK : F_RDLCK, offset, 1);
}

static int unmark(const struct disk *disk, int64_t offset)
{
    return disk_lock(disk, F_UNLCK, offset, 1);
}

/* A lock that starts before the range is another program's, on the whole file. */
static int find_mark(const struct disk *disk, int64_t offset, int64_t bytes, int64_t *found)
{
    TRY(disk_find_lock(disk, offset, bytes, found));
    return *found >= 0 && *found < offset ? EBUSY : 0;
}

/* A read-only descriptor gets only shared locks, so it looks for others' locks and gives way to
 * them. */
static int enter_guard(const struct disk *disk)
{
    for (int64_t pause = MICROSECOND;; pause += pause < LONGEST_PAUSE ? pause : 0) {
        int64_t other = -1;
        TRY(mark(disk, GUARD));
        int number = disk->is_writable ? 0 : find_mark(disk, GUARD, 1, &other);
        if (!number && other < 0)
            return 0;
        unmark(disk, GUARD);
        TRY(number);
        nanosleep(&(struct timespec){.tv_nsec = linux_now() % pause}, NULL);
    }
}

static int find_slot(struct shared_pointer *pointer, const struct disk *disk)
{
    int64_t entry = DIRECTORY + (int64_t)(pointer->id % IDS) * SLOTS, found;
    TRY(find_mark(disk, entry, SLOTS, &found));
    if (found >= 0) {
        pointer->slot = FIRST_SLOT + (found - entry) * SLOT_BYTES;
        return 0;
    }
    for (int i = 0; i < SLOTS; i++) {
        int64_t slot = FIRST_SLOT + i * SLOT_BYTES;
        TRY(find_mark(disk, slot, SLOT_BYTES, &found));
        if (found < 0) {
            TRY(mark(disk, slot));
            TRY(mark(disk, entry + i));
            pointer->slot = slot;
            return 0;
        }
    }
    return ENOLCK;
}

/* Marks start two bytes into the slot. */
static int64_t place_of(const struct shared_pointer *pointer, int64_t count)
{
    return pointer->slot + 1 + count;
}

static int catch_up(struct shared_pointer *pointer, const struct disk *disk)
{
    if (!pointer->slot)
        TRY(find_slot(pointer, disk));
    for (;;) {
        int64_t from = place_of(pointer, pointer->count + 1), found;
        TRY(find_mark(disk, from, SLOT_BYTES - (from - pointer->slot), &found));
        if (found < 0)
            return 0;
        pointer->count += found - from + 1;
    }
}

static int move_mark(struct shared_pointer *pointer, const struct disk *disk, int64_t count)
{
    TRY(mark(disk, place_of(pointer, count)));
    int64_t old = pointer->mark;
    pointer->mark = count;
    return old ? unmark(disk, place_of(pointer, old)) : 0;
}

static int advance(struct shared_pointer *pointer, const struct disk *disk, int64_t etypes,
                   int64_t *value)
{
    if (!pointer->is_private)
        TRY(catch_up(pointer, disk));
    *value = shared_pointer_get(pointer);
    if (etypes > HIGHEST_COUNT - pointer->count)
        return EOVERFLOW;
    if (!pointer->is_private && etypes)
        TRY(move_mark(pointer, disk, pointer->count + etypes));
    pointer->count += etypes;
    return 0;
}

static int advance_in_memory(struct shared_pointer *pointer, int64_t etypes, int64_t *value)
{
    pointer->count = *pointer->true_count;
    do {
        if (etypes > HIGHEST_COUNT - pointer->count)
            return EOVERFLOW;
    } while (!atomic_compare_exchange_weak(pointer->true_count, &pointer->count,
                                           pointer->count + etypes));
    *value = shared_pointer_get(pointer);
    pointer->count += etypes;
    return 0;
}

/* Another thread of this rank may have had a later answer meanwhile. */
static int advance_by_server(struct shared_pointer *pointer, int64_t etypes, int64_t *value)
{
    int64_t count = count_server_take(pointer->server, etypes);
    if (count < 0)
        return EOWNERDEAD;
    if (etypes > HIGHEST_COUNT - count)
        return EOVERFLOW;
    *value = pointer->base + count;
    pointer->count = max64(pointer->count, count + etypes);
    return 0;
}

void shared_pointer_serve(struct shared_pointer *pointer, struct comm *comm)
{
    pointer->server = count_server_start(comm, HIGHEST_COUNT);
}

void shared_pointer_stop(struct shared_pointer *pointer)
{
    if (pointer->server)
        count_server_stop(pointer->server);
    pointer->server = NULL;
}

int shared_pointer_take(struct shared_pointer *pointer, const struct disk *disk, int64_t etypes,
                        int64_t *value)
{
    if (pointer->true_count)
        return advance_in_memory(pointer, etypes, value);
    if (pointer->server)
        return advance_by_server(pointer, etypes, value);
    if (pointer->is_private)
        return advance(pointer, disk, etypes, value);
    TRY(enter_guard(disk));
    int number = advance(pointer, disk, etypes, value), left = unmark(disk, GUARD);
    return number ? number : left;
}
