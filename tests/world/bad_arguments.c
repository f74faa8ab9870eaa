/* A bad argument gives the standard's error class, and a message that starts with the function,
 * the argument's name and its value. All ranks make the same mistake, and carry on afterwards.
 *
 * ranks: alone 2
 */
#include "test.h"

#define WORLD MPI_COMM_WORLD
/* `argument` is "name=value", or just the name where the value has no one spelling. */
#define REFUSED(function, arguments, error_class, argument) \
    check_refused(__LINE__, #function, function arguments, error_class, #error_class, argument)

static int in[8], out[8];
static MPI_Request request;
static MPI_Status status;

static void check_refused(int line, const char *function, int code, int error_class,
                          const char *class_name, const char *argument)
{
    char message[MPI_MAX_ERROR_STRING], start[128];
    int length;
    test_check_class(__FILE__, line, function, code, error_class, class_name);
    MPI_Error_string(code, message, &length);
    CHECK_EQ(length, strlen(message));
    snprintf(start, sizeof start, "%s: %s", function, argument);
    test_check_contains(__FILE__, line, message, start);
}

static void sends(void)
{
    REFUSED(MPI_Send, (out, 1, MPI_INT, 7, 0, WORLD), MPI_ERR_RANK, "dest=7 ");
    REFUSED(MPI_Send, (out, 1, MPI_INT, 1, 0, MPI_COMM_SELF), MPI_ERR_RANK, "dest=1 ");
    REFUSED(MPI_Ssend, (out, 1, MPI_INT, -77, 0, WORLD), MPI_ERR_RANK, "dest=-77 ");
    REFUSED(MPI_Send, (out, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK, "dest=");
    REFUSED(MPI_Send, (out, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "count=-1 ");
    REFUSED(MPI_Send_c, (out, -5000000000, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT,
            "count=-5000000000 ");
    REFUSED(MPI_Rsend, (out, 1, MPI_INT, 0, -77, WORLD), MPI_ERR_TAG, "tag=-77 ");
    REFUSED(MPI_Send, (out, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG, "tag=");
    REFUSED(MPI_Send, (NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "buf=");
    REFUSED(MPI_Send, (out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE,
            "datatype=MPI_DATATYPE_NULL");
    REFUSED(MPI_Send, (out, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM, "comm=MPI_COMM_NULL");
    REFUSED(MPI_Isend, (out, 1, MPI_INT, 7, 0, WORLD, &request), MPI_ERR_RANK, "dest=7 ");
    REFUSED(MPI_Isend, (out, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG, "request=");
    REFUSED(MPI_Send_init, (out, -2, MPI_INT, 0, 0, WORLD, &request), MPI_ERR_COUNT, "count=-2 ");
}

static void receives(void)
{
    int flag;
    REFUSED(MPI_Recv, (in, 1, MPI_INT, 7, 0, WORLD, &status), MPI_ERR_RANK, "source=7 ");
    REFUSED(MPI_Recv, (in, 1, MPI_INT, 0, -77, WORLD, &status), MPI_ERR_TAG, "tag=-77 ");
    REFUSED(MPI_Recv, (NULL, 1, MPI_INT, 0, 0, WORLD, &status), MPI_ERR_BUFFER, "buf=");
    REFUSED(MPI_Irecv, (in, -3, MPI_INT, 0, 0, WORLD, &request), MPI_ERR_COUNT, "count=-3 ");
    REFUSED(MPI_Probe, (7, 0, WORLD, &status), MPI_ERR_RANK, "source=7 ");
    REFUSED(MPI_Iprobe, (0, -77, WORLD, &flag, &status), MPI_ERR_TAG, "tag=-77 ");
    REFUSED(MPI_Iprobe, (0, 0, WORLD, NULL, &status), MPI_ERR_ARG, "flag=");
    REFUSED(MPI_Sendrecv, (out, 1, MPI_INT, 0, -77, in, 1, MPI_INT, 0, 0, WORLD, &status),
            MPI_ERR_TAG, "sendtag=-77 ");
    REFUSED(MPI_Sendrecv, (out, 1, MPI_INT, 0, 0, in, -4, MPI_INT, 0, 0, WORLD, &status),
            MPI_ERR_COUNT, "recvcount=-4 ");
}

static void unusable_handles(void)
{
    MPI_Datatype type, stale_type;
    MPI_Type_contiguous(2, MPI_INT, &type);
    REFUSED(MPI_Send, (out, 1, type, 0, 0, WORLD), MPI_ERR_TYPE, "datatype=");
    MPI_Type_commit(&type);
    stale_type = type;
    MPI_Type_free(&type);
    REFUSED(MPI_Bcast, (out, 1, stale_type, 0, WORLD), MPI_ERR_TYPE, "datatype=");

    MPI_Comm comm, stale_comm;
    MPI_Comm_dup(WORLD, &comm);
    stale_comm = comm;
    MPI_Comm_free(&comm);
    REFUSED(MPI_Barrier, (stale_comm), MPI_ERR_COMM, "comm=");
}

static void requests(void)
{
    MPI_Irecv(in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Request stale = request;
    REFUSED(MPI_Start, (&request), MPI_ERR_REQUEST, "request");
    MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, &status);
    REFUSED(MPI_Wait, (&stale, &status), MPI_ERR_REQUEST, "request=");
    REFUSED(MPI_Request_free, (&request), MPI_ERR_REQUEST, "request=MPI_REQUEST_NULL");
    REFUSED(MPI_Cancel, (&request), MPI_ERR_REQUEST, "request=MPI_REQUEST_NULL");
    REFUSED(MPI_Waitall, (-1, &request, &status), MPI_ERR_COUNT, "count=-1 ");

    MPI_Recv_init(in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Start(&request);
    REFUSED(MPI_Start, (&request), MPI_ERR_REQUEST, "request");
    MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    CHECK_OK(MPI_Wait(&request, &status));
    MPI_Request_free(&request);
}

static void data_movement(void)
{
    const int ones[] = {1, 1}, negative[] = {-6, 1}, displs[] = {0, 1};
    REFUSED(MPI_Barrier, (MPI_COMM_NULL), MPI_ERR_COMM, "comm=MPI_COMM_NULL");
    REFUSED(MPI_Bcast, (in, 1, MPI_INT, 7, WORLD), MPI_ERR_ROOT, "root=7 ");
    REFUSED(MPI_Bcast, (in, 1, MPI_INT, MPI_PROC_NULL, WORLD), MPI_ERR_ROOT, "root=");
    REFUSED(MPI_Bcast, (NULL, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER, "buffer=");
    REFUSED(MPI_Ibcast, (in, -1, MPI_INT, 0, WORLD, &request), MPI_ERR_COUNT, "count=-1 ");
    REFUSED(MPI_Gather, (out, -2, MPI_INT, in, 1, MPI_INT, 0, WORLD), MPI_ERR_COUNT,
            "sendcount=-2 ");
    REFUSED(MPI_Gather, (out, 1, MPI_INT, in, -3, MPI_INT, 0, MPI_COMM_SELF), MPI_ERR_COUNT,
            "recvcount=-3 ");
    REFUSED(MPI_Scatter, (out, 1, MPI_INT, in, 1, MPI_INT, -77, WORLD), MPI_ERR_ROOT, "root=-77 ");
    REFUSED(MPI_Allgather, (out, 1, MPI_INT, in, 1, MPI_DATATYPE_NULL, WORLD), MPI_ERR_TYPE,
            "recvtype=MPI_DATATYPE_NULL");
    REFUSED(MPI_Allgatherv, (out, 1, MPI_INT, in, negative, displs, MPI_INT, WORLD), MPI_ERR_COUNT,
            "recvcounts[0]=-6 ");
    REFUSED(MPI_Alltoall, (out, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, WORLD), MPI_ERR_BUFFER,
            "recvbuf=");
    REFUSED(MPI_Alltoallv, (out, ones, NULL, MPI_INT, in, ones, displs, MPI_INT, WORLD),
            MPI_ERR_ARG, "sdispls=");
}

static void reductions(void)
{
    REFUSED(MPI_Reduce, (out, in, 1, MPI_INT, MPI_SUM, 7, WORLD), MPI_ERR_ROOT, "root=7 ");
    REFUSED(MPI_Allreduce, (out, in, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP, "op=MPI_OP_NULL");
    REFUSED(MPI_Allreduce, (out, in, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP, "op=MPI_BAND");
    REFUSED(MPI_Scan, (out, in, 1, MPI_INT, MPI_MAXLOC, WORLD), MPI_ERR_OP, "op=MPI_MAXLOC");
    REFUSED(MPI_Allreduce, (out, NULL, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER, "recvbuf=");
    if (test_size() > 1)
        REFUSED(MPI_Exscan, (in, in, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER,
                "sendbuf and recvbuf overlap");
    REFUSED(MPI_Reduce_scatter_block, (out, in, -1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT,
            "recvcount=-1 ");
    REFUSED(MPI_Allreduce_init, (out, in, -1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request),
            MPI_ERR_COUNT, "count=-1 ");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    test_errors_return();
    sends();
    receives();
    unusable_handles();
    requests();
    data_movement();
    reductions();

    int sum, stray;
    CHECK_OK(MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, WORLD));
    CHECK_EQ(sum, test_size());
    CHECK_OK(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &stray, &status));
    CHECK(!stray);
    MPI_Finalize();
    return 0;
}
