/* A million unexpected 8-byte messages cost about 100 bytes each, and keep their order.
 *
 * ranks: 2
 */
#include "message.h"

enum { MESSAGES = 1000000, MOST_BYTES_EACH = 110 };

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    long long before = test_heap_bytes();
    for (int64_t number = 0; rank == 1 && number < MESSAGES; number++)
        MPI_Send(&number, 1, MPI_INT64_T, 0, (int)(number % 3), WORLD);
    MPI_Barrier(WORLD);
    long long each = (test_heap_bytes() - before) / MESSAGES;
    CHECK_MSG(each <= MOST_BYTES_EACH, "a message costs %lld bytes", each);
    for (int64_t number = 0, found; rank == 0 && number < MESSAGES; number++) {
        MPI_Recv(&found, 1, MPI_INT64_T, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(found, number);
    }
    return p2p_finalize();
}
