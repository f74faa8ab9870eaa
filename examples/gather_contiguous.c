/* Every rank sends four doubles; the root receives each four as one element
 * of a contiguous type. Row r of the result holds r + 1, then a second round
 * uses distinct values so that the order within a row is checked too. */
#include "check.h"

enum { WIDTH = 4 };

static double entry(int row, int column, double slope)
{
    return row + 1 + slope * column;
}

static void gather_rows(int rank, int size, MPI_Datatype row_type, double slope)
{
    double row[WIDTH];
    for (int j = 0; j < WIDTH; j++)
        row[j] = entry(rank, j, slope);

    double(*table)[WIDTH] = rank == 0 ? calloc(size, sizeof *table) : NULL;
    MPI_Gather(row, WIDTH, MPI_DOUBLE, table, 1, row_type, 0, MPI_COMM_WORLD);

    if (rank == 0)
        for (int i = 0; i < size; i++)
            for (int j = 0; j < WIDTH; j++)
                CHECK(table[i][j] == entry(i, j, slope));
    free(table);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    MPI_Datatype row_type;
    MPI_Type_contiguous(WIDTH, MPI_DOUBLE, &row_type);
    MPI_Type_commit(&row_type);
    gather_rows(rank, size, row_type, 0.0);
    gather_rows(rank, size, row_type, 0.125);
    MPI_Type_free(&row_type);

    MPI_Finalize();
    if (rank == 0)
        printf("ok gathered %d rows of %d\n", size, WIDTH);
    return 0;
}
