/* Over TCP a blocking send copies only its first fragment. The rest arrives whole and in order,
 * whatever its receiver is doing, and the buffer is free once the call returns.
 *
 * ranks: 3@3
 * label: threaded
 */
#include "counter.h"
#include "message.h"
#include <unistd.h>

enum { FRAGMENT = 63 * KB, EAGER = 3 * FRAGMENT, BUFFERED_MESSAGES = 14 };

static const int SIZES[] = {64 * KB + 1, 2 * FRAGMENT, EAGER,        EAGER + 1,
                            256 * KB,    256 * KB + 1, 256 * KB + MB};

enum receiver { POSTED, LATE, PROBING, STRIDED, TOO_SHORT };

static void send_and_overwrite(int bytes, int tag, bool is_synchronous)
{
    unsigned char *out = message_create(bytes, tag);
    CHECK_OK((is_synchronous ? MPI_Ssend : MPI_Send)(out, bytes, MPI_BYTE, 0, tag, WORLD));
    message_fill(out, bytes, tag + 1);
    message_send(SMALL, 0, tag + 1);
    free(out);
}

static void receive_strided(unsigned char *in, int bytes, int source)
{
    MPI_Datatype spaced;
    MPI_Type_vector(bytes, 1, 2, MPI_BYTE, &spaced);
    MPI_Type_commit(&spaced);
    unsigned char *wide = malloc(2L * bytes);
    CHECK_OK(MPI_Recv(wide, 1, spaced, source, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE));
    for (long i = 0; i < bytes; i++)
        in[i] = wide[2 * i];
    free(wide);
    MPI_Type_free(&spaced);
}

static void receive(enum receiver way, int bytes, int source, int tag)
{
    int room = bytes - (way == TOO_SHORT);
    unsigned char *in = message_blank(room);
    if (way == LATE)
        stay_outside_mpi(15);
    if (way == PROBING)
        MPI_Probe(source, tag, WORLD, MPI_STATUS_IGNORE);
    if (way == STRIDED) {
        receive_strided(in, bytes, source);
    } else {
        int class;
        MPI_Error_class(MPI_Recv(in, room, MPI_BYTE, source, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE),
                        &class);
        CHECK_EQ(class, way == TOO_SHORT ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    }
    CHECK_MESSAGE(in, room, tag);
    RECEIVE_MESSAGE(SMALL, source, tag + 1);
    free(in);
}

/* The second sender's message is unexpected, and lands while the first one's does. */
static void from_two_senders(enum receiver way, int bytes, bool is_synchronous)
{
    if (rank)
        send_and_overwrite(bytes, 2 * rank, is_synchronous);
    for (int source = 1; rank == 0 && source < size; source++)
        receive(way, bytes, source, 2 * source);
    MPI_Barrier(WORLD);
}

static void copies_one_fragment(void)
{
    struct counter staged = counter_start("bytes_staged");
    if (rank == 1)
        message_send(EAGER, 0, 0);
    else if (rank == 0)
        RECEIVE_MESSAGE(EAGER, 1, 0);
    CHECK_EQ(counter_finish(staged), rank == 1 ? FRAGMENT : 0);
}

/* The receiver stays outside MPI until the sender has removed a file. */
static void needs_no_receiver(void)
{
    char path[] = P_tmpdir "/tutti-zero-copy-XXXXXX";
    if (rank == 0)
        CHECK_EQ(close(mkstemp(path)), 0);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
    for (int tag = 0; rank == 2 && tag < BUFFERED_MESSAGES; tag++)
        message_send(EAGER, 0, tag);
    if (rank == 2)
        CHECK_EQ(unlink(path), 0);
    while (rank == 0 && access(path, F_OK) == 0)
        stay_outside_mpi(1);
    for (int tag = 0; rank == 0 && tag < BUFFERED_MESSAGES; tag++)
        RECEIVE_MESSAGE(EAGER, 2, tag);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    copies_one_fragment(); /* as the first contact */
    needs_no_receiver();   /* while the sockets' buffers are still small */
    for (enum receiver way = POSTED; way <= TOO_SHORT; way++)
        for (size_t i = 0; i < 2 * sizeof SIZES / sizeof *SIZES; i++)
            from_two_senders(way, SIZES[i / 2], i % 2);
    return p2p_finalize();
}
