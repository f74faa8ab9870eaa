/* Three whole solvers, from making their communicators to checking their answers. Each rank holds
 * about `unknowns` doubles of the problem. They return whether the answer was right. */
#ifndef BENCH_SOLVERS_H
#define BENCH_SOLVERS_H

#include <mpi.h>
#include <stdbool.h>

bool stencil_solve(MPI_Comm comm, int unknowns);
bool gradients_solve(MPI_Comm comm, int unknowns);
bool fft_solve(MPI_Comm comm, int unknowns);

#endif
