/* Partitioned messages round a ring, cut differently at their two ends and readied in any order.
 * ranks: 1 3 2@2
 * env: default
 * env: TUTTI_CHECK=strict
 * label: property
 */
#include "test.h"

enum { CASES = 40, ROUNDS = 3, MOST_PARTITIONS = 12 };

static int next, previous;

static int value_at(int round, int rank, int index)
{
    return (index * ROUNDS + round) * 8 + rank;
}

static void make_ready(struct test_random *random, int first, int count, MPI_Request request)
{
    int list[MOST_PARTITIONS];
    for (int i = 0; i < count; i++) {
        int other = test_random_below(random, i + 1);
        list[i] = other == i ? 0 : list[other];
        list[other] = first + i;
    }
    int way = test_random_below(random, 3);
    if (way == 0 && count)
        CHECK_OK(MPI_Pready_range(first, first + count - 1, request));
    if (way == 1)
        CHECK_OK(MPI_Pready_list(count, list, request));
    for (int i = 0; way == 2 && i < count; i++)
        CHECK_OK(MPI_Pready(list[i], request));
}

/* The receiver's items have gaps between them. */
static void run_case(struct test_random *random, MPI_Datatype spaced)
{
    int sent = test_random_between(random, 1, MOST_PARTITIONS);
    int received = test_random_between(random, 1, MOST_PARTITIONS);
    int unit = test_random_log_uniform(random, 5000), total = sent * received * unit;
    int *out = test_alloc(total, sizeof *out), (*in)[2] = test_alloc(total, sizeof *in);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    CHECK_OK(MPI_Psend_init(out, sent, total / sent, MPI_INT, next, 7, MPI_COMM_WORLD,
                            MPI_INFO_NULL, &requests[0]));
    CHECK_OK(MPI_Precv_init(in, received, total / received, spaced, previous, 7, MPI_COMM_WORLD,
                            MPI_INFO_NULL, &requests[1]));
    for (int round = 0; round < ROUNDS; round++) {
        int held = test_random_below(random, sent + 1), arrived, count;
        CHECK_OK(MPI_Startall(2, requests));
        for (int i = 0; i < total; i++)
            out[i] = value_at(round, test_rank(), i);
        /* What lies past the partitions that are held back must arrive, and nothing else. */
        make_ready(random, held, sent - held, requests[0]);
        for (int i = received - 1; i >= 0 && unit; i--) {
            bool is_due = i * sent >= held * received;
            do
                CHECK_OK(MPI_Parrived(requests[1], i, &arrived));
            while (is_due && !arrived);
            CHECK_EQ(arrived, is_due);
            if (is_due)
                CHECK_EQ(in[i * (total / received)][0],
                         value_at(round, previous, i * (total / received)));
        }
        MPI_Barrier(MPI_COMM_WORLD);
        make_ready(random, 0, held, requests[0]);
        CHECK_OK(MPI_Waitall(2, requests, statuses));
        MPI_Get_count(&statuses[1], MPI_INT, &count);
        CHECK(count == total && statuses[1].MPI_SOURCE == previous && statuses[1].MPI_TAG == 7);
        for (int i = 0; i < total; i++)
            CHECK(in[i][0] == value_at(round, previous, i) && in[i][1] == 0);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(out);
    free(in);
}

static void test_mismatch(int count, MPI_Datatype type, int error_class)
{
    int out[4] = {1, 2, 3, 4}, in[4] = {0};
    MPI_Request send, receive;
    MPI_Psend_init(out, 2, 2, MPI_INT, next, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, 1, count, type, previous, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &receive);
    CHECK_CLASS(MPI_Pready(0, send), MPI_ERR_REQUEST);
    MPI_Start(&send);
    MPI_Start(&receive);
    CHECK_OK(MPI_Pready(1, send));
    CHECK_ERROR(MPI_Pready(1, send), MPI_ERR_ARG, "partition 1 is ready already");
    CHECK_CLASS(MPI_Pready(2, send), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready(0, receive), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Parrived(send, 0, &(int){0}), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Cancel(&send), MPI_ERR_REQUEST);
    CHECK_OK(MPI_Pready(0, send));
    CHECK_CLASS(MPI_Wait(&receive, MPI_STATUS_IGNORE), error_class);
    CHECK_OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
    CHECK_EQ(in[3], count == 4 ? 4 : 0);
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
}

static void empty_buffer_arrives_only_when_ready(void)
{
    MPI_Request requests[2];
    MPI_Psend_init(NULL, 2, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(NULL, 3, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &requests[1]);
    for (int round = 0, arrived; round < 2; round++) {
        CHECK_OK(MPI_Startall(2, requests));
        CHECK_OK(MPI_Parrived(requests[1], 2, &arrived));
        CHECK(!arrived);
        CHECK_OK(MPI_Pready_range(0, 1, requests[0]));
        CHECK_OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    test_errors_return();
    next = (test_rank() + 1) % test_size();
    previous = (test_rank() + test_size() - 1) % test_size();
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    struct test_random random = test_random_stream(0);
    for (int i = 0; i < CASES; i++)
        run_case(&random, spaced);
    MPI_Type_free(&spaced);
    test_mismatch(4, MPI_INT, MPI_SUCCESS);
    test_mismatch(1, MPI_INT, MPI_ERR_TRUNCATE);
    test_mismatch(4, MPI_FLOAT, MPI_ERR_TYPE);
    empty_buffer_arrives_only_when_ready();
    return MPI_Finalize();
}
