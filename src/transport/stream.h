/* Sending to a process of another job: what lies behind its channel. Frames travel as the records
 * of packet.h. */
#ifndef TRANSPORT_STREAM_H
#define TRANSPORT_STREAM_H

#include "transport/channel.h"
#include "transport/stranger.h"

/* Connects at first contact. */
struct stream *stream_to(int peer);

/* The other jobs' halves of the calls in channel.h and pool.h. A frame that follows an allocation
 * always finds room. What is sent to a process that has gone is dropped. */
void stream_attach(struct channel *channel);
bool stream_has_room(struct stream *stream);
char *stream_allocate(int64_t bytes);
struct frame *stream_reserve(struct stream *stream);
void stream_publish(struct stream *stream);

/* Whether a stream has yet to connect; and whether closing one now could lose something. */
bool streams_are_connecting(void);
bool streams_have_unsent(void);

/* Called once for a job that has died or cannot be reached. */
extern void (*streams_on_loss)(const struct other_job *other);
void streams_judge_broken(void);

void streams_close(void);

#endif
