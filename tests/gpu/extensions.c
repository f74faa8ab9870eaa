/* MPIX_Gpu_assign, and the ways to ask whether GPU buffers work.
 * ranks: 3 4@2 */
#include "buffer.h"

int main(void)
{
    gpu_test_start(MPI_THREAD_SINGLE);
    MPI_Comm reversed, host;
    int rank_on_host, count, device, current, found;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -test_rank(), &reversed);
    MPI_Comm_split_type(reversed, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank_on_host);
    CHECK(!cuda.cuDeviceGetCount(&count) && !cuda.cuCtxSetCurrent(NULL));
    MPIX_Gpu_assign(reversed, &device);
    CHECK_EQ(device, rank_on_host % count);
    CHECK(!((int (*)(int *))gpu_symbol("cuCtxGetDevice"))(&current));
    CHECK_EQ(current, device);

    MPI_Info info;
    char kinds[100];
    MPI_Comm_get_info(host, &info);
    MPI_Info_get_string(info, "mpi_memory_alloc_kinds", &(int){sizeof kinds}, kinds, &found);
    CHECK_CONTAINS(kinds, "mpi,system,cuda,");
    CHECK_EQ(MPIX_Query_cuda_support(), 1);
    MPI_Info_free(&info);
    MPI_Comm_free(&host);
    MPI_Comm_free(&reversed);
    return gpu_test_finish();
}
