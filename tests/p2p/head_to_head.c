/* Standard sends of up to 64 KB are buffered, so every rank may send before any receives.
 *
 * ranks: 1 2 5
 */
#include "message.h"

static void send_then_receive(int bytes, int messages)
{
    for (int tag = 0; tag < messages; tag++)
        message_send(bytes, right, tag);
    for (int tag = messages - 1; tag >= 0; tag--)
        RECEIVE_MESSAGE(bytes, left, tag);
}

static void everyone_to_everyone(int bytes)
{
    for (int peer = 0; peer < size; peer++)
        message_send(bytes, peer, rank);
    for (int peer = 0; peer < size; peer++)
        RECEIVE_MESSAGE(bytes, peer, peer);
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    everyone_to_everyone(64 * KB);
    for (int i = 0; PROTOCOL_SWITCHES[i] <= 64 * KB; i++)
        for (int delta = -1; delta <= (PROTOCOL_SWITCHES[i] < 64 * KB); delta++)
            send_then_receive(PROTOCOL_SWITCHES[i] + delta, 3);
    send_then_receive(SMALL, 2000); /* more than a queue holds */
    send_then_receive(1000, 600);
    send_then_receive(64 * KB, 40);            /* more than a sender's pool holds */
    for (int round = 0; round < 2000; round++) /* what is received no longer counts as buffered */
        send_then_receive(64 * KB, 1);
    return p2p_finalize();
}
