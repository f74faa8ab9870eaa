/* Conjugate gradients for a screened Poisson equation on a strip, of which each rank has some rows.
 * The right-hand side is made from a known solution. */
#include "solvers.h"
#include <math.h>
#include <stdlib.h>

enum { MOST_ITERATIONS = 200 };
static const double DIAGONAL = 5, TOLERANCE = 1e-8;

struct strip {
    MPI_Comm comm;
    int above, below;
    int width, length; /* of a row, and of this rank's part of a vector */
};

/* `x` has room for a row before it and a row after it. */
static void multiply(const struct strip *strip, double *x, double *restrict product)
{
    int w = strip->width, n = strip->length;
    MPI_Sendrecv(x, w, MPI_DOUBLE, strip->above, 0, x + n, w, MPI_DOUBLE, strip->below, 0,
                 strip->comm, MPI_STATUS_IGNORE);
    MPI_Sendrecv(x + n - w, w, MPI_DOUBLE, strip->below, 0, x - w, w, MPI_DOUBLE, strip->above, 0,
                 strip->comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < n; i++)
        product[i] = DIAGONAL * x[i] - x[i - 1] - x[i + 1] - x[i - w] - x[i + w];
}

static double dot(const struct strip *strip, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < strip->length; i++)
        sum += a[i] * b[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, strip->comm);
    return sum;
}

static double solution(int rank, int i)
{
    return (rank + i) * 7L % 13 - 6.0;
}

/* Starts from x = 0, with `residual` as the right-hand side. */
static void iterate(const struct strip *strip, double *x, double *residual, double *direction,
                    double *product)
{
    double squared = dot(strip, residual, residual), goal = TOLERANCE * TOLERANCE * squared;
    for (int i = 0; i < strip->length; i++)
        direction[i] = residual[i];
    for (int iteration = 0; iteration < MOST_ITERATIONS && squared > goal; iteration++) {
        multiply(strip, direction, product);
        double step = squared / dot(strip, direction, product), before = squared;
        for (int i = 0; i < strip->length; i++) {
            x[i] += step * direction[i];
            residual[i] -= step * product[i];
        }
        squared = dot(strip, residual, residual);
        double kept = squared / before;
        for (int i = 0; i < strip->length; i++)
            direction[i] = residual[i] + kept * direction[i];
    }
}

bool gradients_solve(MPI_Comm comm, int unknowns)
{
    int rank, size, width = (int)sqrt(unknowns), n = width * width;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    struct strip strip = {comm, rank ? rank - 1 : MPI_PROC_NULL,
                          rank + 1 < size ? rank + 1 : MPI_PROC_NULL, width, n};
    double *x = calloc(4 * (size_t)n + 2 * (size_t)width, sizeof *x);
    double *residual = x + n, *product = residual + n, *direction = product + n + width;
    for (int i = 0; i < n; i++)
        direction[i] = solution(rank, i);
    multiply(&strip, direction, residual);
    iterate(&strip, x, residual, direction, product);
    bool is_right = true;
    for (int i = 0; i < n; i++)
        is_right &= fabs(x[i] - solution(rank, i)) < 1e-4;
    free(x);
    return is_right;
}
