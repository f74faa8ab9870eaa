/* What a file says about itself, offsets past 4 GB, and many accesses under way at once.
 * ranks: 3 3@2
 */
#include "support.h"
#include <sys/stat.h>
#include <unistd.h>

static void check_hint(MPI_File file, const char *key, const char *expected)
{
    MPI_Info info;
    char value[MPI_MAX_INFO_VAL] = "";
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    CHECK_STR(value, expected);
    MPI_Info_free(&info);
}

static void check_queries(MPI_File file)
{
    check_hint(file, "filename", "data");
    check_hint(file, "cb_nodes", "3");
    check_hint(file, "cb_buffer_size", "4096");
    check_hint(file, "collective_buffering", "true");
    check_hint(file, "unknown", "");
    struct stat status;
    CHECK(stat("data", &status) == 0 && (status.st_mode & 0777) == 0600);
    int number;
    MPI_File_get_amode(file, &number);
    CHECK_EQ(number, CREATE);
    MPI_Group group;
    MPI_File_get_group(file, &group);
    MPI_Group_rank(group, &number);
    CHECK_EQ(number, test_rank());
    MPI_Group_free(&group);
    CHECK(MPI_File_f2c(MPI_File_c2f(file)) == file);
    CHECK(MPI_File_fromint(MPI_File_toint(MPI_FILE_NULL)) == MPI_FILE_NULL);

    MPI_Offset size;
    MPI_File_preallocate(file, 100);
    MPI_File_preallocate(file, 10);
    MPI_File_get_size(file, &size);
    CHECK_EQ(size, 100);
}

static void check_far_offsets(MPI_File file)
{
    enum { BLOCK = 8, BYTES = 8000, PIECES = 8 };
    const MPI_Offset far = (1LL << 32) - 1000;
    io_interleave(file, far, BLOCK);
    MPI_Offset disp, size;
    MPI_Datatype etype, filetype;
    MPI_Aint lb, extent;
    char datarep[MPI_MAX_DATAREP_STRING], data[BYTES], found[BYTES];
    MPI_File_get_view(file, &disp, &etype, &filetype, datarep);
    MPI_Type_get_extent(filetype, &lb, &extent);
    CHECK(disp == far + BLOCK * test_rank() && etype == MPI_BYTE && extent == 3 * BLOCK);
    CHECK_STR(datarep, "native");
    MPI_Type_free(&filetype);

    for (int i = 0; i < BYTES; i++)
        data[i] = (char)test_mix(3 * i + test_rank());
    MPI_Request requests[PIECES];
    for (int i = 0; i < PIECES; i++)
        MPI_File_iwrite_all(file, &data[i * BYTES / PIECES], BYTES / PIECES, MPI_BYTE,
                            &requests[i]);
    for (int i = 0; i < PIECES; i++)
        MPI_Wait(&requests[test_rank() ? i : PIECES - 1 - i], MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_get_size(file, &size);
    CHECK_EQ(size, far + 3 * BYTES);
    MPI_File_read_at(file, 0, found, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(memcmp(data, found, BYTES) == 0);
}

/* Programs leave out the sync that the standard asks for here, since a collective read waits. */
static void check_read_after_slow_write(MPI_File file)
{
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    io_set_contents("la", 2);
    if (test_rank() == 2) {
        usleep(20000);
        MPI_File_write_at(file, 2, "te", 2, MPI_CHAR, MPI_STATUS_IGNORE);
    }
    char found[5] = "";
    MPI_File_read_at_all(file, 0, found, 4, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK_STR(found, "late");
}

/* Only a file that cannot be written may show a byte twice. */
static void check_overlapping_view(void)
{
    io_set_contents("abcdef", 6);
    MPI_File file = io_open(MPI_MODE_RDONLY, NULL);
    MPI_Datatype overlapping;
    MPI_Type_vector(2, 3, 1, MPI_CHAR, &overlapping);
    io_set_view(file, 0, MPI_CHAR, overlapping, "native");
    char found[16] = "";
    MPI_File_read_all(file, found, 12, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK_STR(found, "abcbcdef");
    MPI_File_close(&file);
}

/* Each rank writes short runs alone, over old contents and past their end. A place in each tile is
 * nobody's. */
static void check_many_short_runs(void)
{
    enum { RUN = 500, RUNS = 9000, START = 4099 };
    size_t tile = (size_t)(test_size() + 1) * RUN, length = START + RUNS * tile - RUN;
    char *expected = test_alloc(length, 1), *data = test_alloc(RUNS, RUN);
    memset(expected, '-', length / 2);
    io_set_contents(expected, length / 2);
    for (size_t run = 0; run < RUNS; run++) {
        memset(data + run * RUN, (int)run + test_rank(), RUN);
        for (int rank = 0; rank < test_size(); rank++)
            memset(expected + START + run * tile + rank * RUN, (int)run + rank, RUN);
    }
    MPI_File file = io_open(MPI_MODE_WRONLY, (const char *[]){"sync_on_close", "false", NULL});
    MPI_Datatype runs;
    MPI_Type_vector(RUNS, RUN, (int)tile, MPI_BYTE, &runs);
    io_set_view(file, START + test_rank() * RUN, MPI_BYTE, runs, "native");
    MPI_File_write(file, data, RUNS * RUN, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    io_check_contents(expected, length);
    free(expected);
    free(data);
}

int main(void)
{
    io_start();
    MPI_File file = io_open(CREATE, (const char *[]){"cb_nodes", "99", "cb_buffer_size", "4096",
                                                     "collective_buffering", "maybe", "unknown",
                                                     "1", "file_perm", "600", NULL});
    check_queries(file);
    check_far_offsets(file);
    check_read_after_slow_write(file);
    MPI_File_close(&file);
    check_overlapping_view();
    check_many_short_runs();
    io_finish();
}
