/* The clock, the processor name and MPI_Alloc_mem.
 *
 * ranks: alone 2
 */
#include "test.h"

#include <stddef.h>
#include <time.h>
#include <unistd.h>

static double system_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void clock_counts_seconds(void)
{
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 1e-6);
    double outer = system_seconds(), start = MPI_Wtime(), last = start;
    for (int i = 0; i < 10000; i++) {
        double now = MPI_Wtime();
        CHECK(now >= last);
        last = now;
    }
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    double took = MPI_Wtime() - start;
    outer = system_seconds() - outer;
    CHECK_MSG(took > 0.019 && took < 1.05 * outer, "MPI_Wtime counted %g s in %g s", took, outer);
}

static void processor_is_the_host(void)
{
    char name[MPI_MAX_PROCESSOR_NAME], host[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(name, &length);
    CHECK_EQ(gethostname(host, sizeof host), 0);
    CHECK_STR(name, host);
    CHECK_EQ(length, strlen(host));
}

static void memory_is_usable(int bytes, MPI_Info info, size_t alignment)
{
    unsigned char *memory;
    CHECK_OK(MPI_Alloc_mem(bytes, info, (void *)&memory));
    CHECK_EQ((uintptr_t)memory % alignment, 0);
    for (int i = 0; i < bytes; i++)
        memory[i] = (unsigned char)(i + test_rank());
    CHECK_OK(MPI_Bcast(memory, bytes, MPI_BYTE, 0, MPI_COMM_WORLD));
    for (int i = 0; i < bytes; i++)
        CHECK_EQ(memory[i], (unsigned char)i);
    CHECK_OK(MPI_Free_mem(memory));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    test_errors_return();
    clock_counts_seconds();
    processor_is_the_host();

    MPI_Info aligned;
    MPI_Info_create(&aligned);
    MPI_Info_set(aligned, "mpi_minimum_memory_alignment", "4096");
    for (int bytes = 0; bytes < 1 << 22; bytes = 100 * bytes + 1) {
        memory_is_usable(bytes, MPI_INFO_NULL, _Alignof(max_align_t));
        memory_is_usable(bytes, aligned, 4096);
    }
    MPI_Info_free(&aligned);
    MPI_Finalize();
    return 0;
}
