/* MPI_Sendrecv and its replacing, nonblocking and large-count forms.
 *
 * ranks: 1 2 5
 */
#include "message.h"

enum { REPLACE = 1, NONBLOCKING = 2, LARGE_COUNTS = 4, FORMS = 8 };

/* The replacing forms send from `in`. */
static MPI_Status exchange(int form, const void *out, void *in, int count, MPI_Datatype type,
                           int dest, int source)
{
    MPI_Status status = status_garbage();
    MPI_Request request;
#define TWO_BUFFERS out, count, type, dest, rank, in, count, type, source, MPI_ANY_TAG, WORLD
#define ONE_BUFFER in, count, type, dest, rank, source, MPI_ANY_TAG, WORLD
    switch (form) {
    case 0:
        MPI_Sendrecv(TWO_BUFFERS, &status);
        return status;
    case LARGE_COUNTS:
        MPI_Sendrecv_c(TWO_BUFFERS, &status);
        return status;
    case REPLACE:
        MPI_Sendrecv_replace(ONE_BUFFER, &status);
        return status;
    case REPLACE | LARGE_COUNTS:
        MPI_Sendrecv_replace_c(ONE_BUFFER, &status);
        return status;
    case NONBLOCKING:
        MPI_Isendrecv(TWO_BUFFERS, &request);
        break;
    case NONBLOCKING | LARGE_COUNTS:
        MPI_Isendrecv_c(TWO_BUFFERS, &request);
        break;
    case NONBLOCKING | REPLACE:
        MPI_Isendrecv_replace(ONE_BUFFER, &request);
        break;
    default:
        MPI_Isendrecv_replace_c(ONE_BUFFER, &request);
    }
    MPI_Wait(&request, &status);
    return status;
}

static void shift(int form, int bytes, int dest, int source)
{
    unsigned char *out = message_create(bytes, rank), *in = message_create(bytes, rank);
    MPI_Status status = exchange(form, out, in, bytes, MPI_BYTE, dest, source);
    if (source == MPI_PROC_NULL)
        CHECK_PROC_NULL_STATUS(status);
    else
        CHECK_STATUS(status, left, left, bytes);
    CHECK_MESSAGE(in, bytes, source == MPI_PROC_NULL ? rank : left);
    CHECK_MESSAGE(out, bytes, rank);
    free(out);
    free(in);
}

static void shift_every_other_int(int form, int count)
{
    MPI_Datatype type;
    MPI_Type_vector(count, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    int *out = test_alloc(count, 2 * sizeof(int)), *in = test_alloc(count, 2 * sizeof(int));
    for (int i = 0; i < 2 * count; i++)
        in[i] = out[i] = i * size + rank;
    exchange(form, out, in, 1, type, right, left);
    for (int i = 0; i < 2 * count; i++)
        CHECK_EQ(in[i], i * size + (i % 2 ? rank : left));
    MPI_Type_free(&type);
    free(out);
    free(in);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    for (int form = 0; form < FORMS; form++) {
        for (int i = 0; i < LENGTH(TYPICAL_SIZES); i++) {
            int bytes = TYPICAL_SIZES[i];
            shift(form, bytes, right, MPI_ANY_SOURCE);
            shift(form, bytes, right ? right : MPI_PROC_NULL, rank ? left : MPI_PROC_NULL);
            shift_every_other_int(form, bytes / 16);
        }
    }
    return p2p_finalize();
}
