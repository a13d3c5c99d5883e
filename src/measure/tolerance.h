/* How far an honest matrix product may lie from the exact one. docs/architecture.md derives the
 * bounds. */
#ifndef MEASURE_TOLERANCE_H
#define MEASURE_TOLERANCE_H

#include "kernels/matmul/reference.h"

struct tolerance {
    double of_magnitude; /* the rounding of the sum, for each unit of sum |a b| */
    double of_value;     /* the rounding to the result's type */
    double floor;        /* underflow */
    double largest_sum, largest_result;
    int64_t k;
    /* Of a user's data; both start as false. */
    bool inputs_are_finite; /* so a reference that is not has overflowed itself */
    bool sums_may_overflow; /* so an infinity may meet its opposite, and give NaN */
};

/* `zero_mean` promises random signs, whose rounding errors mostly cancel, and tightens the bound.
 */
struct tolerance tolerance_for(enum element_type type, int64_t k, bool zero_mean);

enum judgement {
    JUDGED_RIGHT,
    JUDGED_OVERFLOW, /* not finite, and the type cannot hold the sum */
    JUDGED_WRONG,
};

/* Sums of squares over the finite elements. The squares of f64 values need a wider range. */
struct norms {
    long double error, value, magnitude;
    int64_t count;
};

/* Judges one element, and adds it to *norms. */
enum judgement judge_element(const struct tolerance *tolerance, double got, struct exact_sum exact,
                             struct norms *norms);

void norms_add(struct norms *total, const struct norms *part);

/* At large k the bound for one element grows past the element itself. This one does not. */
bool norms_acceptable(const struct tolerance *tolerance, const struct norms *norms);

/* |C - exact| / |exact|; NaN if that has no meaning. */
double norms_relative_error(const struct norms *norms);

#endif
