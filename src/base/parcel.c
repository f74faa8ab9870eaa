/* Passing a descriptor to another process. */
#include "base/parcel.h"
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

struct parcel {
    struct msghdr message;
    struct iovec vector;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *parcel_init(struct parcel *parcel, void *data, size_t bytes)
{
    *parcel = (struct parcel){.vector = {data, bytes}};
    parcel->message = (struct msghdr){.msg_iov = &parcel->vector,
                                      .msg_iovlen = 1,
                                      .msg_control = parcel->control,
                                      .msg_controllen = sizeof parcel->control};
    return (struct cmsghdr *)parcel->control;
}

static ssize_t send_parcel(int socket, const struct parcel *parcel)
{
    return TEMP_FAILURE_RETRY(sendmsg(socket, &parcel->message, MSG_NOSIGNAL));
}

ssize_t parcel_send(int socket, const void *data, size_t bytes, int descriptor)
{
    struct parcel parcel;
    struct cmsghdr *rights = parcel_init(&parcel, (void *)data, bytes);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    ssize_t sent = send_parcel(socket, &parcel);
    /* All of a user's descriptors in transit count against the sender's limit on open ones. */
    struct rlimit limit;
    if (sent < 0 && errno == ETOOMANYREFS && !getrlimit(RLIMIT_NOFILE, &limit)) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
        sent = send_parcel(socket, &parcel);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    return sent;
}

ssize_t parcel_receive(int socket, void *data, size_t capacity, int *descriptor)
{
    struct parcel parcel;
    struct cmsghdr *rights = parcel_init(&parcel, data, capacity);
    ssize_t bytes = TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC));
    if (bytes > 0 && rights->cmsg_type == SCM_RIGHTS)
        memcpy(descriptor, CMSG_DATA(rights), sizeof *descriptor);
    return bytes;
}
