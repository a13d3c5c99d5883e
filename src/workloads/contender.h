/* What a trial does with one contender. */
#ifndef WORKLOADS_CONTENDER_H
#define WORKLOADS_CONTENDER_H

#include "workloads/workload.h"

static inline bool contender_is_in(const struct contender *contender) {
    return !contender->failure.cause;
}

/* Gives the contender that kernel and its plan, or the refusal as its failure. */
bool contender_plan(struct contender *contender, const struct kernel_row *kernel);

/* For timing it, with no check. */
struct runner contender_runner(struct contender *contender);

/* The median time of a contender that passed; otherwise NaN. */
double contender_seconds(const struct contender *contender);

/* Moves a verdict that does not pass into the contender's failure. */
void contender_conclude(struct contender *contender);

#endif
