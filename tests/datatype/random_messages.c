/* Messages between random layouts with equal signatures, some of them short of the receive.
 * ranks: alone 2
 * label: property
 */
#include "model.h"

enum { TYPES = 400, LARGE = 100000 };

/* Every rank draws the same data. Returns the length of the message, or 0 if there can be none. */
static int64_t exchange(struct test_random *random, const struct model *sent, int send_count,
                        const struct model *received)
{
    int64_t bytes = send_count * sent->size, elements = (int64_t)send_count * sent->length;
    int receive_count = (int)(bytes / received->size) + test_random_between(random, 0, 1);
    receive_count += receive_count * received->size < bytes;
    if (receive_count > model_count_for(received, 4 * bytes) ||
        model_overlaps(received, receive_count))
        return 0;
    struct buffer from = buffer_random(random, sent, send_count);
    struct buffer to = buffer_random(random, received, receive_count);
    char *packed = model_pack(sent, from.base, bytes);
    struct buffer expected = buffer_after(to, received, packed, bytes);

    int peer = test_size() - 1 - test_rank(), count;
    MPI_Status status;
    MPI_Request request;
    if (test_random_below(random, 2)) {
        MPI_Sendrecv(from.base, send_count, sent->handle, peer, 0, to.base, receive_count,
                     received->handle, peer, 0, MPI_COMM_WORLD, &status);
    } else { /* the message comes first, and its type has been freed */
        MPI_Datatype brief;
        MPI_Type_dup(sent->handle, &brief);
        MPI_Isend(from.base, send_count, brief, peer, 0, MPI_COMM_WORLD, &request);
        MPI_Type_free(&brief);
        MPI_Probe(peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(to.base, receive_count, received->handle, peer, 0, MPI_COMM_WORLD, &status);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    buffer_check_and_free(to, expected);
    MPI_Get_elements(&status, received->handle, &count);
    CHECK_EQ(count, elements);
    MPI_Get_count(&status, received->handle, &count);
    CHECK_EQ(count, bytes % received->size ? MPI_UNDEFINED : bytes / received->size);
    free(from.memory);
    free(packed);
    return bytes;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int large = 0;
    for (int i = 0; i < TYPES; i++) {
        struct test_random random = test_random_stream(i);
        struct model nested = model_random(&random);
        if (nested.size) {
            int items = test_random_between(&random, 1, 3);
            struct model flat = model_scattered(&random, &nested, items);
            int bytes = i % 3 ? test_random_log_uniform(&random, LARGE)
                              : test_random_between(&random, LARGE, 4 * LARGE);
            int count = model_count_for(&nested, bytes);
            exchange(&random, &nested, count, &flat);
            large += exchange(&random, &flat, (count + items - 1) / items, &nested) > LARGE;
            exchange(&random, &nested, count, &nested);
            model_free(&flat);
        }
        model_free(&nested);
    }
    CHECK(large > TYPES / 10);
    MPI_Finalize();
}
