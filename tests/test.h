/* Checks and seeded random numbers for the test programs. A failed check aborts the process. */
#ifndef TUTTI_TEST_H
#define TUTTI_TEST_H

#include <malloc.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
/* The arguments after the condition are a printf format and its values. */
#define CHECK_MSG(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
/* For integers; compare handles and pointers with CHECK. */
#define CHECK_EQ(actual, expected) \
    test_check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_NEAR(actual, expected, tolerance) \
    test_check_near(__FILE__, __LINE__, #actual, (actual), (expected), (tolerance))
#define CHECK_STR(actual, expected) \
    test_check_string(__FILE__, __LINE__, #actual, (actual), (expected))
#define CHECK_CONTAINS(text, part) test_check_contains(__FILE__, __LINE__, (text), (part))
/* For calls under MPI_ERRORS_RETURN; see test_errors_return. */
#define CHECK_CLASS(call, error_class) \
    test_check_class(__FILE__, __LINE__, #call, (call), (error_class), #error_class)
#define CHECK_OK(call) CHECK_CLASS(call, MPI_SUCCESS)
/* The error's message must also have the function's name, and then `text`. */
#define CHECK_ERROR(call, error_class, text) \
    test_check_error(__FILE__, __LINE__, #call, (call), (error_class), #error_class, (text))

/* The same on every rank. TUTTI_TEST_SEED overrides it. */
static inline uint64_t test_seed(void)
{
    const char *text = getenv("TUTTI_TEST_SEED");
    return text ? strtoull(text, NULL, 0) : 1;
}

static inline int test_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int test_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

__attribute__((format(printf, 3, 4))) _Noreturn static inline void
test_fail(const char *file, int line, const char *format, ...)
{
    char message[2048];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);

    int initialized = 0, finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    fprintf(stderr, "%s:%d: rank %d: %s (TUTTI_TEST_SEED=%llu)\n", file, line,
            initialized && !finalized ? test_rank() : -1, message, (unsigned long long)test_seed());
    abort();
}

/* Has CTest report the run as skipped. The program should then finalize and return 0. */
static inline void test_skip(const char *reason)
{
    printf("test skipped: %s\n", reason);
}

static inline void test_errors_return(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

/* Zeroed memory, never NULL. */
static inline void *test_alloc(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    CHECK_MSG(memory, "no memory for %zu items of %zu bytes", count, size);
    return memory;
}

/* Sanitizers replace malloc and give no figures here, but then they report leaks themselves. */
static inline long long test_heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (long long)heap.uordblks + (long long)heap.hblkhd;
}

static inline void test_check_equal(const char *file, int line, const char *text, long long actual,
                                    long long expected)
{
    if (actual != expected)
        test_fail(file, line, "%s is %lld, expected %lld", text, actual, expected);
}

static inline void test_check_near(const char *file, int line, const char *text, double actual,
                                   double expected, double tolerance)
{
    if (!(actual >= expected - tolerance && actual <= expected + tolerance))
        test_fail(file, line, "%s is %.17g, expected %.17g", text, actual, expected);
}

static inline void test_check_string(const char *file, int line, const char *text,
                                     const char *actual, const char *expected)
{
    if (strcmp(actual, expected) != 0)
        test_fail(file, line, "%s is \"%s\", expected \"%s\"", text, actual, expected);
}

static inline void test_check_contains(const char *file, int line, const char *text,
                                       const char *part)
{
    if (!strstr(text, part))
        test_fail(file, line, "\"%s\" does not contain \"%s\"", text, part);
}

static inline void test_check_class(const char *file, int line, const char *call, int code,
                                    int expected, const char *expected_name)
{
    int actual = MPI_SUCCESS, length;
    if (code != MPI_SUCCESS)
        MPI_Error_class(code, &actual);
    if (actual == expected)
        return;
    char message[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, message, &length);
    test_fail(file, line, "%s gave class %d (%s), expected %s", call, actual, message,
              expected_name);
}

static inline void test_check_error(const char *file, int line, const char *call, int code,
                                    int expected, const char *expected_name, const char *text)
{
    test_check_class(file, line, call, code, expected, expected_name);
    char message[MPI_MAX_ERROR_STRING], start[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, message, &(int){0});
    snprintf(start, sizeof start, "%.*s: %s", (int)strcspn(call, "("), call, text);
    test_check_contains(file, line, message, start);
}

/* A SplitMix64 generator. Ranks that open the same stream draw the same numbers. */
struct test_random {
    uint64_t state;
};

/* Scrambles the bits of a number, one to one. */
static inline uint64_t test_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline struct test_random test_random_stream(uint64_t stream)
{
    return (struct test_random){test_mix(test_mix(test_seed()) + stream)};
}

static inline uint64_t test_random_next(struct test_random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    return test_mix(random->state);
}

/* From 0 to limit - 1. */
static inline int test_random_below(struct test_random *random, int limit)
{
    CHECK(limit > 0);
    return (int)(test_random_next(random) % (uint64_t)limit);
}

/* From low to high, both included. */
static inline int test_random_between(struct test_random *random, int low, int high)
{
    return low + test_random_below(random, high - low + 1);
}

/* From 0 to limit, with each number of bits equally likely. */
static inline int test_random_log_uniform(struct test_random *random, int limit)
{
    int high = limit >> test_random_below(random, 33 - __builtin_clz((unsigned)limit | 1));
    return test_random_between(random, (high + 1) / 2, high);
}

#endif
