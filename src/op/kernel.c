/* The kernels of the predefined operations. Switches find them, as a table would need relocating.
 */
#include "op/kernel.h"
#include "base/integers.h"
#include "op/half.h"
#include "op/vector.h"
#include <math.h>
#include <stdbool.h>

/* Formulas over vectors. Integer arithmetic is unsigned, so that it wraps. */
#define ADD(a, b) ((a) + (b))
#define MULTIPLY(a, b) ((a) * (b))
#define LESSER(a, b) VECTOR_SELECT((b) < (a), b, a)
#define GREATER(a, b) VECTOR_SELECT((b) > (a), b, a)
#define BOTH(a, b) (((a) != 0) & ((b) != 0) & 1)
#define EITHER(a, b) ((((a) | (b)) != 0) & 1)
#define JUST_ONE(a, b) ((((a) != 0) ^ ((b) != 0)) & 1)
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))

/* Of two NaNs a processor keeps the first, and the compiler may order each loop's operands as it
 * likes. So where the left operand is a NaN, the right one is replaced with zero. */
#define UNLESS_NAN(a, b) (__typeof__(a))(((a) == (a)) & (__typeof__((a) == (a)))(b))
#define REAL_ADD(a, b) ((a) + UNLESS_NAN(a, b))
#define REAL_MULTIPLY(a, b) ((a)*UNLESS_NAN(a, b))

/* Lanes hold real and imaginary parts by turns. For the same reason, all NaNs come out alike. */
#define COMPLEX_MULTIPLY(a, b)                                                                    \
    __extension__({                                                                               \
        __typeof__(a) real, imaginary, swapped, sign;                                             \
        _Pragma("GCC unroll 16") for (size_t lane = 0; lane < sizeof(a) / sizeof((a)[0]); lane++) \
        {                                                                                         \
            real[lane] = (a)[lane & ~1];                                                          \
            imaginary[lane] = (a)[lane | 1];                                                      \
            swapped[lane] = (b)[lane ^ 1];                                                        \
            sign[lane] = lane & 1 ? 1 : -1;                                                       \
        }                                                                                         \
        __typeof__(a) product = real * (b) + imaginary * swapped * sign;                          \
        VECTOR_SELECT(product == product, product, (__typeof__(a)){0} + NAN);                     \
    })

/* Formulas for the types that have no vectors. */
#define ONE_NAN(value) ((value) == (value) ? (value) : NAN)
#define SCALAR_ADD(a, b) ONE_NAN((a) + (b))
#define SCALAR_MULTIPLY(a, b) ONE_NAN((a) * (b))
#define SCALAR_LESSER(a, b) ((b) < (a) ? (b) : (a))
#define SCALAR_GREATER(a, b) ((b) > (a) ? (b) : (a))

/* Stores a value, with zeros for the padding of a long double. */
#define STORE(to, type, value)                                    \
    do {                                                          \
        size_t used = _Generic((type)0, long double               \
                               : LONG_DOUBLE_VALUE_BYTES, default \
                               : sizeof(type));                   \
        memcpy(to, &(type){value}, used);                         \
        memset((to) + used, 0, sizeof(type) - used);              \
    } while (0)

#define SCALAR_KERNEL(name, type, formula)                           \
    static void name(KERNEL_PARAMETERS)                              \
    {                                                                \
        for (int64_t done = 0; done < bytes; done += sizeof(type)) { \
            type a, b;                                               \
            memcpy(&a, (const char *)left + done, sizeof a);         \
            memcpy(&b, (const char *)right + done, sizeof b);        \
            STORE((char *)out + done, type, formula(a, b));          \
        }                                                            \
    }

#define COMPLEX_PRODUCT_KERNEL(name, type)                                                      \
    static void name(KERNEL_PARAMETERS)                                                         \
    {                                                                                           \
        for (int64_t done = 0; done < bytes; done += 2 * sizeof(type)) {                        \
            type a[2], b[2];                                                                    \
            memcpy(a, (const char *)left + done, sizeof a);                                     \
            memcpy(b, (const char *)right + done, sizeof b);                                    \
            STORE((char *)out + done, type, ONE_NAN(a[0] * b[0] - a[1] * b[1]));                \
            STORE((char *)out + done + sizeof(type), type, ONE_NAN(a[0] * b[1] + a[1] * b[0])); \
        }                                                                                       \
    }

