/* The one sequence of every timed workload: plan, allocate, time in turn, check. */
#ifndef WORKLOADS_TRIAL_H
#define WORKLOADS_TRIAL_H

#include "workloads/workload.h"

/* A contender that is refused, does not fit or is wrong has that in its own `failure`, and the rest
 * go on. False means bad usage, an interruption, or an error after which the device cannot be used;
 * the contenders that were not finished then have that failure too. Close the trial either way. */
bool trial_run(struct trial *trial, struct failure *failure);
void trial_close(struct trial *trial);

static inline bool contender_is_in(const struct contender *contender) {
    return !contender->failure.cause;
}

/* The median time of a contender that passed; otherwise NaN. */
double contender_seconds(const struct contender *contender);

/* Poisons the output, and the workspace too: what an earlier run left there could hide a step that
 * the next one skips. */
bool trial_poison(const struct trial *trial, struct failure *failure);

/* Moves a verdict that does not pass into the contender's failure. */
void contender_conclude(struct contender *contender);

#endif
