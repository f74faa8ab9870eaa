/* The transport between jobs as a whole: listening, polling and finishing.
 *
 * A process sends on streams that it has opened (stream.h), and receives on those that it has
 * accepted (inflow.h), so two that call each other at once need not agree on anything. */
#ifndef TRANSPORT_SWITCHBOARD_H
#define TRANSPORT_SWITCHBOARD_H

#include "transport/stranger.h"

/* What the polling loop calls when a descriptor is ready. */
struct line {
    int descriptor;
    void (*serve)(struct line *line, uint32_t events);
};

/* What comes first on a stream, to show that its sender holds the receiver's card. */
struct hello {
    _Alignas(PACKET_ALIGNMENT) struct secret secret;
    struct card sender;
};

/* The only bytes that travel against a stream. */
enum { SIGNAL_CONGESTED = 'C', SIGNAL_RELIEVED = 'R', SIGNAL_FAREWELL = 'F' };

extern bool switchboard_is_open;
extern struct card own_card;

/* Fills in `own_card`, whose holders can then send to this process. Returns false with errno set.
 */
bool switchboard_listen(bool serves_network);

/* Says which epoll events a line wants, at first or instead of its earlier ones. */
void switchboard_connect(struct line *line, uint32_t events);
void switchboard_hang_up(struct line *line);

/* Until it is hung up, each change in the descriptor ends a sleep and counts as progress. */
void switchboard_watch(int descriptor);

/* Serves the lines that are ready. Returns whether a watched descriptor has changed. */
bool switchboard_poll(void);

void switchboard_close(void);

#endif
