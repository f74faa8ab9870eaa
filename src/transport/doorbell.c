/* A doorbell is an abstract Unix datagram socket, which unlike an eventfd can be rung by name. */
#include "transport/doorbell.h"
#include "base/error.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static int bell;
static atomic_int added = -1;

void doorbell_open(struct mailbox *own)
{
    /* Binding to no name has the kernel pick an unused abstract one, of five hex digits. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bell < 0 || bind(bell, (struct sockaddr *)&address, sizeof address.sun_family) ||
        getsockname(bell, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
        error_die("cannot make a Unix socket: %s", strerror(errno));
    memcpy(own->doorbell, address.sun_path + 1, sizeof own->doorbell);
}

void doorbell_ring(const struct mailbox *mailbox)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, mailbox->doorbell, sizeof mailbox->doorbell);
    sendto(bell, "", 1, 0, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + 1 + sizeof mailbox->doorbell);
}

void doorbell_add(int descriptor)
{
    added = descriptor;
}

void doorbell_await(int other, int64_t nanoseconds)
{
    struct pollfd watched[] = {{.fd = bell, .events = POLLIN},
                               {.fd = other, .events = POLLIN},
                               {.fd = added, .events = POLLIN}};
    struct timespec timeout = {nanoseconds / SECOND, nanoseconds % SECOND};
    if (ppoll(watched, ARRAY_LENGTH(watched), &timeout, NULL) > 0 && watched[0].revents)
        recv(bell, &(char){0}, 1, 0);
}
