/* The element types as the host sees them. The conversions here share nothing with CUDA's, so they
 * can judge a kernel's. */
#ifndef DATA_DTYPE_H
#define DATA_DTYPE_H

#include "kernels/entry.h"

#include <math.h>
#include <string.h>

struct dtype {
    const char *name, *aliases;
    int bytes;
    bool is_integer;
    int precision;   /* whole numbers below 2^precision are exact */
    double largest;  /* finite value */
    double smallest; /* positive value */
};

extern const struct dtype dtypes[TYPE_COUNT];

#define TYPE_BIT(type) (1U << (type))
#define FLOAT_TYPES                                                                                \
    (TYPE_BIT(TYPE_F16) | TYPE_BIT(TYPE_BF16) | TYPE_BIT(TYPE_F32) | TYPE_BIT(TYPE_F64))
#define INTEGER_TYPES (TYPE_BIT(TYPE_I32) | TYPE_BIT(TYPE_I64))

/* The byte that fills an output before a checked run: a NaN that no arithmetic produces, or an
 * unlikely integer. */
static inline unsigned char poison_of(enum element_type type) {
    return dtypes[type].is_integer ? 0xa5 : 0xff;
}

bool is_poison(enum element_type type, const void *array, int64_t index);

/* Floats of 16 bits: a sign, an exponent, and `fraction_bits` more. */
enum {
    F16_FRACTION_BITS = 10,
    BF16_FRACTION_BITS = 7,
    F64_FRACTION_BITS = 52,
    F64_BIAS = 1023,
};

static inline double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + F64_BIAS) << F64_FRACTION_BITS;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static inline double widen_16_bits(uint16_t code, int fraction_bits) {
    int all_ones = 0x7fff >> fraction_bits, bias = all_ones / 2;
    int exponent = (code & 0x7fff) >> fraction_bits, fraction = code & ((1 << fraction_bits) - 1);
    if (exponent == all_ones)
        return fraction ? NAN : (code >> 15 ? -INFINITY : INFINITY);
    int significand = fraction | (exponent > 0) << fraction_bits;
    return (1 - 2 * (code >> 15)) * (double)significand *
           power_of_two(exponent + (exponent == 0) - bias - fraction_bits);
}

/* Rounds to nearest, ties to even. */
static inline uint16_t narrow_to_16_bits(double value, int fraction_bits) {
    int all_ones = 0x7fff >> fraction_bits, bias = all_ones / 2;
    uint64_t infinity = (uint64_t)all_ones << fraction_bits, code;
    double size = fabs(value);
    if (isnan(value))
        return (uint16_t)(infinity | 1U << (fraction_bits - 1));
    if (size < power_of_two(1 - bias)) {
        code = (uint64_t)rint(size * power_of_two(bias - 1 + fraction_bits));
    } else {
        int dropped = F64_FRACTION_BITS - fraction_bits;
        memcpy(&code, &size, sizeof code);
        code += ((uint64_t)1 << (dropped - 1)) - 1 + (code >> dropped & 1);
        code = (code >> dropped) - ((uint64_t)(F64_BIAS - bias) << fraction_bits);
    }
    return (uint16_t)((code < infinity ? code : infinity) | (signbit(value) ? 0x8000 : 0));
}

/* For the float types. */
static inline double load_real(enum element_type type, const void *array, int64_t index) {
    switch (type) {
    case TYPE_F16:
        return widen_16_bits(((const uint16_t *)array)[index], F16_FRACTION_BITS);
    case TYPE_BF16:
        return widen_16_bits(((const uint16_t *)array)[index], BF16_FRACTION_BITS);
    case TYPE_F64:
        return ((const double *)array)[index];
    default:
        return ((const float *)array)[index];
    }
}

static inline void store_real(enum element_type type, void *array, int64_t index, double value) {
    switch (type) {
    case TYPE_F16:
        ((uint16_t *)array)[index] = narrow_to_16_bits(value, F16_FRACTION_BITS);
        break;
    case TYPE_BF16:
        ((uint16_t *)array)[index] = narrow_to_16_bits(value, BF16_FRACTION_BITS);
        break;
    case TYPE_F64:
        ((double *)array)[index] = value;
        break;
    default:
        ((float *)array)[index] = (float)value;
    }
}

/* For the integer types. Storing wraps. */
static inline int64_t load_integer(enum element_type type, const void *array, int64_t index) {
    return type == TYPE_I32 ? ((const int32_t *)array)[index] : ((const int64_t *)array)[index];
}

static inline void store_integer(enum element_type type, void *array, int64_t index,
                                 uint64_t value) {
    if (type == TYPE_I32)
        ((uint32_t *)array)[index] = (uint32_t)value;
    else
        ((uint64_t *)array)[index] = value;
}

#endif
