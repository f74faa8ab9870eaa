/* Without a GPU the library loads no driver, and says so when asked for one.
 * ranks: 2
 * env: CUDA_VISIBLE_DEVICES=-1 */
#include "buffer.h"
#include <unistd.h>

int main(void)
{
    MPI_Init(NULL, NULL);
    test_errors_return();
    int device = 0;
    MPI_Bcast(&device, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK_EQ(MPIX_Query_cuda_support(), access("/dev/nvidiactl", F_OK) == 0);
    CHECK(!dlopen(CUDA_LIBRARY, RTLD_LAZY | RTLD_NOLOAD));
    CHECK_ERROR(MPIX_Gpu_assign(MPI_COMM_WORLD, &device), MPI_ERR_OTHER, "there is no GPU");
    CHECK(dlopen(CUDA_DOUBLE, RTLD_LAZY));
    CHECK_ERROR(MPIX_Gpu_assign(MPI_COMM_WORLD, &device), MPI_ERR_OTHER,
                "there is no GPU (no CUDA-capable device is detected)");
    MPI_Finalize();
    return 0;
}
