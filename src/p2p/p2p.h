/* Blocking messages of bytes for the library's own use. `context` is one of the CONTEXT_ offsets. */
#ifndef P2P_P2P_H
#define P2P_P2P_H

#include "object/comm.h"

int p2p_send_bytes(const void *data, int64_t bytes, int dest, int tag, struct comm *comm,
                   int context);
int p2p_receive_bytes(void *data, int64_t bytes, int source, int tag, struct comm *comm,
                      int context);

#endif
