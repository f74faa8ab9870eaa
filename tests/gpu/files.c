/* Files, written from GPU buffers and read into them.
 * ranks: 2 */
#include "buffer.h"
#include <unistd.h>

enum { COUNT = 300 * KB, BLOCK = 64 };

static void write_and_read(const char *name, const char *representation, bool is_collective,
                           char *out, char *in)
{
    MPI_Datatype block, turns, spaced;
    MPI_Type_contiguous(is_collective ? BLOCK : COUNT, MPI_INT, &block);
    MPI_Type_create_resized(block, 0, 8 * (is_collective ? BLOCK : COUNT), &turns);
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_commit(&turns);
    MPI_Type_commit(&spaced);
    MPI_File file;
    MPI_Request request;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, name,
                           MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                           MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_view(file, 4 * test_rank() * (is_collective ? BLOCK : COUNT), MPI_INT, turns,
                      representation, MPI_INFO_NULL);
    (is_collective ? MPI_File_iwrite_all : MPI_File_iwrite)(file, out, COUNT, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    (is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 5, in, 9000, spaced,
                                                              MPI_STATUS_IGNORE);
    (is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 9, out, COUNT - 9, MPI_INT,
                                                              MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&block);
    MPI_Type_free(&turns);
    MPI_Type_free(&spaced);
}

int main(void)
{
    gpu_test_start(MPI_THREAD_MULTIPLE);
    int owner = getpid();
    MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD);
    char name[64];
    sprintf(name, "gpu-file-%d", owner);
    for (int way = 0; way < 4; way++) {
        struct buffer out = buffer_new(DEVICE, 4 * COUNT), in = buffer_new(DEVICE, 4 * COUNT);
        for (int side = 0; side < SIDES; side++)
            write_and_read(name, way / 2 ? "external32" : "native", way % 2, out.at[side],
                           in.at[side]);
        BUFFER_FINISH(out);
        BUFFER_FINISH(in);
    }
    return gpu_test_finish();
}
