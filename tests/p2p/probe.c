/* Probes and matched probes.
 *
 * ranks: 1 2 3
 */
#include "message.h"

static void probe_leaves_the_message(int bytes)
{
    struct transfer first = transfer_send(bytes, right, 1), second = transfer_send(3, right, 2);
    MPI_Status status = status_garbage();
    MPI_Probe(left, 2, WORLD, &status);
    CHECK_STATUS(status, left, 2, 3);
    for (int wild = 0; wild < 4; wild++) {
        int source = wild & 1 ? MPI_ANY_SOURCE : left, tag = wild & 2 ? MPI_ANY_TAG : 1, found = 0;
        status = status_garbage();
        MPI_Probe(source, tag, WORLD, &status);
        CHECK_STATUS(status, left, 1, bytes);
        status = status_garbage();
        MPI_Iprobe(source, tag, WORLD, &found, &status);
        CHECK(found);
        CHECK_STATUS(status, left, 1, bytes);
    }
    int found = 1;
    MPI_Iprobe(left, 3, WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    RECEIVE_MESSAGE(bytes, left, 1);
    RECEIVE_MESSAGE(3, left, 2);
    FINISH(first);
    FINISH(second);
}

static void polling_makes_progress(int bytes)
{
    struct transfer send = transfer_send(bytes, right, 4);
    for (int found = 0; !found;)
        MPI_Iprobe(left, 4, WORLD, &found, MPI_STATUS_IGNORE);
    RECEIVE_MESSAGE(bytes, left, 4);
    FINISH(send);
}

enum { RECEIVE_FORMS = 4 };

static MPI_Status receive_matched(int form, void *in, int bytes, MPI_Message *message)
{
    MPI_Status status = status_garbage();
    MPI_Request request;
    if (form == 0)
        MPI_Mrecv(in, bytes, MPI_BYTE, message, &status);
    else if (form == 1)
        MPI_Mrecv_c(in, bytes, MPI_BYTE, message, &status);
    else if (form == 2)
        MPI_Imrecv(in, bytes, MPI_BYTE, message, &request);
    else
        MPI_Imrecv_c(in, bytes, MPI_BYTE, message, &request);
    CHECK(*message == MPI_MESSAGE_NULL);
    if (form >= 2)
        MPI_Wait(&request, &status);
    return status;
}

static void matched_probe_takes_the_message(int bytes, int form)
{
    struct transfer sends[] = {transfer_send(bytes, right, 5), transfer_send(bytes + 1, right, 5),
                               transfer_send(bytes + 2, right, 5)};
    MPI_Message messages[2];
    MPI_Status status = status_garbage();
    MPI_Mprobe(MPI_ANY_SOURCE, 5, WORLD, &messages[0], &status);
    CHECK_STATUS(status, left, 5, bytes);
    for (int found = 0; !found;)
        MPI_Improbe(left, MPI_ANY_TAG, WORLD, &found, &messages[1], &status);
    CHECK_STATUS(status, left, 5, bytes + 1);
    RECEIVE_MESSAGE(bytes + 2, left, 5);
    for (int i = 1; i >= 0; i--) {
        unsigned char *in = message_blank(bytes + 1);
        status = receive_matched(form, in, bytes + 1, &messages[i]);
        CHECK_STATUS(status, left, 5, bytes + i);
        CHECK_MESSAGE(in, bytes + i, 5);
        free(in);
    }
    for (int i = 0; i < LENGTH(sends); i++)
        FINISH(sends[i]);
}

static void no_process(int form)
{
    MPI_Status statuses[] = {status_garbage(), status_garbage(), status_garbage(),
                             status_garbage()};
    MPI_Message messages[2];
    int found[2] = {0}, unchanged = 7;
    MPI_Probe(MPI_PROC_NULL, 1, WORLD, &statuses[0]);
    MPI_Iprobe(MPI_PROC_NULL, 1, WORLD, &found[0], &statuses[1]);
    MPI_Mprobe(MPI_PROC_NULL, 1, WORLD, &messages[0], &statuses[2]);
    MPI_Improbe(MPI_PROC_NULL, 1, WORLD, &found[1], &messages[1], &statuses[3]);
    for (int i = 0; i < LENGTH(statuses); i++)
        CHECK_PROC_NULL_STATUS(statuses[i]);
    for (int i = 0; i < 2; i++) {
        CHECK(found[i] && messages[i] == MPI_MESSAGE_NO_PROC);
        MPI_Status status = receive_matched(form, &unchanged, sizeof unchanged, &messages[i]);
        CHECK_PROC_NULL_STATUS(status);
    }
    CHECK_EQ(unchanged, 7);
}

static void collectives_are_invisible(void)
{
    MPI_Request request;
    MPI_Message message;
    int value = rank, found;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, WORLD, &request);
    for (int done = 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &message, MPI_STATUS_IGNORE);
        CHECK(!found);
    }
    CHECK_EQ(value, size - 1);
    MPI_Barrier(WORLD);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    collectives_are_invisible();
    for (int i = 0; i < LENGTH(TYPICAL_SIZES); i++) {
        probe_leaves_the_message(TYPICAL_SIZES[i]);
        polling_makes_progress(TYPICAL_SIZES[i]);
        for (int form = 0; form < RECEIVE_FORMS; form++)
            matched_probe_takes_the_message(TYPICAL_SIZES[i], form);
    }
    for (int form = 0; form < RECEIVE_FORMS; form++)
        no_process(form);
    return p2p_finalize();
}
