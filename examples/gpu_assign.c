/* Gives each rank a GPU of its node, under any launcher. From then on the CUDA calls of this thread
 * use that GPU, and MPI calls take the memory that they allocate. */
#include "check.h"

int main(int argc, char **argv)
{
    int rank, size, device;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    MPIX_Gpu_assign(MPI_COMM_WORLD, &device);
    CHECK(MPIX_Query_cuda_support());

    int *devices = calloc(size, sizeof *devices);
    MPI_Gather(&device, 1, MPI_INT, devices, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0) {
        printf("ok the ranks use the GPUs");
        for (int i = 0; i < size; i++)
            printf(" %d", devices[i]);
        printf("\n");
    }
    free(devices);
    return 0;
}
