/* Puts and gets that are too long for a cache, at odd places and lengths.
 * ranks: 2 */
#include "test.h"

enum { BYTES = (40 << 20) + 77, MARGIN = 128 };

static void fill(unsigned char *data, int seed)
{
    for (int i = 0; i < BYTES; i++)
        data[i] = (unsigned char)(1 + (i + seed) % 251);
}

/* All but the bytes from `start` on are 0. */
static void check_placed(const unsigned char *data, int start, const unsigned char *expected)
{
    CHECK(memcmp(data + start, expected, BYTES) == 0);
    for (int i = 0; i < MARGIN; i++)
        CHECK_EQ(data[i < start ? i : BYTES + i], 0);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int rank = test_rank();
    unsigned char *part, *own = test_alloc(BYTES, 1), *other = test_alloc(BYTES, 1);
    unsigned char *fetched = test_alloc(BYTES + MARGIN, 1);
    MPI_Win win;
    MPI_Win_allocate(BYTES + MARGIN, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &part, &win);
    memset(part, 0, BYTES + MARGIN);
    fill(own, rank);
    fill(other, !rank);

    MPI_Win_fence(0, win);
    MPI_Put(own, BYTES, MPI_BYTE, !rank, 13, BYTES, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    check_placed(part, 13, other);
    MPI_Get(fetched + 71, BYTES, MPI_BYTE, !rank, 13, BYTES, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    check_placed(fetched, 71, own);

    MPI_Put(part + 13, BYTES, MPI_BYTE, rank, 100, BYTES, MPI_BYTE, win); /* onto itself */
    MPI_Win_fence(0, win);
    CHECK(memcmp(part + 100, other, BYTES) == 0);

    MPI_Win_free(&win);
    free(own);
    free(other);
    free(fetched);
    return MPI_Finalize();
}
