/* Creating the shared memory and handing it round. It is a memfd, which has no name and no size
 * limit but memory, and vanishes with its last user. mpiexec gives it to each rank that asks. Under
 * other launchers, rank 0 passes it over an abstract Unix socket. */
#include "transport/segment.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/settings.h"
#include "bootstrap/bootstrap.h"
#include "bootstrap/placement.h"
#include "gpu/driver.h"
#include "transport/handover.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ADDRESS_KEY "tutti-memory-%d"

enum { LARGEST_PAGE = 64 * 1024 };

struct segment segment;
static size_t segment_bytes;

static int checked(long result, const char *action)
{
    if (result >= 0)
        return (int)result;
    int error = errno;
    /* The other rank has died, and the launcher must see that before it sees us go. */
    if (error == EPIPE || error == ECONNRESET || error == ECONNREFUSED)
        process_pause(SECOND);
    error_die("cannot set up %zu MB of shared memory (%s): %s", segment_bytes >> 20, action,
              process_shared_memory_error(error));
}

static const char *address_key(void)
{
    static char key[32];
    snprintf(key, sizeof key, ADDRESS_KEY, placement_host_of(job.rank));
    return key;
}

static void hand_out(int memory)
{
    struct handover_address address;
    int listener = checked(handover_listen(&address, segment.size), "listening");
    bootstrap_put(address_key(), address.text);
    bootstrap_barrier();
    for (int served = 1; served < segment.size; served++)
        checked(handover_send(handover_accept(listener), memory), "handing it out");
    close(listener);
}

static int fetch(void)
{
    struct handover_address address = {0};
    bootstrap_barrier();
    bootstrap_get(placement_job_rank_of(0), address_key(), address.text, sizeof address.text);
    return checked(handover_receive(handover_connect(&address)),
                   "fetching it from the first rank on this machine");
}

static int get_memory(size_t bytes)
{
    if (!job.has_roll && segment.rank > 0)
        return fetch();
    int memory = job.has_roll ? checked(bootstrap_take_memory(), "fetching it from mpiexec")
                              : checked(memfd_create("tutti", MFD_CLOEXEC), "memfd_create");
    checked(process_size_shared_memory(memory, (int64_t)bytes), "setting its size");
    if (!job.has_roll && job.size > 1)
        hand_out(memory);
    return memory;
}

/* Collectives choose their algorithms by this count, so all ranks take the first. */
static int agree_on_cores(int stated, int64_t found)
{
    atomic_compare_exchange_strong(&segment.header->cores, &(int){0}, stated ? stated : (int)found);
    return segment.header->cores;
}

/* Ranks are bound apart, so only the union of their masks shows the cores that the job has. The
 * wait for all ranks orders these accesses. */
static int count_cores_together(void)
{
    struct segment_header *header = segment.header;
    uint64_t mine[ARRAY_LENGTH(header->usable_cpus)];
    if (sched_getaffinity(0, sizeof mine, (cpu_set_t *)mine) < 0) /* more CPUs than the mask has */
        memset(mine, 0xff, sizeof mine);
    for (size_t word = 0; word < ARRAY_LENGTH(mine); word++)
        header->usable_cpus[word] |= mine[word];
    if (segment.rank == 0) {
        header->stated_cores = settings.cores;
        header->quota_cores = linux_quota_cores();
    }
    if (job.has_roll)
        bootstrap_call_roll(ROLL_INIT, job.rank);
    else
        bootstrap_barrier();

    int cores = 0;
    for (size_t word = 0; word < ARRAY_LENGTH(mine); word++)
        cores += __builtin_popcountll(header->usable_cpus[word]);
    return agree_on_cores(header->stated_cores, min64(cores, header->quota_cores));
}

static int count_cores_alone(void)
{
    int cores = agree_on_cores(settings.cores, min64(job.launcher_cpus, linux_quota_cores()));
    bootstrap_call_roll(ROLL_SESSION, job.rank);
    return cores;
}

void segment_attach(bool is_for_session)
{
    segment.rank = placement_local_rank_of(job.rank);
    segment.size = placement_local_count();
    if (segment.size > SEGMENT_RANK_LIMIT)
        error_die("%d ranks on one machine is over the limit of %d", segment.size,
                  SEGMENT_RANK_LIMIT);
    segment.pool_chunks = POOL_SHARED_CHUNKS + segment.size + 2;
    segment.home_bytes = sizeof(struct home) + (size_t)segment.pool_chunks * CHUNK_BYTES;
    size_t mailboxes = round_up(sizeof(struct segment_header), CACHE_PAIR);
    size_t batons = round_up(mailboxes + segment.size * sizeof(struct mailbox), LARGEST_PAGE);
    size_t homes = batons + (size_t)segment.size * BATONS_PER_RANK * BATON_BYTES;
    size_t bytes = segment_bytes = homes + segment.size * segment.home_bytes;

    int memory = get_memory(bytes);
    char *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    checked(base == MAP_FAILED ? -1 : 0, "mapping it");
    close(memory);
    /* Writing a core file would fill in every untouched page. */
    madvise(base, bytes, MADV_DONTDUMP);

    segment.header = (struct segment_header *)base;
    segment.mailboxes = (struct mailbox *)(base + mailboxes);
    segment.batons = base + batons;
    segment.homes = base + homes;
    uint64_t job_id;
    linux_random(&job_id, sizeof job_id);
    atomic_compare_exchange_strong(&segment.header->job_id, &(uint64_t){0}, job_id | 1);
    if (!segment.header->gpus)
        atomic_compare_exchange_strong(&segment.header->gpus, &(int){0},
                                       driver_is_present() ? 1 : -1);
    segment.has_gpus = segment.header->gpus > 0;
    segment.mailboxes[segment.rank].pid = getpid();
    segment.mailboxes[segment.rank].pid_namespace = linux_pid_namespace();
    segment.senders = memory_array(segment.size + 1, sizeof *segment.senders);
    for (int rank = 0; rank < segment.size; rank++)
        segment.senders[rank] =
            (struct sender){segment_home(rank)->pool, placement_job_rank_of(rank)};
    segment.cores = job.size == 1                    ? 1
                    : is_for_session && job.has_roll ? count_cores_alone()
                                                     : count_cores_together();
}

pid_t segment_pid_of(int rank)
{
    uint64_t ours = segment.mailboxes[segment.rank].pid_namespace;
    return ours && segment.mailboxes[rank].pid_namespace == ours ? segment.mailboxes[rank].pid : 0;
}
