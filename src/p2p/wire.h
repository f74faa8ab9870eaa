/* What the protocol does only for frames that cross between hosts. */
#ifndef P2P_WIRE_H
#define P2P_WIRE_H

#include "p2p/endpoint.h"
#include "p2p/note.h"

/* Ends the job unless the frame's lengths agree with its payload and with the frames before it. */
void wire_check(const struct frame *frame, int64_t payload_bytes);
void wire_check_note(const struct note *note); /* once it is whole */

/* A rank cannot read the memory map of a peer on another host. So before a call site first goes
 * there, the peer is told of the file that it lies in. */
void wire_introduce_site(struct endpoint *endpoint, uintptr_t site);
void wire_handle_file(const struct frame *frame);

static inline void wire_introduce(struct endpoint *endpoint, const struct envelope *envelope)
{
    if (CHECKING && UNLIKELY(endpoint->is_remote))
        wire_introduce_site(endpoint, envelope_site(envelope));
}

#endif
