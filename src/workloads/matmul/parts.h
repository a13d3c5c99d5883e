/* What the files of this folder provide for the table in matmul.c. */
#ifndef WORKLOADS_MATMUL_PARTS_H
#define WORKLOADS_MATMUL_PARTS_H

#include "kernels/matmul/matmul.h"
#include "workloads/workload.h"

static inline struct matmul_args product_of(const struct trial *trial) {
    return (struct matmul_args){.a = trial->device_a,
                                .b = trial->device_b,
                                .c = trial->output.data,
                                .m = trial->problem.m,
                                .n = trial->problem.n,
                                .k = trial->problem.k,
                                .type = trial->problem.type};
}

/* rungs.c: the kernels for any card. */
planner plan_naive, plan_tiled, plan_simt, plan_mma;
bool enqueue_mma(const struct contender *contender, struct failure *failure);
bool enqueue_one_launch(const struct contender *contender, struct failure *failure);

/* Refuses an empty k, and sides that do not fit the 32-bit counters of the tuned kernels. */
bool suits_tuned_kernel(const char *name, const struct problem *problem, struct failure *failure);

/* hopper.c */
planner plan_wgmma;
bool enqueue_wgmma(const struct contender *contender, struct failure *failure);

/* emulated.c */
planner plan_emulated;
bool set_up_emulated(struct contender *contender, struct failure *failure);
bool enqueue_emulated(const struct contender *contender, struct failure *failure);

/* rival.c */
planner plan_cublas;
bool set_up_cublas(struct contender *contender, struct failure *failure);
bool enqueue_cublas(const struct contender *contender, struct failure *failure);

/* verify.c: every element against f64. The checks work on windows of C of this many elements. */
#define WINDOW_ELEMENTS (4 * MIB)
bool verify_prepare(struct trial *trial, struct failure *failure);
bool verify_product(struct contender *contender, struct failure *failure);

/* Host memory for WINDOW_ELEMENTS (or all of C, if that is less) of any type. */
void *verify_scratch(const struct trial *trial);

/* integers.c: the exact test. */
bool examine_on_integers(struct trial *trial, struct failure *failure);

#endif
