/* Long runs of collective accesses, in which two ranks stop meeting.
 * ranks: 2 2@2 3
 * env: default
 * env: TUTTI_CHECK=strict
 * label: property
 */
#include "support.h"
#include <unistd.h>

enum { STREAKS = 12, LONGEST_STREAK = 300, BLOCK = 8, LONG_BYTES = 100 * BLOCK };

static char written_at(int64_t offset)
{
    return (char)test_mix(offset);
}

static int64_t offset_of(int64_t position)
{
    return (position / BLOCK * test_size() + test_rank()) * BLOCK + position % BLOCK;
}

/* A nonblocking call is left under way during a few later ones. */
static void pass(MPI_File file, bool writes, int form, char *data, int bytes, MPI_Request *request)
{
    if (form == 0) {
        MPI_Wait(request, MPI_STATUS_IGNORE);
        if (writes)
            MPI_File_iwrite_all(file, data, bytes, MPI_BYTE, request);
        else
            MPI_File_iread_all(file, data, bytes, MPI_BYTE, request);
        return;
    }
    MPI_Status status;
    if (writes)
        MPI_File_write_all(file, data, bytes, MPI_BYTE, &status);
    else
        MPI_File_read_all(file, data, bytes, MPI_BYTE, &status);
    CHECK_EQ(io_count(&status, MPI_BYTE), bytes);
}

/* Most calls are short, and a few are long enough to merge, on just one rank. Returns the bytes. */
static int run_streak(MPI_File file, int number, bool writes, char *data)
{
    struct test_random shared = test_random_stream(number);
    MPI_Request request = MPI_REQUEST_NULL;
    int done = 0;
    MPI_File_seek(file, 0, MPI_SEEK_SET);
    for (int calls = test_random_between(&shared, 1, LONGEST_STREAK); calls > 0; calls--) {
        int bytes =
            test_random_below(&shared, 40 * test_size()) == test_rank() ? LONG_BYTES : BLOCK;
        pass(file, writes, test_random_below(&shared, 60), data + done, bytes, &request);
        done += bytes;
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return done;
}

static void check_random_streaks(MPI_File file)
{
    static char data[LONGEST_STREAK * LONG_BYTES], found[sizeof data];
    io_interleave(file, 0, BLOCK);
    for (int number = 0; number < STREAKS; number++) {
        for (size_t i = 0; i < sizeof data; i++)
            data[i] = written_at(offset_of((int64_t)i) + number);
        int bytes = run_streak(file, number, true, data);
        CHECK_EQ(run_streak(file, number, false, found), bytes);
        CHECK(memcmp(data, found, bytes) == 0);
    }
}

/* However long the ranks have been writing, a read comes after all their writes. */
static void check_read_after_writes(MPI_File file)
{
    enum { WRITES = 100 };
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int i = 1; i <= WRITES; i++) {
        if (i == WRITES && test_rank() == 1)
            usleep(20000);
        MPI_File_write_at_all(file, test_rank(), &i, 1, MPI_INT, MPI_STATUS_IGNORE);
    }
    int found = 0;
    MPI_File_read_at_all(file, 1, &found, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQ(found, WRITES);
}

/* A call that meets no other rank still fails by itself, and counts as a call. */
static void check_error_in_streak(MPI_File file)
{
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    for (int i = 0; i < 100; i++) {
        bool is_bad = i % 7 == test_rank();
        CHECK_CLASS(MPI_File_write_at_all(file, is_bad ? -1 : test_rank(), &i, 1, MPI_INT,
                                          MPI_STATUS_IGNORE),
                    is_bad ? MPI_ERR_ARG : MPI_SUCCESS);
    }
}

int main(void)
{
    io_start();
    MPI_File file = io_open(CREATE, NULL);
    check_random_streaks(file);
    check_read_after_writes(file);
    check_error_in_streak(file);
    CHECK_OK(MPI_File_close(&file));
    io_finish();
}
