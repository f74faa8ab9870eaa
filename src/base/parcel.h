/* Bytes on a Unix socket, with a descriptor beside them. Both calls return what sendmsg and recvmsg
 * do, and go on after a signal. */
#ifndef BASE_PARCEL_H
#define BASE_PARCEL_H

#include <sys/types.h>

ssize_t parcel_send(int socket, const void *data, size_t bytes, int descriptor);

/* Leaves `*descriptor` alone if none came. The kernel drops one that this process has no room for.
 */
ssize_t parcel_receive(int socket, void *data, size_t capacity, int *descriptor);

#endif
