/* Collective writes and reads of a file whose blocks go to the ranks in turn.
 *
 * Usage: interleaved FILE SCALE. Prints the median milliseconds of each case, from setting the view
 * to the last rank's return. Writes make a new file and reads find it in the page cache, so the
 * figures are of the library and the kernel, not of the disk. Every byte read back is checked. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 3, MB = 1 << 20 };

static const struct {
    const char *name;
    int block, file_bytes;
} cases[] = {{"8B", 8, 2 * MB},
             {"128B", 128, 16 * MB},
             {"1KB", 1024, 32 * MB},
             {"8KB", 8192, 32 * MB},
             {"128KB", 131072, 32 * MB}};

static int rank, size;

static double timed_access(const char *path, int writes, MPI_Datatype view, int block, void *data,
                           int bytes)
{
    MPI_File file;
    int mode = writes ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "sync_on_close", "false"); /* closing is not timed */
    MPI_File_open(MPI_COMM_WORLD, path, mode, info, &file);
    MPI_Info_free(&info);
    MPI_Barrier(MPI_COMM_WORLD);
    double took = -MPI_Wtime();
    MPI_File_set_view(file, (MPI_Offset)rank * block, MPI_BYTE, view, "native", MPI_INFO_NULL);
    if (writes)
        MPI_File_write_all(file, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    else
        MPI_File_read_all(file, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    took += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &took, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
    return 1e3 * took;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_median(const char *action, const char *name, double *times)
{
    qsort(times, REPEATS, sizeof *times, compare_times);
    if (rank == 0)
        printf("%s-ms.%s.%d-ranks\t%f\n", action, name, size, times[REPEATS / 2]);
}

static void run_case(const char *path, const char *name, int block, int blocks)
{
    int bytes = blocks * block;
    uint64_t *written = malloc(bytes), *found = malloc(bytes);
    for (int i = 0; i < bytes / 8; i++)
        written[i] = (uint64_t)i * size + rank;
    MPI_Datatype view;
    MPI_Type_vector(blocks, block, size * block, MPI_BYTE, &view);
    MPI_Type_commit(&view);
    double writes[REPEATS], reads[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        memset(found, 1, bytes);
        writes[i] = timed_access(path, 1, view, block, written, bytes);
        reads[i] = timed_access(path, 0, view, block, found, bytes);
        if (memcmp(written, found, bytes) != 0) {
            fprintf(stderr, "%s: rank %d read other data than it wrote\n", name, rank);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
    print_median("write", name, writes);
    print_median("read", name, reads);
    MPI_Type_free(&view);
    free(written);
    free(found);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc != 3) {
        fprintf(stderr, "usage: interleaved FILE SCALE\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double blocks = strtod(argv[2], NULL) * cases[i].file_bytes / cases[i].block / size;
        run_case(argv[1], cases[i].name, cases[i].block, blocks > 1 ? (int)blocks : 1);
    }
    MPI_Finalize();
}
