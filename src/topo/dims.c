/* MPI_Dims_create. The most balanced factors are those with the least spread from the largest to
 * the smallest; among equals, those whose smallest is largest, then their next smallest, and so
 * on. Handing out primes greedily misses them (72 would be 12 x 6, not 9 x 8), so this is a
 * branch-and-bound search over divisors. */
#include "api.h"
#include "base/error.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* No int has more divisors or distinct primes, and any more factors than this are ones. */
enum { DIVISOR_LIMIT = 1600, PRIME_LIMIT = 9, FACTOR_LIMIT = 31 };

struct search {
    int divisors[DIVISOR_LIMIT], divisor_count; /* ascending */
    int primes[PRIME_LIMIT], prime_count;       /* ascending */
    int factor_count;
    int trial[FACTOR_LIMIT], best[FACTOR_LIMIT]; /* descending */
    int best_spread;
};

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void list_divisors(struct search *search, int number)
{
    search->divisors[search->divisor_count++] = 1;
    for (int candidate = 2; number > 1; candidate++) {
        int prime = candidate > number / candidate ? number : candidate;
        if (number % prime == 0)
            search->primes[search->prime_count++] = prime;
        /* Each power of the prime multiplies the divisors that the one before it added. */
        for (int block = search->divisor_count; number % prime == 0; number /= prime)
            for (int i = 0; i < block; i++, search->divisor_count++)
                search->divisors[search->divisor_count] =
                    search->divisors[search->divisor_count - block] * prime;
    }
    qsort(search->divisors, search->divisor_count, sizeof(int), compare_ints);
}

static int largest_prime_of(const struct search *search, int divisor)
{
    for (int i = search->prime_count - 1; i >= 0; i--)
        if (divisor % search->primes[i] == 0)
            return search->primes[i];
    return 1;
}

/* Exact up to INT_MAX, and otherwise just larger than that. */
static int64_t power(int base, int exponent)
{
    int64_t result = 1;
    while (exponent-- > 0 && result <= INT_MAX)
        result *= base;
    return result;
}

static bool wins_tie(const struct search *search)
{
    int i = search->factor_count - 1;
    while (i > 0 && search->trial[i] == search->best[i])
        i--;
    return search->trial[i] > search->best[i];
}

/* Tries the ways to finish `trial`, from position `depth`, with factors whose product is `rest`. */
static void extend(struct search *search, int depth, int rest)
{
    int *trial = search->trial, left = search->factor_count - depth;
    if (left == 0) {
        int spread = trial[0] - trial[depth - 1];
        if (spread < search->best_spread || (spread == search->best_spread && wins_tie(search))) {
            search->best_spread = spread;
            memcpy(search->best, trial, sizeof search->best);
        }
        return;
    }
    int lowest = largest_prime_of(search, rest), highest = depth ? trial[depth - 1] : rest;
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= highest; i++) {
        int factor = trial[depth] = search->divisors[i];
        if (factor < lowest || rest % factor != 0 || power(factor, left) < rest)
            continue;
        /* To do as well, every later factor must reach this. A larger one here leaves them less. */
        int needed = trial[0] - search->best_spread;
        if (needed > 1 && power(needed, left - 1) > rest / factor)
            return;
        extend(search, depth + 1, rest / factor);
    }
}

static void fill_zeros(int product, int zeros, int ndims, int dims[])
{
    struct search search = {.factor_count = (int)min64(zeros, FACTOR_LIMIT),
                            .best_spread = INT_MAX};
    list_divisors(&search, product);
    extend(&search, 0, product);
    for (int i = 0, next = 0; i < ndims; i++)
        if (dims[i] == 0)
            dims[i] = next < FACTOR_LIMIT ? search.best[next++] : 1;
}

int api_dims_create(int nnodes, int ndims, int dims[])
{
    if (nnodes <= 0)
        return error_new(MPI_ERR_ARG, "nnodes=%d is not positive", nnodes);
    int rest = nnodes, zeros = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0)
            return error_new(MPI_ERR_DIMS, "dims[%d]=%d is negative", i, dims[i]);
        if (dims[i] == 0)
            zeros++;
        else if (rest % dims[i] == 0)
            rest /= dims[i];
        else
            return error_new(MPI_ERR_DIMS,
                             "with dims[%d]=%d, the given dimensions do not divide nnodes=%d", i,
                             dims[i], nnodes);
    }
    if (zeros > 0)
        fill_zeros(rest, zeros, ndims, dims);
    else if (rest > 1)
        return error_new(MPI_ERR_DIMS,
                         "nnodes=%d is not the product of dims, and none of them is 0", nnodes);
    return MPI_SUCCESS;
}