/* Keeps the pair whose value `beats` the other's or, failing that, whose index is lower. */
#define LOCATION_KERNEL(name, value_type, index_type, beats)                                    \
    static void name(KERNEL_PARAMETERS)                                                         \
    {                                                                                           \
        typedef struct __attribute__((packed, may_alias)) {                                     \
            value_type value;                                                                   \
            index_type index;                                                                   \
        } pair;                                                                                 \
        const pair *a = left, *b = right;                                                       \
        for (pair *to = out, *end = (pair *)((char *)out + bytes); to < end; a++, b++, to++) {  \
            bool second =                                                                       \
                b->value beats a->value || (!(a->value beats b->value) && b->index < a->index); \
            *to = second ? *b : *a;                                                             \
        }                                                                                       \
    }

#define WRAPPING_KERNELS(KERNEL, bits, type) \
    KERNEL(sum_int##bits, type, ADD)         \
    KERNEL(prod_int##bits, type, MULTIPLY)   \
    KERNEL(land_int##bits, type, BOTH)       \
    KERNEL(lor_int##bits, type, EITHER)      \
    KERNEL(lxor_int##bits, type, JUST_ONE)

#define VECTOR_ORDER_KERNELS(name, type)    \
    VECTOR_KERNEL(min_##name, type, LESSER) \
    VECTOR_KERNEL(max_##name, type, GREATER)

#define SCALAR_ORDER_KERNELS(name, type)           \
    SCALAR_KERNEL(min_##name, type, SCALAR_LESSER) \
    SCALAR_KERNEL(max_##name, type, SCALAR_GREATER)

#define INTEGER_KERNELS(bits)                             \
    WRAPPING_KERNELS(VECTOR_KERNEL, bits, uint##bits##_t) \
    VECTOR_ORDER_KERNELS(int##bits, int##bits##_t)        \
    VECTOR_ORDER_KERNELS(uint##bits, uint##bits##_t)

#define VECTOR_REAL_KERNELS(bits, type)                 \
    VECTOR_KERNEL(sum_real##bits, type, REAL_ADD)       \
    VECTOR_KERNEL(prod_real##bits, type, REAL_MULTIPLY) \
    VECTOR_ORDER_KERNELS(real##bits, type)              \
    GROUPED_VECTOR_KERNEL(prod_complex##bits, type, 2, COMPLEX_MULTIPLY)

#define SCALAR_ARITHMETIC_KERNELS(bits, type)             \
    SCALAR_KERNEL(sum_real##bits, type, SCALAR_ADD)       \
    SCALAR_KERNEL(prod_real##bits, type, SCALAR_MULTIPLY) \
    COMPLEX_PRODUCT_KERNEL(prod_complex##bits, type)

#define LOCATION_KERNELS(name, value_type, index_type)        \
    LOCATION_KERNEL(minloc_##name, value_type, index_type, <) \
    LOCATION_KERNEL(maxloc_##name, value_type, index_type, >)

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
WRAPPING_KERNELS(SCALAR_KERNEL, 128, unsigned __int128)
SCALAR_ORDER_KERNELS(int128, __int128)
VECTOR_KERNEL(band, uint8_t, AND)
VECTOR_KERNEL(bor, uint8_t, OR)
VECTOR_KERNEL(bxor, uint8_t, XOR)

#ifdef __FLT16_MAX__
SCALAR_ARITHMETIC_KERNELS(16, _Float16) /* op/half.c has the others */
#endif
VECTOR_REAL_KERNELS(32, float)
VECTOR_REAL_KERNELS(64, double)
SCALAR_ARITHMETIC_KERNELS(80, long double)
SCALAR_ORDER_KERNELS(real80, long double)
SCALAR_ARITHMETIC_KERNELS(128, real128)
SCALAR_ORDER_KERNELS(real128, real128)

LOCATION_KERNELS(short, short, int)
LOCATION_KERNELS(int, int, int)
LOCATION_KERNELS(long, long, int)
LOCATION_KERNELS(float, float, int)
LOCATION_KERNELS(double, double, int)
LOCATION_KERNELS(long_double, long double, int)
LOCATION_KERNELS(two_floats, float, float)
LOCATION_KERNELS(two_doubles, double, double)

#define KEY(id, scalar) ((id)*SCALAR_COUNT + (scalar))
#define CASE(op, scalar, kernel)        \
    case KEY(OP_##op, SCALAR_##scalar): \
        return kernel;

#define INTEGER_CASES(SCALAR, name, bits) \
    CASE(SUM, SCALAR, sum_int##bits)      \
    CASE(PROD, SCALAR, prod_int##bits)    \
    CASE(MIN, SCALAR, min_##name)         \
    CASE(MAX, SCALAR, max_##name)         \
    CASE(LAND, SCALAR, land_int##bits)    \
    CASE(LOR, SCALAR, lor_int##bits)      \
    CASE(LXOR, SCALAR, lxor_int##bits)    \
    CASE(BAND, SCALAR, band)              \
    CASE(BOR, SCALAR, bor)                \
    CASE(BXOR, SCALAR, bxor)

#define ARITHMETIC_CASES(bits)            \
    CASE(SUM, REAL##bits, sum_real##bits) \
    CASE(PROD, REAL##bits, complex ? prod_complex##bits : prod_real##bits)

#define REAL_CASES(bits)                                   \
    ARITHMETIC_CASES(bits)                                 \
    CASE(MIN, REAL##bits, complex ? NULL : min_real##bits) \
    CASE(MAX, REAL##bits, complex ? NULL : max_real##bits)

static op_kernel *number_kernel(enum op_id id, enum scalar scalar, bool complex)
{
    switch (KEY(id, scalar)) {
        INTEGER_CASES(INT8, int8, 8)
        INTEGER_CASES(INT16, int16, 16)
        INTEGER_CASES(INT32, int32, 32)
        INTEGER_CASES(INT64, int64, 64)
        INTEGER_CASES(INT128, int128, 128)
        INTEGER_CASES(UINT8, uint8, 8)
        INTEGER_CASES(UINT16, uint16, 16)
        INTEGER_CASES(UINT32, uint32, 32)
        INTEGER_CASES(UINT64, uint64, 64)
#ifdef __FLT16_MAX__
        ARITHMETIC_CASES(16)
#endif
        REAL_CASES(32)
        REAL_CASES(64)
        REAL_CASES(80)
        REAL_CASES(128)
    default:
        return NULL;
    }
}

static op_kernel *location_kernel(bool least, enum scalar scalar, bool real_index)
{
#define PICK(name) (least ? minloc_##name : maxloc_##name)
    switch (scalar) {
    case SCALAR_INT16:
        return PICK(short);
    case SCALAR_INT32:
        return PICK(int);
    case SCALAR_INT64:
        return PICK(long);
    case SCALAR_REAL32:
        return real_index ? PICK(two_floats) : PICK(float);
    case SCALAR_REAL64:
        return real_index ? PICK(two_doubles) : PICK(double);
    default:
        return PICK(long_double);
    }
#undef PICK
}

op_kernel *kernel_find(enum op_id id, enum family family, enum scalar scalar)
{
    if (family == FAMILY_PAIR || family == FAMILY_REAL_PAIR) {
        if (id != OP_MINLOC && id != OP_MAXLOC)
            return NULL;
        return location_kernel(id == OP_MINLOC, scalar, family == FAMILY_REAL_PAIR);
    }
    bool logical_op = id == OP_LAND || id == OP_LOR || id == OP_LXOR;
    if (family >= FAMILY_OPAQUE || (family == FAMILY_LOGICAL && !logical_op))
        return NULL;
    bool is_half = family == FAMILY_REAL && scalar_size(scalar) == 2;
    op_kernel *kernel = is_half ? half_kernel(id, scalar) : NULL;
    return kernel ? kernel : number_kernel(id, scalar, family == FAMILY_COMPLEX);
}

void kernel_apply_fetching(op_kernel *kernel, const char *own, const char *arrival,
                           bool own_is_left, char *out, int64_t bytes)
{
    enum { BLOCK_BYTES = 512 };
    const char *left = own_is_left ? own : arrival, *right = own_is_left ? arrival : own;
    for (int64_t done = 0, fetched = 0; done < bytes; done += BLOCK_BYTES) {
        int64_t wanted = min64(done + CPU_FETCH_AHEAD, bytes);
        cpu_fetch(arrival, fetched, wanted);
        fetched = wanted;
        kernel(left + done, right + done, out + done, min64(bytes - done, BLOCK_BYTES));
    }
}
