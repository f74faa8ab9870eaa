/* The two ends of the tagged message that carries a zero-copy payload. */
#include "transport/ofi/zero_copy.h"
#include "base/memory.h"
#include "transport/ofi/outgoing.h"
#include "transport/ofi/peer_error.h"
#include "transport/ofi/provider_thread.h"
#include <string.h>

struct departing {
    struct packet packet; /* with no room, so that it keeps its place among the real ones */
    bulk_handler *handler;
    void *argument;
};

atomic_int zero_copies_under_way;

static const struct region unregistered;
static struct link sent = LIST_INITIALIZER(sent);
static atomic_int sent_count; /* to be read without the lock */

/* An outsider can no more guess this than the secret. */
static uint64_t tag_after(const struct packet_header *header)
{
    return (job_secret.words[0] + ((uint64_t)header->sender << 32 | header->sequence)) &
           provider_traits.tag_mask;
}

static void finish_sending(struct transfer *transfer, const char *failure)
{
    if (failure) {
        peer_error_note(((struct packet *)transfer)->remote->rank, failure);
        return;
    }
    list_append(&sent, &transfer->link);
    sent_count++;
    zero_copies_under_way--;
}

void zero_copy_publish(struct channel *channel, const void *body, size_t body_bytes, unsigned kind,
                       struct bulk_memory payload, bulk_handler *handler, void *argument)
{
    struct departing *departing = memory_allocate(sizeof *departing);
    provider_lock();
    struct packet *before =
        outgoing_end_packet(channel->state, memcpy(record_draft_body(), body, body_bytes), kind);
    before->header.zero_copy_bytes = payload.bytes;
    *departing = (struct departing){.packet.transfer = {.kind = TRANSFER_TAGGED_SEND,
                                                        .data = payload.data,
                                                        .bytes = payload.bytes,
                                                        .region = &unregistered,
                                                        .tag = tag_after(&before->header),
                                                        .finish = finish_sending},
                                    .packet.remote = channel->state,
                                    .handler = handler,
                                    .argument = argument};
    zero_copies_under_way++;
    outgoing_post_in_order(&departing->packet);
    provider_unlock();
}

bool zero_copies_deliver(void)
{
    bool has_any = sent_count;
    for (; sent_count; sent_count--) {
        provider_lock();
        struct departing *departing = (struct departing *)packet_of(sent.next);
        list_remove(sent.next);
        provider_unlock();
        departing->handler(departing->argument, departing->packet.transfer.bytes);
        free(departing);
    }
    return has_any;
}

static void finish_landing(struct transfer *transfer, const char *failure)
{
    struct landing *landing = (struct landing *)transfer;
    if (peer_error_note_unless_whole(landing->peer, failure, transfer->bytes == landing->bytes))
        return;
    landing->has_landed = true;
    zero_copies_under_way--;
}

void zero_copy_land(struct packet *packet, char *place_or_null)
{
    int64_t bytes = packet->header.zero_copy_bytes;
    struct landing *landing = memory_allocate(sizeof *landing + (place_or_null ? 0 : bytes));
    *landing = (struct landing){.transfer = {.kind = TRANSFER_TAGGED_RECEIVE,
                                             .data = place_or_null ? place_or_null : landing->spare,
                                             .bytes = bytes,
                                             .region = &unregistered,
                                             .tag = tag_after(&packet->header),
                                             .finish = finish_landing},
                                .bytes = bytes,
                                .peer = (int)packet->header.sender};
    packet->landing = landing;
    zero_copies_under_way++;
    outgoing_post(&landing->transfer);
    provider_thread_call(PACE_WATCHFUL);
}
