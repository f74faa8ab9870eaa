/* Heat spreading on a torus, by a five-point stencil on square tiles that swap their edges. It
 * starts as one Fourier mode, which each step shrinks by a known factor. */
#include "solvers.h"
#include <math.h>
#include <stdlib.h>

enum { STEPS = 40, STEPS_PER_NORM = 10 };

struct tile {
    MPI_Comm grid;
    MPI_Datatype column;
    int side, width; /* without its halo, and with it */
    int north, south, west, east;
};

static void swap_edges(const struct tile *tile, double *cells)
{
    int n = tile->side, w = tile->width;
    MPI_Request requests[8];
    MPI_Irecv(cells + 1, n, MPI_DOUBLE, tile->north, 0, tile->grid, &requests[0]);
    MPI_Irecv(cells + (n + 1) * w + 1, n, MPI_DOUBLE, tile->south, 1, tile->grid, &requests[1]);
    MPI_Irecv(cells + w, 1, tile->column, tile->west, 2, tile->grid, &requests[2]);
    MPI_Irecv(cells + w + n + 1, 1, tile->column, tile->east, 3, tile->grid, &requests[3]);
    MPI_Isend(cells + n * w + 1, n, MPI_DOUBLE, tile->south, 0, tile->grid, &requests[4]);
    MPI_Isend(cells + w + 1, n, MPI_DOUBLE, tile->north, 1, tile->grid, &requests[5]);
    MPI_Isend(cells + w + n, 1, tile->column, tile->east, 2, tile->grid, &requests[6]);
    MPI_Isend(cells + w + 1, 1, tile->column, tile->west, 3, tile->grid, &requests[7]);
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
}

static void relax(const struct tile *tile, const double *restrict old, double *restrict new)
{
    for (int row = 1, w = tile->width; row <= tile->side; row++)
        for (int i = row * w + 1; i <= row * w + tile->side; i++)
            new[i] = 0.5 * old[i] + 0.125 * (old[i - 1] + old[i + 1] + old[i - w] + old[i + w]);
}

static double norm(const struct tile *tile, const double *cells)
{
    double sum = 0;
    for (int row = 1; row <= tile->side; row++)
        for (int i = row * tile->width + 1; i <= row * tile->width + tile->side; i++)
            sum += cells[i] * cells[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, tile->grid);
    return sqrt(sum);
}

/* Returns the factor of a step. */
static double set_mode(const struct tile *tile, double *cells)
{
    int dims[2], periods[2], place[2], n = tile->side;
    MPI_Cart_get(tile->grid, 2, dims, periods, place);
    double down = 2 * M_PI / (dims[0] * n), across = 2 * M_PI / (dims[1] * n);
    for (int i = 1; i <= n; i++)
        cells[i] = cos(across * (place[1] * n + i));
    for (int row = 1; row <= n; row++) {
        double height = sin(down * (place[0] * n + row));
        for (int i = 1; i <= n; i++)
            cells[row * tile->width + i] = height * cells[i];
    }
    return 0.5 + 0.25 * (cos(down) + cos(across));
}

bool stencil_solve(MPI_Comm comm, int unknowns)
{
    struct tile tile = {.side = (int)sqrt(unknowns)};
    int size, dims[2] = {0};
    tile.width = tile.side + 2;
    MPI_Comm_size(comm, &size);
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(comm, 2, dims, (int[]){true, true}, false, &tile.grid);
    MPI_Cart_shift(tile.grid, 0, 1, &tile.north, &tile.south);
    MPI_Cart_shift(tile.grid, 1, 1, &tile.west, &tile.east);
    MPI_Type_vector(tile.side, 1, tile.width, MPI_DOUBLE, &tile.column);
    MPI_Type_commit(&tile.column);

    size_t area = (size_t)tile.width * tile.width;
    double *cells = calloc(2 * area, sizeof *cells);
    double factor = set_mode(&tile, cells), expected = norm(&tile, cells);
    bool is_right = expected > 0;
    for (int step = 1; step <= STEPS; step++) {
        double *old = cells + (step + 1) % 2 * area, *new = cells + step % 2 * area;
        swap_edges(&tile, old);
        relax(&tile, old, new);
        expected *= factor;
        if (step % STEPS_PER_NORM == 0)
            is_right &= fabs(norm(&tile, new) / expected - 1) < 1e-10;
    }
    free(cells);
    MPI_Type_free(&tile.column);
    MPI_Comm_free(&tile.grid);
    return is_right;
}
