/* The one sequence of every timed workload: plan, allocate, time in turn, check. */
#ifndef WORKLOADS_TRIAL_H
#define WORKLOADS_TRIAL_H

#include "workloads/contender.h"

/* A contender that is refused, does not fit or is wrong has that in its own `failure`, and the rest
 * go on; it may come with one. False means bad usage, an interruption, or an error after which the
 * device cannot be used; the contenders that were not finished then have that failure too. Close
 * the trial either way. */
bool trial_run(struct trial *trial, struct failure *failure);
bool trial_close(struct trial *trial, bool succeeded, struct failure *failure); /* as scope_close */

/* Whether the problem would fit if so much more of the host's memory were taken first. */
bool trial_fits_beside(const struct trial *trial, int64_t host_bytes, struct failure *failure);

/* Poisons the output, and the workspace too: what an earlier run left there could hide a step that
 * the next one skips. */
bool trial_poison(const struct trial *trial, struct failure *failure);

/* One more run of a contender that has passed: poisoned before, and checked after. */
bool trial_rerun(struct contender *contender, enqueuer *enqueue, struct failure *failure);

#endif
