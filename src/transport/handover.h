/* Passing a descriptor between two processes of one user, over an abstract Unix socket.
 *
 * Each function returns -1 and sets errno if it fails. */
#ifndef TRANSPORT_HANDOVER_H
#define TRANSPORT_HANDOVER_H

struct handover_address {
    char text[48];
};

/* Returns a socket that listens at a new address. */
int handover_listen(struct handover_address *address, int backlog);

/* The same at a given address. */
int handover_listen_at(const struct handover_address *address, int backlog);

/* Each returns a connection whose other end is the same user's. */
int handover_accept(int listener);
int handover_connect(const struct handover_address *address);

/* For a caller that has its own proof of who answers. */
int handover_connect_to_anyone(const struct handover_address *address);

/* Each closes the connection, and passes on the failure if that is -1. Sending does not wait for
 * the other end. */
int handover_send(int connection, int descriptor);
int handover_receive(int connection);

#endif
