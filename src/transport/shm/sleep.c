/* The flag that announces a sleep, and the two ways of ending one. */
#include "transport/shm/sleep.h"
#include "base/error.h"
#include "transport/shm/segment.h"
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Made at first need, which may be to ring another rank's. */
static int own_bell(void)
{
    static int bell = -1;
    if (bell >= 0)
        return bell;
    /* Binding to no name has the kernel pick an unused abstract one, of five hex digits. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bell < 0 || bind(bell, (struct sockaddr *)&address, sizeof address.sun_family))
        error_die("cannot make a Unix socket: %s", strerror(errno));
    return bell;
}

void sleep_use_doorbell(bool is_used)
{
    struct sockaddr_un address = {0};
    if (is_used)
        getsockname(own_bell(), (struct sockaddr *)&address, &(socklen_t){sizeof address});
    memcpy(segment.own_mailbox->doorbell, address.sun_path + 1,
           sizeof segment.own_mailbox->doorbell);
}

void sleep_await(struct pollfd *watched, int count, int64_t nanoseconds)
{
    if (!segment.own_mailbox->doorbell[0]) {
        linux_futex_wait(&segment.own_mailbox->asleep, 1, nanoseconds);
        return;
    }
    watched[count] = (struct pollfd){.fd = own_bell(), .events = POLLIN};
    struct timespec timeout = {nanoseconds / SECOND, nanoseconds % SECOND};
    if (ppoll(watched, count + 1, &timeout, NULL) > 0 && watched[count].revents)
        recv(own_bell(), &(char){0}, 1, 0);
}

void mailbox_wake(struct mailbox *mailbox)
{
    /* The exchange orders our earlier stores before the sleeper's next look, and lets only one of
     * several wakers make the system call. */
    if (!atomic_exchange(&mailbox->asleep, 0))
        return;
    if (!mailbox->doorbell[0]) {
        linux_futex_wake(&mailbox->asleep);
        return;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + 1, mailbox->doorbell, sizeof mailbox->doorbell);
    sendto(own_bell(), "", 1, 0, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + 1 + sizeof mailbox->doorbell);
}
