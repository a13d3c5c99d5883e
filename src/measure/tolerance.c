#include "measure/tolerance.h"

#include "data/dtype.h"

struct tolerance tolerance_for(enum element_type type, int64_t k, bool zero_mean) {
    const struct dtype *result = &dtypes[result_type(type)];
    const struct dtype *sum = &dtypes[type == TYPE_F64 ? TYPE_F64 : TYPE_F32];
    /* Twice the usual unit: tensor cores truncate, and in f64 the reference rounds too. */
    double unit = ldexp(2, -sum->precision);
    double worst = (double)k + 16, likely = 16 + 2 * sqrt((double)k);
    /* f8 tensor cores keep about 14 bits within each 128 steps of k. */
    double within_slices = zero_mean ? 0x1p-9 : 0x1p-5;
    return (struct tolerance){
        .of_magnitude = unit * (zero_mean ? fmin(likely, worst) : worst) +
                        (type == TYPE_F8 ? within_slices : 0),
        .of_value = ldexp(1, -result->precision),
        .floor = result->smallest + (double)k * sum->smallest,
        .largest_sum = sum->largest,
        .largest_result = result->largest,
        .k = k,
    };
}

enum judgement judge_element(const struct tolerance *tolerance, double got, struct exact_sum exact,
                             struct norms *norms) {
    if (!isfinite(exact.value)) {
        if (isnan(exact.value) ? isnan(got) : got == exact.value)
            return tolerance->inputs_are_finite ? JUDGED_OVERFLOW : JUDGED_RIGHT;
        return tolerance->sums_may_overflow && !isfinite(got) ? JUDGED_OVERFLOW : JUDGED_WRONG;
    }
    double of_sum = tolerance->of_magnitude * exact.magnitude;
    double bound = of_sum + tolerance->of_value * (fabs(exact.value) + of_sum) + tolerance->floor;
    if (!isfinite(got)) {
        bool sum_overflows = exact.magnitude + of_sum > tolerance->largest_sum;
        bool result_overflows = isinf(got) && (got > 0 ? exact.value : -exact.value) + of_sum >
                                                  tolerance->largest_result;
        return sum_overflows || result_overflows ? JUDGED_OVERFLOW : JUDGED_WRONG;
    }
    long double error = (long double)got - exact.value;
    norms->error += error * error;
    norms->value += (long double)exact.value * exact.value;
    norms->magnitude += (long double)exact.magnitude * exact.magnitude;
    norms->count++;
    return fabsl(error) <= bound ? JUDGED_RIGHT : JUDGED_WRONG;
}

void norms_add(struct norms *total, const struct norms *part) {
    total->error += part->error;
    total->value += part->value;
    total->magnitude += part->magnitude;
    total->count += part->count;
}

bool norms_acceptable(const struct tolerance *tolerance, const struct norms *norms) {
    long double value = sqrtl(norms->value), magnitude = sqrtl(norms->magnitude);
    /* The size of the answer, or where terms cancel, of a sum of as many with random signs. */
    long double scale = fmaxl(value, magnitude / sqrtl((long double)tolerance->k + 1));
    long double of_sum = fminl(tolerance->of_magnitude * magnitude, scale / 8);
    return sqrtl(norms->error) <= of_sum + tolerance->of_value * (value + of_sum) +
                                      tolerance->floor * sqrtl((long double)norms->count);
}

double norms_relative_error(const struct norms *norms) {
    if (norms->value == 0)
        return norms->count > 0 && norms->error == 0 ? 0 : NAN;
    return (double)sqrtl(norms->error / norms->value);
}
