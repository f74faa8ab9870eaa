/* A shared pointer's count that rank 0 keeps, and that the others ask it for by message. */
#ifndef IO_SHARED_SERVER_H
#define IO_SHARED_SERVER_H

#include "object/comm.h"

struct count_server;

/* For every rank of `comm`, whose point-to-point messages must have no other use. */
struct count_server *count_server_start(struct comm *comm, int64_t highest);

/* Once no rank will ask any more. It may wait. */
void count_server_stop(struct count_server *server);

/* Has rank 0 answer the questions that have come. */
void count_server_catch_up(const struct count_server *server);

/* Returns the count, and adds `more` to it unless that would pass the highest. It may wait, and
 * returns -1 once a rank of the file has died. */
int64_t count_server_take(struct count_server *server, int64_t more);

#endif
