/* The sweep's cases. A case is an operation of a family, such as `allreduce` of `persistent`, and a
 * point is a case at one length. Data is written before each call and read after it. */
#ifndef BENCH_SWEEP_H
#define BENCH_SWEEP_H

#include <mpi.h>
#include <stdbool.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(ok) ((ok) ? (void)0 : wrong(__FILE__, __LINE__))
#define DATA(buffer) buffer, count, MPI_DOUBLE

/* What a point's length measures. */
enum shape {
    NO_DATA,
    ONE_BLOCK,
    BLOCK_EACH, /* each of a buffer's blocks, of which it has one for every rank */
    PROBLEM     /* a rank's part of a solver's problem */
};

struct operation {
    const char *name; /* NULL ends a table */
    void (*run)(void);
    enum shape shape;
    int how; /* for its family */
};

/* Any of the functions may be NULL. Only `repeat` is timed, and by default it repeats `run`. */
struct family {
    const char *name;
    const struct operation *operations;
    void (*begin)(void), (*repeat)(int times), (*end)(void);
    int how;
};

extern const struct family message_families[], collective_families[], window_families[],
    file_families[], object_families[], process_families[], thread_families[], solver_families[],
    fortran_families[];

/* The point in hand. `count` is its length in doubles. */
extern const struct family *family;
extern const struct operation *operation;
extern int count;

extern int rank, size, left, right;
extern int partner; /* in the other half of the ranks; MPI_PROC_NULL for an odd one out */
extern double *out, *in;
extern long turn; /* differs in every call, so that stale data fails the checks */
extern char *program, *folder;

void wrong(const char *file, int line);
void find_neighbours(void);
void reserve_buffers(long bytes);

/* For `family` and `operation`. */
void begin_point(long bytes);
void repeat_case(int times);
void end_point(void);

/* These two touch one double in each cache line. */
static inline void fill(double *data, long doubles, double value)
{
    for (long i = 0; i < doubles; i += 8)
        data[i] = value;
}

static inline bool holds(const double *data, long doubles, double value)
{
    bool ok = true;
    for (long i = 0; i < doubles; i += 8)
        ok &= data[i] == value;
    return ok;
}

#endif
