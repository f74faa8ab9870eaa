/* Every way to read and write a file that is in the page cache. The ranks' blocks lie end to end,
 * and the pointers go back to the start after a few calls. */
#include "sweep.h"
#include <limits.h>
#include <stdio.h>

enum { READS, WRITES };
enum { EXPLICIT, INDIVIDUAL, SHARED, INTERLEAVED, NO_FILE };
enum { MOST_LAPS = 64, LAPS_DOUBLES = 1 << 15, RUN_DOUBLES = 128 };

static MPI_File file;
static MPI_Request request;
static MPI_Offset offset; /* in doubles */
static int laps, lap;

#define ACCESS(name, read, write, ...)     \
    static void name(void)                 \
    {                                      \
        double *data = in;                 \
        if (family->how == READS) {        \
            MPI_File_##read(__VA_ARGS__);  \
        } else {                           \
            data = out;                    \
            MPI_File_##write(__VA_ARGS__); \
        }                                  \
    }
#define NOW DATA(data), MPI_STATUS_IGNORE
#define LATER DATA(data), &request

ACCESS(at, read_at, write_at, file, offset, NOW)
ACCESS(at_all, read_at_all, write_at_all, file, offset, NOW)
ACCESS(individual, read, write, file, NOW)
ACCESS(all, read_all, write_all, file, NOW)
ACCESS(shared, read_shared, write_shared, file, NOW)
ACCESS(ordered, read_ordered, write_ordered, file, NOW)
ACCESS(start_at, iread_at, iwrite_at, file, offset, LATER)
ACCESS(start_at_all, iread_at_all, iwrite_at_all, file, offset, LATER)
ACCESS(start_individual, iread, iwrite, file, LATER)
ACCESS(start_all, iread_all, iwrite_all, file, LATER)
ACCESS(start_shared, iread_shared, iwrite_shared, file, LATER)
ACCESS(begin_at_all, read_at_all_begin, write_at_all_begin, file, offset, DATA(data))
ACCESS(end_at_all, read_at_all_end, write_at_all_end, file, data, MPI_STATUS_IGNORE)

static void split_at_all(void)
{
    begin_at_all();
    end_at_all();
}

static void open_file(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/data", folder);
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "sync_on_close", "false"); /* as the peers behave */
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK(MPI_File_open(WORLD, path, mode, info, &file) == MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_Info_free(&info);
}

static void close_file(void)
{
    MPI_File_close(&file);
    MPI_Barrier(WORLD);
}

static void open_and_close(void)
{
    open_file();
    close_file();
}

static void set_plain_view(void)
{
    MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
}

static void set_size(void)
{
    MPI_File_set_size(file, turn % 2);
}

/* Runs of 1 KB go to the ranks in turn. */
static void set_interleaved_view(void)
{
    MPI_Datatype run, tile;
    MPI_Aint run_bytes = RUN_DOUBLES * sizeof *out;
    MPI_Type_contiguous(RUN_DOUBLES, MPI_DOUBLE, &run);
    MPI_Type_create_resized(run, 0, size * run_bytes, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, rank * run_bytes, MPI_DOUBLE, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&run);
    MPI_Type_free(&tile);
}

static void go_to_lap(void)
{
    offset = operation->how == INTERLEAVED ? 0 : ((MPI_Offset)rank * laps + lap) * count;
    if (lap == 0 && operation->how == INDIVIDUAL)
        MPI_File_seek(file, offset, MPI_SEEK_SET);
    if (lap == 0 && operation->how == SHARED)
        MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
    lap = (lap + 1) % laps;
}

static void repeat(int times)
{
    for (int i = 0; i < times; i++) {
        fill(family->how == READS ? in : out, family->how == READS ? count > 0 : count, ++turn);
        go_to_lap();
        operation->run();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(family->how == WRITES || holds(in, count, -1));
    }
}

static void begin(void)
{
    request = MPI_REQUEST_NULL;
    laps = LAPS_DOUBLES / (count + LAPS_DOUBLES / MOST_LAPS) + 1;
    lap = 0;
    if (operation->how == NO_FILE)
        return;
    open_file();
    if (operation->how == INTERLEAVED)
        set_interleaved_view();
    else
        set_plain_view();
    for (int i = 0; i < count; i++)
        out[i] = -1;
    if (operation->how == INTERLEAVED)
        MPI_File_write_at_all(file, 0, DATA(out), MPI_STATUS_IGNORE);
    for (int i = 0; operation->how != INTERLEAVED && i < laps; i++)
        MPI_File_write_at(file, ((MPI_Offset)rank * laps + i) * count, DATA(out),
                          MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void end(void)
{
    if (operation->how != NO_FILE)
        close_file();
}

static const struct operation accesses[] = {
    {"at", at, ONE_BLOCK, EXPLICIT},
    {"at_all", at_all, ONE_BLOCK, EXPLICIT},
    {"individual", individual, ONE_BLOCK, INDIVIDUAL},
    {"all", all, ONE_BLOCK, INDIVIDUAL},
    {"shared", shared, ONE_BLOCK, SHARED},
    {"ordered", ordered, ONE_BLOCK, SHARED},
    {"i-at", start_at, ONE_BLOCK, EXPLICIT},
    {"i-at_all", start_at_all, ONE_BLOCK, EXPLICIT},
    {"i-individual", start_individual, ONE_BLOCK, INDIVIDUAL},
    {"i-all", start_all, ONE_BLOCK, INDIVIDUAL},
    {"i-shared", start_shared, ONE_BLOCK, SHARED},
    {"split-at_all", split_at_all, ONE_BLOCK, EXPLICIT},
    {"interleaved-at", at, ONE_BLOCK, INTERLEAVED},
    {"interleaved-at_all", at_all, ONE_BLOCK, INTERLEAVED},
    {0}};

static const struct operation others[] = {{"open", open_and_close, NO_DATA, NO_FILE},
                                          {"set_view", set_plain_view, NO_DATA, EXPLICIT},
                                          {"set_size", set_size, NO_DATA, EXPLICIT},
                                          {0}};

const struct family file_families[] = {{"write", accesses, begin, repeat, end, WRITES},
                                       {"read", accesses, begin, repeat, end, READS},
                                       {"file", others, begin, NULL, end, 0},
                                       {0}};
