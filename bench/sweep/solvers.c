/* The whole solvers of bench/solvers. */
#include "../solvers/solvers.h"
#include "sweep.h"

static void stencil(void)
{
    CHECK(stencil_solve(WORLD, count));
}

static void conjugate_gradients(void)
{
    CHECK(gradients_solve(WORLD, count));
}

static void fft(void)
{
    CHECK(fft_solve(WORLD, count));
}

static const struct operation operations[] = {{"stencil", stencil, PROBLEM, 0},
                                              {"gradients", conjugate_gradients, PROBLEM, 0},
                                              {"fft", fft, PROBLEM, 0},
                                              {0}};

const struct family solver_families[] = {{"solver", operations, .how = 0}, {0}};
