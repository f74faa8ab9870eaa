/* Messages in GPU buffers.
 *
 * The frames of a message are filled from pinned memory, or emptied into it, and the copy engine
 * moves many frames' worth at a time. But within a host, a receiver whose buffer is on a GPU says
 * so in its CTS. A sender on a GPU then packs the message into IPC buffers, a piece at a time, and
 * sends the handle of each. The receiver unpacks the piece, and answers with another CTS. Either
 * side may go over to frames at any piece.
 *
 * Between hosts, a long contiguous message is a bulk transfer if the adapter reaches GPUs. */
#ifndef P2P_DEVICE_H
#define P2P_DEVICE_H

#include "datatype/span.h"
#include "gpu/ipc.h"
#include "transport/transport.h"

/* What a CTS says of the receiver's buffer. */
struct ipc_wish {
    bool is_made;        /* after a piece, it also says that the piece was taken */
    bool prefers_frames; /* from a sender on the same GPU */
    uint32_t uuid_hash;  /* of the receiver's GPU */
};

/* These two are for data of a device type, and may put a type of their own in its place. */

/* For a new send. It may lower `fragment_bytes`. Returns whether the data is on one GPU. */
bool device_prepare_send(struct span *data, bool is_local, int64_t *fragment_bytes);

/* For a receive that knows its message's length. */
struct ipc_wish device_prepare_receive(struct span *data, int64_t length, bool is_local);

/* For a bulk transfer of any prepared data, from `offset` to `end`. It waits for the default
 * stream. The memory is empty if an adapter cannot reach it. */
struct bulk_memory device_bulk_memory(const struct span *data, int64_t offset, int64_t end);

/* The others are for such prepared data that is on one GPU. */

bool device_grants(const struct span *data, const struct ipc_wish *wish);

/* Packs the next piece, at `offset`, unless it has been. Returns false if there is no room. */
bool device_pack_piece(const struct span *data, int64_t offset, bool may_grow);

/* Puts that piece on offer. */
struct ipc_handle device_offer_piece(const struct span *data);

/* Ends the offer, if there is one, and returns its length. */
int64_t device_end_offer(const struct span *data);

/* Unpacks a piece, as far as the buffer goes. Returns false if this GPU cannot reach it. */
bool device_take_piece(const struct span *data, int64_t offset, const struct ipc_handle *handle);

#endif
