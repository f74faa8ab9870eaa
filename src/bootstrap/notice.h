/* Notices: what mpiexec tells the ranks of a job that outlives its ranks, unasked.
 *
 * Each is an int32_t on a socket of its own: a rank that has died, or NOTICE_BARRIER_OVER. The
 * socket ends when its own rank counts as dead. */
#ifndef BOOTSTRAP_NOTICE_H
#define BOOTSTRAP_NOTICE_H

enum { NOTICE_BARRIER_OVER = -1 };

#endif
