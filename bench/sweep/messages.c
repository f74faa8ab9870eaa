/* Every send mode. Each rank has a partner, and the time is that of a round trip or an exchange. */
#include "sweep.h"
#include <stdlib.h>
#include <string.h>

#define TO_PARTNER DATA(out), partner, 0, WORLD
#define FROM_PARTNER DATA(in), partner, 0, WORLD

enum { BURST = 16, PARTITIONS = 4 };
enum { PLAIN, BUFFERED, READY, PERSISTENT, PARTITIONED };

static MPI_Request sending, receiving;
static void *attached;

static void finish(MPI_Request *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void send_standard(void)
{
    MPI_Send(TO_PARTNER);
}

static void send_synchronous(void)
{
    MPI_Ssend(TO_PARTNER);
}

static void send_buffered(void)
{
    MPI_Bsend(TO_PARTNER);
}

static void send_ready(void)
{
    MPI_Rsend(TO_PARTNER);
}

static void send_nonblocking(void)
{
    MPI_Isend(TO_PARTNER, &sending);
    finish(&sending);
}

static void send_persistent(void)
{
    MPI_Start(&sending);
    for (int i = 0; operation->how == PARTITIONED && i < PARTITIONS; i++)
        MPI_Pready(i, sending);
    finish(&sending);
}

static void receive(void)
{
    if (operation->how >= PERSISTENT)
        MPI_Start(&receiving);
    if (operation->how >= READY)
        finish(&receiving);
    else
        MPI_Recv(FROM_PARTNER, MPI_STATUS_IGNORE);
    CHECK(holds(in, count, turn));
    if (operation->how == READY)
        MPI_Irecv(FROM_PARTNER, &receiving);
}

static void make_round_trips(int times)
{
    for (int i = 0; i < times; i++) {
        turn++;
        if (partner == MPI_PROC_NULL)
            continue;
        if (rank > partner)
            receive();
        fill(out, count, turn);
        operation->run();
        if (rank < partner)
            receive();
    }
}

static void begin_round_trips(void)
{
    if (partner == MPI_PROC_NULL)
        return;
    if (operation->how == BUFFERED) {
        int bytes = 2 * (count * (int)sizeof *out + MPI_BSEND_OVERHEAD);
        attached = malloc(bytes);
        CHECK(attached);
        MPI_Buffer_attach(memset(attached, 1, bytes), bytes);
    } else if (operation->how == READY) {
        MPI_Irecv(FROM_PARTNER, &receiving);
    } else if (operation->how == PERSISTENT) {
        MPI_Send_init(TO_PARTNER, &sending);
        MPI_Recv_init(FROM_PARTNER, &receiving);
    } else if (operation->how == PARTITIONED) {
        int each = count * (int)sizeof *out / PARTITIONS;
        MPI_Psend_init(out, PARTITIONS, each, MPI_BYTE, partner, 0, WORLD, MPI_INFO_NULL, &sending);
        MPI_Precv_init(in, PARTITIONS, each, MPI_BYTE, partner, 0, WORLD, MPI_INFO_NULL,
                       &receiving);
    }
}

static void end_round_trips(void)
{
    if (partner == MPI_PROC_NULL)
        return;
    if (operation->how == BUFFERED) {
        MPI_Buffer_detach(&attached, &(int){0});
        free(attached);
    } else if (operation->how == READY) {
        MPI_Send(TO_PARTNER);
        finish(&receiving);
    } else if (operation->how >= PERSISTENT) {
        MPI_Request_free(&sending);
        MPI_Request_free(&receiving);
    }
}

static void sendrecv(void)
{
    fill(out, count, turn);
    MPI_Sendrecv(DATA(out), right, 0, DATA(in), left, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(holds(in, count, turn));
}

static void sendrecv_replace(void)
{
    fill(in, count, turn + rank);
    MPI_Sendrecv_replace(DATA(in), right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(holds(in, count, turn + left));
}

static void isendrecv(void)
{
    fill(out, count, turn);
    MPI_Isendrecv(DATA(out), right, 0, DATA(in), left, 0, WORLD, &sending);
    finish(&sending);
    CHECK(holds(in, count, turn));
}

static void matched_probe(void)
{
    MPI_Message message;
    fill(out, count, turn);
    MPI_Isend(DATA(out), right, 0, WORLD, &sending);
    MPI_Mprobe(left, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(DATA(in), &message, MPI_STATUS_IGNORE);
    finish(&sending);
    CHECK(holds(in, count, turn));
}

/* The data in pieces, all under way at once. */
static void burst(void)
{
    MPI_Request requests[2 * BURST];
    int each = count * (int)sizeof *out / BURST;
    fill(out, count, turn);
    for (int i = 0; i < BURST; i++)
        MPI_Irecv((char *)in + i * each, each, MPI_BYTE, left, 0, WORLD, &requests[i]);
    for (int i = 0; i < BURST; i++)
        MPI_Isend((char *)out + i * each, each, MPI_BYTE, right, 0, WORLD, &requests[BURST + i]);
    MPI_Waitall(2 * BURST, requests, MPI_STATUSES_IGNORE);
    CHECK(!each || holds(in, count - 1, turn));
}

static const struct operation round_trips[] = {
    {"send", send_standard, ONE_BLOCK, PLAIN},
    {"ssend", send_synchronous, ONE_BLOCK, PLAIN},
    {"bsend", send_buffered, ONE_BLOCK, BUFFERED},
    {"rsend", send_ready, ONE_BLOCK, READY},
    {"isend", send_nonblocking, ONE_BLOCK, PLAIN},
    {"persistent", send_persistent, ONE_BLOCK, PERSISTENT},
    {"partitioned", send_persistent, ONE_BLOCK, PARTITIONED},
    {0}};

static const struct operation shifts[] = {
    {"sendrecv", sendrecv, ONE_BLOCK, 0},   {"sendrecv_replace", sendrecv_replace, ONE_BLOCK, 0},
    {"isendrecv", isendrecv, ONE_BLOCK, 0}, {"mprobe", matched_probe, ONE_BLOCK, 0},
    {"burst", burst, ONE_BLOCK, 0},         {0}};

const struct family message_families[] = {
    {"pingpong", round_trips, begin_round_trips, make_round_trips, end_round_trips, 0},
    {"ring", shifts, .how = 0},
    {0}};
