/* Judging a message against its receive. */
#include "check/mismatch.h"
#include "base/error.h"
#include <inttypes.h>

int mismatch_judge(const struct envelope *sent, const struct envelope *expected,
                   const struct datatype *receive_type)
{
    if (sent->collective != expected->collective)
        return error_new(MPI_ERR_NOT_SAME,
                         "rank %d is in another collective, or has another root or op",
                         sent->key.source);
    if (sent->bytes > expected->bytes)
        return error_new(MPI_ERR_TRUNCATE,
                         "message truncated: rank %d sent %" PRId64
                         " bytes, and the count allows %" PRId64,
                         sent->key.source, sent->bytes, expected->bytes);
    if (sent->collective && sent->bytes != expected->bytes)
        return error_new(MPI_ERR_COUNT,
                         "rank %d sent %" PRId64 " bytes, and the count calls for %" PRId64,
                         sent->key.source, sent->bytes, expected->bytes);
    uint32_t wanted =
        sent->collective ? expected->signature : signature_of(receive_type, sent->bytes);
    if (!sent->bytes || sent->signature == wanted || sent->signature == SIGNATURE_ANY ||
        wanted == SIGNATURE_ANY)
        return MPI_SUCCESS;
    return error_new(MPI_ERR_TYPE, "rank %d sent another datatype than the receiver's",
                     sent->key.source);
}
