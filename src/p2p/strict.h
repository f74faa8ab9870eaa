/* The checks of TUTTI_CHECK=strict that follow buffers and objects. */
#ifndef P2P_STRICT_H
#define P2P_STRICT_H

#include "check/mode.h"
#include "check/text.h"
#include "datatype/span.h"
#include "p2p/request.h"

COLD void strict_add_loan(struct request *request, const struct span *data, bool is_receive);
COLD int strict_judge_receive(const struct span *data);

/* Follows the buffer of a request that the program will hold. A send fails if its buffer changes
 * before the program has seen it complete. */
static ALWAYS_INLINE void strict_lend(struct request *request, int rank, const struct span *data,
                                      bool is_receive)
{
    if (check_is_strict() && rank != MPI_PROC_NULL)
        strict_add_loan(request, SPAN_SPILL(*data), is_receive);
}

/* Refuses a receive into memory that an unfinished one has. */
static ALWAYS_INLINE int strict_check_receive(int rank, const struct span *data)
{
    return check_is_strict() && rank != MPI_PROC_NULL ? strict_judge_receive(SPAN_SPILL(*data))
                                                      : MPI_SUCCESS;
}

/* Once all ranks are in MPI_Finalize, ends the job if this one has left anything behind. */
void strict_finish(void);
void strict_describe_leftovers(struct text *rows);

#endif
