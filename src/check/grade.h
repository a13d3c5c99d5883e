/* From the checkups of a machine's GPUs to a verdict on each test. */
#ifndef CHECK_GRADE_H
#define CHECK_GRADE_H

#include "check/checkup.h"

enum mark {
    MARK_PASSED,
    MARK_SKIPPED,
    MARK_WARNING,
    MARK_SLOW,
    MARK_FAILED,
    MARKS,
};

struct grade {
    enum mark mark;
    double value, peak_fraction; /* NaN where there is none */
    struct label figure;         /* the value, for people */
    struct failure why;          /* a skipped test may have a message and no cause */
};

struct grading {
    const struct probe *probe; /* whose records are checkups */
    int64_t expected_gpus;     /* 0 if not given */
    double soak_s;
    struct rate floors[TESTS]; /* with a value of 0 for none */
};

struct test_row {
    const char *name, *unit;
    const char *slowness; /* what it probably means, and what to do; NULL if it has no speed */
};

extern const struct test_row test_rows[TESTS];

/* Of a test that has a speed. */
static inline enum rate_kind rate_kind_of(enum test test) {
    return test == TEST_F32 || test == TEST_TENSOR ? RATE_FLOP : RATE_BYTES;
}

/* TEST_COUNT is of the machine, and ignores `gpu`. */
struct grade grade_of(const struct grading *grading, int gpu, enum test test);

/* grade_speed.c, for a measurement that passed. */
void grade_speed(const struct grading *grading, int gpu, enum test test, struct grade *grade);

static inline const struct checkup *checkup_of(const struct grading *grading, int gpu) {
    return (const struct checkup *)grading->probe->records + gpu;
}

/* Gives the grade that mark, and the cause and the message. */
#define GRADE(grade, its_mark, ...)                                                                \
    ((grade)->mark = (its_mark), failure_set(&(grade)->why, __VA_ARGS__))

/* Another process was on the card before cudakit. */
bool is_in_use(const struct grading *grading, int gpu);
void blame_other_process(struct grade *grade, enum mark mark, const char *consequence);

#endif
