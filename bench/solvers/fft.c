/* A two-dimensional FFT of a square whose rows are dealt out in slabs: transform the rows,
 * transpose with an all-to-all, and transform the rows again. A single point becomes a known wave.
 * The side is a power of two, so slabs may differ in height. */
#include "solvers.h"
#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { POINT_ROW = 3, POINT_COLUMN = 5, SHORTEST_SIDE = 8 };

struct slab {
    MPI_Comm comm;
    int rank, size, side;
    double complex *roots; /* of unity: exp(-2 pi i k / side) */
};

static int first_row(const struct slab *slab, int rank)
{
    return (int)((long)slab->side * rank / slab->size);
}

static int height(const struct slab *slab, int rank)
{
    return first_row(slab, rank + 1) - first_row(slab, rank);
}

static void transform_row(const struct slab *slab, double complex *row)
{
    int n = slab->side;
    for (int i = 1, reversed = 0; i < n; i++) {
        for (int bit = n / 2; !((reversed ^= bit) & bit);)
            bit /= 2;
        double complex value = row[i];
        if (i < reversed) {
            row[i] = row[reversed];
            row[reversed] = value;
        }
    }
    for (int half = 1, stride = n / 2; half < n; half *= 2, stride /= 2) {
        for (double complex *pair = row; pair < row + n; pair += 2 * half) {
            for (int k = 0; k < half; k++) {
                double complex turned = slab->roots[k * stride] * pair[half + k];
                pair[half + k] = pair[k] - turned;
                pair[k] += turned;
            }
        }
    }
}

/* A rank's columns are packed as rows, and land side by side in its slab. */
static void transpose(const struct slab *slab, double complex *rows, double complex *spare)
{
    int n = slab->side, own = height(slab, slab->rank), counts[slab->size], offsets[slab->size];
    for (int row = 0; row < own; row++)
        for (int column = 0; column < n; column++)
            spare[column * own + row] = rows[row * n + column];
    for (int rank = 0; rank < slab->size; rank++) {
        counts[rank] = own * height(slab, rank);
        offsets[rank] = own * first_row(slab, rank);
    }
    double complex *arrived = spare + own * n;
    MPI_Alltoallv(spare, counts, offsets, MPI_C_DOUBLE_COMPLEX, arrived, counts, offsets,
                  MPI_C_DOUBLE_COMPLEX, slab->comm);
    for (int rank = 0; rank < slab->size; rank++)
        for (int row = 0, first = first_row(slab, rank), width = height(slab, rank); row < own;
             row++)
            for (int i = 0; i < width; i++)
                rows[row * n + first + i] = *arrived++;
}

bool fft_solve(MPI_Comm comm, int unknowns)
{
    struct slab slab = {.comm = comm, .side = SHORTEST_SIDE};
    MPI_Comm_rank(comm, &slab.rank);
    MPI_Comm_size(comm, &slab.size);
    while (4L * slab.side * slab.side <= (long)unknowns * slab.size)
        slab.side *= 2;
    int n = slab.side, own = height(&slab, slab.rank), first = first_row(&slab, slab.rank);
    double complex *rows = calloc((3 * (size_t)own + 1) * n, sizeof *rows);
    slab.roots = rows + 3 * own * n;
    for (int k = 0; k < n; k++)
        slab.roots[k] = cexp(-2 * M_PI * I * k / n);
    if (first <= POINT_ROW && POINT_ROW < first + own)
        rows[(POINT_ROW - first) * n + POINT_COLUMN] = 1;
    for (int pass = 0; pass < 2; pass++) {
        for (int row = 0; row < own; row++)
            transform_row(&slab, rows + row * n);
        transpose(&slab, rows, rows + own * n);
    }
    bool is_right = true;
    for (int row = 0; row < own; row++) {
        for (int column = 0; column < n; column++) {
            int phase = ((first + row) * POINT_ROW + column * POINT_COLUMN) & (n - 1);
            double complex error = rows[row * n + column] - slab.roots[phase];
            is_right &= fabs(creal(error)) + fabs(cimag(error)) < 1e-9;
        }
    }
    free(rows);
    return is_right;
}
