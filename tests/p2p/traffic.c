/* Random messages between all ranks, contiguous or strided on either side, arrive intact.
 *
 * ranks: 1 2 3 6
 * env: TUTTI_CORES=1
 * env: TUTTI_CORES=64
 * label: property
 */
#include "message.h"

enum { ROUNDS = 40, MOST_MESSAGES = 40, GAP = 0x5c };

/* One end of a message: runs of `run` bytes, `stride` apart; the last may be shorter. */
struct end {
    int peer, tag, key, bytes, run, stride;
    bool receiving;
    unsigned char *memory;
};

static struct test_random shared, own;

static int random_length(void)
{
    if (test_random_below(&shared, 3))
        return test_random_log_uniform(&shared, test_random_below(&shared, 8) ? 128 * KB : 3 * MB);
    int nearest = test_random_below(&shared, LENGTH(PROTOCOL_SWITCHES));
    nearest = test_random_below(&shared, 4) ? nearest % 5 : nearest;
    return PROTOCOL_SWITCHES[nearest] + test_random_between(&shared, -8, 8);
}

static int span(const struct end *end)
{
    return (end->bytes / end->run + 1) * end->stride;
}

static MPI_Datatype choose_layout(struct end *end)
{
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE}, type;
    bool strided = test_random_below(&own, 2);
    end->run = strided ? 1 + test_random_log_uniform(&own, 50000) : end->bytes + 1;
    end->stride = end->run + (strided ? test_random_between(&own, 1, 9) : 0);
    if (!strided)
        return MPI_BYTE;
    int runs = end->bytes / end->run;
    MPI_Type_vector(runs, end->run, end->stride, MPI_BYTE, &parts[0]);
    MPI_Type_create_struct(2, (int[]){1, end->bytes % end->run},
                           (MPI_Aint[]){0, (MPI_Aint)runs * end->stride}, parts, &type);
    MPI_Type_free(&parts[0]);
    MPI_Type_commit(&type);
    return type;
}

/* What the end's memory holds when the message is in it. */
static unsigned char *image(const struct end *end)
{
    unsigned char *message = message_create(end->bytes, end->key);
    unsigned char *memory = memset(message_blank(span(end)), GAP, span(end));
    for (int from = 0, to = 0; from < end->bytes; from += end->run, to += end->stride)
        memcpy(memory + to, message + from,
               end->bytes - from < end->run ? end->bytes - from : end->run);
    free(message);
    return memory;
}

static void post(struct end *end, MPI_Request *request)
{
    MPI_Datatype type = choose_layout(end);
    int count = type == MPI_BYTE ? end->bytes : 1;
    if (end->receiving) {
        end->memory = memset(message_blank(span(end)), GAP, span(end));
        MPI_Irecv(end->memory, count, type, test_random_below(&own, 4) ? end->peer : MPI_ANY_SOURCE,
                  end->tag, WORLD, request);
    } else {
        end->memory = image(end);
        (test_random_below(&own, 5) ? MPI_Isend : MPI_Issend)(end->memory, count, type, end->peer,
                                                              end->tag, WORLD, request);
    }
    if (type != MPI_BYTE)
        MPI_Type_free(&type);
}

static void finish(struct end *end, MPI_Status status)
{
    if (end->receiving) {
        unsigned char *expected = image(end);
        CHECK_STATUS(status, end->peer, end->tag, end->bytes);
        CHECK_MSG(memcmp(end->memory, expected, span(end)) == 0,
                  "message %d from rank %d is wrong: %d bytes, in runs of %d every %d", end->key,
                  end->peer, end->bytes, end->run, end->stride);
        free(expected);
    } else {
        memset(end->memory, 0, span(end));
    }
    free(end->memory);
}

/* Returns how many ends this rank has, in an order of its own. */
static int plan_round(struct end *ends)
{
    static int key;
    int count = 0;
    for (int left_over = test_random_between(&shared, 1, MOST_MESSAGES); left_over--;) {
        int from = test_random_below(&shared, size), to = test_random_below(&shared, size);
        struct end end = {.key = ++key, .tag = key, .bytes = random_length()};
        for (int receiving = 0; receiving < 2; receiving++) {
            if (rank != (receiving ? to : from))
                continue;
            end.receiving = receiving;
            end.peer = receiving ? from : to;
            ends[count] = end;
            int place = test_random_below(&own, ++count);
            ends[count - 1] = ends[place];
            ends[place] = end;
        }
    }
    return count;
}

static void play_round(void)
{
    struct end ends[2 * MOST_MESSAGES];
    MPI_Request requests[2 * MOST_MESSAGES];
    MPI_Status status;
    int count = plan_round(ends), index, done;
    for (int i = 0; i < count; i++) {
        post(&ends[i], &requests[i]);
        if (test_random_below(&own, 100) == 0)
            stay_outside_mpi(1);
        if (test_random_below(&own, 3) > 0)
            continue;
        MPI_Testany(i + 1, requests, &index, &done, &status);
        if (index != MPI_UNDEFINED)
            finish(&ends[index], status);
    }
    for (;;) {
        MPI_Waitany(count, requests, &index, &status);
        if (index == MPI_UNDEFINED)
            return;
        finish(&ends[index], status);
    }
}

int main(void)
{
    p2p_init(MPI_THREAD_SINGLE);
    shared = test_random_stream(size);
    own = test_random_stream(1000 + rank);
    for (int round = 0; round < ROUNDS; round++)
        play_round();
    return p2p_finalize();
}
