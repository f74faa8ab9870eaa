/* Creating the shared memory and handing it round. It is a memfd, which has no name and no size
 * limit but memory, and vanishes with its last user. Rank 0 passes it over an abstract Unix socket.
 */
#include "transport/segment.h"
#include "base/error.h"
#include "base/integers.h"
#include "base/settings.h"
#include "bootstrap/bootstrap.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define ADDRESS_KEY "tutti-memory"

enum { LARGEST_PAGE = 64 * 1024 };

struct segment segment;

static int checked(long result, const char *action)
{
    if (result < 0)
        error_die("cannot set up shared memory: %s: %s", action, strerror(errno));
    return (int)result;
}

static bool is_same_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    checked(getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size), "getsockopt");
    return peer.uid == geteuid();
}

/* A one-byte message with room for one descriptor. */
struct parcel {
    struct msghdr message;
    struct iovec vector;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *parcel_init(struct parcel *parcel)
{
    *parcel = (struct parcel){.vector = {&parcel->byte, 1}};
    parcel->message = (struct msghdr){.msg_iov = &parcel->vector,
                                      .msg_iovlen = 1,
                                      .msg_control = parcel->control,
                                      .msg_controllen = sizeof parcel->control};
    return CMSG_FIRSTHDR(&parcel->message);
}

static void hand_out(int memory)
{
    /* Binding to no name has the kernel pick an unused abstract one, of five hex digits. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
    checked(bind(listener, (struct sockaddr *)&address, sizeof address.sun_family), "bind");
    checked(listen(listener, segment.size), "listen");
    checked(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}),
            "getsockname");
    bootstrap_put(ADDRESS_KEY, address.sun_path + 1);
    bootstrap_barrier();

    for (int served = 1; served < segment.size;) {
        int connection =
            checked(TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC)), "accept");
        if (is_same_user(connection)) {
            struct parcel parcel;
            struct cmsghdr *rights = parcel_init(&parcel);
            rights->cmsg_level = SOL_SOCKET;
            rights->cmsg_type = SCM_RIGHTS;
            rights->cmsg_len = CMSG_LEN(sizeof memory);
            memcpy(CMSG_DATA(rights), &memory, sizeof memory);
            checked(TEMP_FAILURE_RETRY(sendmsg(connection, &parcel.message, MSG_NOSIGNAL)),
                    "sendmsg");
            served++;
        }
        close(connection);
    }
    close(listener);
}

static int fetch(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    bootstrap_barrier();
    bootstrap_get(ADDRESS_KEY, address.sun_path + 1, sizeof address.sun_path - 1);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    int connection = checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
    checked(TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, size)),
            "connecting to rank 0, which must be on this machine");
    if (!is_same_user(connection))
        error_die("cannot set up shared memory: rank 0 runs as another user");

    struct parcel parcel;
    struct cmsghdr *rights = parcel_init(&parcel);
    checked(TEMP_FAILURE_RETRY(recvmsg(connection, &parcel.message, MSG_CMSG_CLOEXEC)), "recvmsg");
    if (rights->cmsg_type != SCM_RIGHTS)
        error_die("cannot set up shared memory: rank 0 has gone, or no descriptor is free");
    close(connection);
    int memory;
    memcpy(&memory, CMSG_DATA(rights), sizeof memory);
    return memory;
}

/* Ranks are bound apart, so only the union of their masks shows the cores that the job has. The
 * barrier orders these accesses. */
static int count_cores(void)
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
    bootstrap_barrier();

    int cores = 0;
    for (size_t word = 0; word < ARRAY_LENGTH(mine); word++)
        cores += __builtin_popcountll(header->usable_cpus[word]);
    return header->stated_cores ? header->stated_cores : (int)min64(cores, header->quota_cores);
}

void segment_attach(void)
{
    if (job.size > SEGMENT_RANK_LIMIT)
        error_die("%d ranks on one machine is over the limit of %d", job.size, SEGMENT_RANK_LIMIT);
    segment.rank = job.rank;
    segment.size = job.size;
    segment.pool_chunks = POOL_SHARED_CHUNKS + segment.size + 2;
    segment.home_bytes = sizeof(struct home) + (size_t)segment.pool_chunks * CHUNK_BYTES;
    size_t mailboxes = round_up(sizeof(struct segment_header), CACHE_PAIR);
    size_t homes = round_up(mailboxes + segment.size * sizeof(struct mailbox), LARGEST_PAGE);
    size_t bytes = homes + segment.size * segment.home_bytes;

    int memory;
    if (segment.rank == 0) {
        memory = checked(memfd_create("tutti", MFD_CLOEXEC), "memfd_create");
        checked(ftruncate(memory, (off_t)bytes), "ftruncate");
        if (segment.size > 1)
            hand_out(memory);
    } else {
        memory = fetch();
    }
    char *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    checked(base == MAP_FAILED ? -1 : 0, "mmap");
    close(memory);
    /* Writing a core file would fill in every untouched page. */
    madvise(base, bytes, MADV_DONTDUMP);

    segment.header = (struct segment_header *)base;
    segment.mailboxes = (struct mailbox *)(base + mailboxes);
    segment.homes = base + homes;
    segment.mailboxes[segment.rank].pid = getpid();
    segment.cores = segment.size > 1 ? count_cores() : 1;
}
