/* Buffered sends, and the buffers that a program attaches for them. */
#ifndef P2P_BUFFERED_H
#define P2P_BUFFERED_H

#include <stdint.h>

struct request;
struct send_buffer;

/* Serves the communicators that have no buffer of their own or of their session's. */
extern struct send_buffer *buffered_process_buffer;

/* `place` is that variable, or a communicator's or a session's `buffer`. */
int buffered_attach(struct send_buffer **place, void *memory, int64_t size);
int buffered_detach(struct send_buffer **place, void *memory_out, int64_t *size);

/* Waits for the messages that are in the buffer now, unless there is a `request`. */
int buffered_flush(struct send_buffer **place, struct request **request);

/* Detaches the buffer, if there is one. */
int buffered_release(struct send_buffer **place);

#endif
