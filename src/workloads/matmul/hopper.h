/* The host's side of the wgmma kernel, for inputs that have been staged. */
#ifndef WORKLOADS_MATMUL_HOPPER_H
#define WORKLOADS_MATMUL_HOPPER_H

#include "kernels/matmul/wgmma.h"
#include "workloads/matmul/staging.h"

struct hopper_job {
    struct staging staging;
    struct tile_schedule schedule;
    int64_t partials_offset, ranges_offset; /* in the workspace; ranges are for f32 only */
};

/* A plan carries its job, so that a run spends no time on choosing. */
static inline struct hopper_job job_of(const struct contender *contender) {
    struct hopper_job job;
    _Static_assert(sizeof job <= sizeof contender->plan.details, "a plan has room for a job");
    memcpy(&job, contender->plan.details, sizeof job);
    return job;
}

/* Refuses other cards, and shapes that the kernel cannot count. */
bool hopper_can_run(const char *name, const struct device *device, const struct problem *problem,
                    struct failure *failure);

/* For a job that has its staging: chooses the schedule, makes room for partial sums, and plans. */
bool hopper_plan(const struct device *device, const struct problem *problem, struct hopper_job *job,
                 struct plan *plan, struct failure *failure);

/* Multiplies, and adds up split tiles. */
bool hopper_enqueue(const struct contender *contender, struct failure *failure);

#endif
