/* The event loop: calls a function when a descriptor is ready. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The first member of whatever owns the descriptor, so that `ready` can cast back to it. */
struct watch {
    int fd; /* -1 once closed */
    void (*ready)(struct watch *watch);
};

void events_init(void);
/* Makes the descriptor nonblocking, and watches it for input. */
void events_add(struct watch *watch);
void events_want_room(struct watch *watch, bool wanted);
/* Whether nobody reads the other end any more. */
bool events_has_hung_up(const struct watch *watch);
void events_close(struct watch *watch);
/* Serves what is ready, waiting no later than the deadline (of clock_ms, or NEVER). */
void events_serve(int64_t deadline);
