/* Ports, published names and MPI_Comm_join, between two jobs, and from several threads.
 * ranks: 2
 * env: TUTTI_INTERFACE=lo */
#include "family.h"
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

enum { FLOOD = 1100, FLOOD_BYTES = 64 * 1024, THREADS = 3 };

static char service[64], port[MPI_MAX_PORT_NAME];

/* More than a receiver keeps unmatched, and more than a socket holds. */
static void flood(MPI_Comm inter, bool sends)
{
    static char data[FLOOD_BYTES];
    static MPI_Request requests[FLOOD];
    for (int i = 0; sends && i < FLOOD; i++)
        MPI_Isend(data, FLOOD_BYTES, MPI_CHAR, 0, i, inter, &requests[i]);
    if (sends) {
        MPI_Waitall(FLOOD, requests, MPI_STATUSES_IGNORE);
        return;
    }
    for (int i = FLOOD - 1; i >= 0; i--)
        MPI_Recv(data, FLOOD_BYTES, MPI_CHAR, 0, i, inter, MPI_STATUS_IGNORE);
}

static void meet(bool accepts)
{
    MPI_Comm inter;
    CHECK_OK((accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                                                            &inter));
    family_exercise_inter(inter);
    if (test_rank() == 0)
        flood(inter, accepts);
    CHECK_OK(MPI_Comm_disconnect(&inter));
    CHECK(inter == MPI_COMM_NULL);
}

static void refuse(const char *name, MPI_Info info)
{
    MPI_Comm inter;
    CHECK_CLASS(MPI_Comm_connect(name, info, 0, MPI_COMM_WORLD, &inter), MPI_ERR_PORT);
}

static void be_client(MPI_Comm parent)
{
    MPI_Bcast(service, sizeof service, MPI_CHAR, 0, parent);
    CHECK_OK(MPI_Lookup_name(service, MPI_INFO_NULL, port));
    MPI_Info hurry;
    MPI_Info_create(&hurry);
    MPI_Info_set(hurry, "timeout", "0.05");
    refuse(port, hurry); /* nobody accepts yet */
    MPI_Info_free(&hurry);
    MPI_Comm_disconnect(&parent);

    char forged[MPI_MAX_PORT_NAME], *key = strchr(strcpy(forged, port), ':') + 1;
    *key = *key == '0' ? '1' : '0';
    refuse(forged, MPI_INFO_NULL);
    meet(false);
}

static void be_server(void)
{
    if (test_rank() == 0) {
        snprintf(service, sizeof service, "ports test %d", getpid());
        CHECK_CLASS(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_ERR_NAME);
        CHECK_OK(MPI_Open_port(MPI_INFO_NULL, port));
        CHECK_OK(MPI_Publish_name(service, MPI_INFO_NULL, port));
        CHECK_CLASS(MPI_Publish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE);
    }
    MPI_Comm client = family_spawn("client", 3, MPI_COMM_WORLD);
    MPI_Bcast(service, sizeof service, MPI_CHAR, test_rank() ? MPI_PROC_NULL : MPI_ROOT, client);
    MPI_Comm_disconnect(&client);
    meet(true);
    if (test_rank() == 0) {
        CHECK_OK(MPI_Unpublish_name(service, MPI_INFO_NULL, port));
        CHECK_CLASS(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE);
        CHECK_CLASS(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_ERR_NAME);
        CHECK_OK(MPI_Close_port(port));
        CHECK_CLASS(MPI_Close_port(port), MPI_ERR_PORT);
    }
    refuse(port, MPI_INFO_NULL);
    refuse("", MPI_INFO_NULL);
    refuse("tutti:12", MPI_INFO_NULL);
}

/* The child inherits its end of the socket. */
static void join(int descriptor, bool spawns)
{
    MPI_Comm inter;
    char byte;
    CHECK_OK(MPI_Comm_join(descriptor, &inter));
    CHECK(write(descriptor, spawns ? "p" : "c", 1) == 1 && read(descriptor, &byte, 1) == 1);
    CHECK_EQ(byte, spawns ? 'c' : 'p');
    family_exercise_inter(inter);
    MPI_Comm_disconnect(&inter);
}

static void spawn_and_join(void)
{
    int ends[2];
    char number[16];
    MPI_Comm inter;
    CHECK_CLASS(MPI_Comm_join(-1, &inter), MPI_ERR_ARG);
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    snprintf(number, sizeof number, "%d", ends[1]);
    family_spawn(number, 1, MPI_COMM_SELF);
    join(ends[0], true);
}

static void *spawn_worker(void *comm)
{
    MPI_Comm worker = family_spawn("worker", 1, *(MPI_Comm *)comm);
    family_exercise_inter(worker);
    MPI_Comm_disconnect(&worker);
    return NULL;
}

static void spawn_from_threads(void)
{
    pthread_t threads[THREADS];
    MPI_Comm comms[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
        CHECK_EQ(pthread_create(&threads[i], NULL, spawn_worker, &comms[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    const char *role = family_start(argc, argv, MPI_THREAD_MULTIPLE);
    MPI_Comm parent = family_parent();
    test_errors_return();
    if (strcmp(role, "client") == 0) {
        be_client(parent);
    } else if (strcmp(role, "worker") == 0) {
        family_exercise_inter(parent);
        MPI_Comm_disconnect(&parent);
    } else if (*role) {
        join((int)strtol(role, NULL, 10), false);
    } else {
        be_server();
        (test_rank() ? spawn_from_threads : spawn_and_join)();
    }
    MPI_Finalize();
}
