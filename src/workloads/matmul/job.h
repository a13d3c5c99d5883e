/* One kernel on one product, from its plan to its launches; and what the files of this folder
 * provide for the table in matmul.c. */
#pragma once

#include "data/dtype.h"
#include "workloads/matmul/tiling.h"
#include "workloads/rotation.h"

/* An input as a kernel reads it. */
struct packed_input {
    int64_t matrices, rows, columns, pitch_bytes;
    int64_t offset; /* in the workspace; COUNT_UNKNOWN if it stays where it is */
};

struct ozaki_plan {
    int64_t sums[2], scales[2], residues[2], spreads, products; /* in the workspace */
    bool uses_wgmma;
};

/* All that is decided beforehand, so that a timed run spends no time on choosing. */
struct matmul_plan {
    struct launch launch; /* of the main kernel; zero for cuBLAS */
    bool below_card_limit;
    bool is_slower_than_fma; /* so `best` passes over it */
    int64_t workspace_bytes;
    struct packed_input inputs[2];
    bool triggers_early; /* as in struct pipelined_args */
    bool through_l1[2];  /* likewise */
    bool transposed;     /* as in struct tiling */
    bool b_k_major;      /* as the kernel reads it */
    struct tile_schedule schedule;
    int64_t gemv_tiles;                     /* as in struct gemv_args; zero for other kernels */
    int64_t partials_offset, ranges_offset; /* in the workspace */
    struct ozaki_plan ozaki;
    struct cublas_product *cublas;
    int cublas_candidate;
};

struct matmul_job {
    const struct matmul_kernel *kernel;
    const struct device *device;
    struct shape block; /* that the variant asks for */
    enum cache_state cache;
    struct matmul_args product; /* its pointers are set after the planning, like the next two */
    struct stream stream;
    char *workspace;
    struct matmul_plan plan;
};

/* With --cache rotate the product's pointers differ from one launch to the next. */
static inline bool rotate_job(const struct run *run, struct matmul_job *job, struct work *work,
                              struct failure *failure) {
    struct matmul_args *product = &job->product;
    return rotate_work(run, (struct operand_pointers){&product->a, &product->b, &product->c}, work,
                       failure);
}

/* Fills in the plan, which starts as zero, or fails with cause_unsupported to refuse the product.
 * Allocates nothing. */
typedef bool matmul_planner(struct matmul_job *job, struct failure *failure);

/* Once, before the timing, when the inputs are on the device. It fails with cause_bad_input if
 * their values do not suit the kernel, and `best` then takes its place. */
typedef bool matmul_set_up(struct matmul_job *job, const struct run *run, struct failure *failure);

struct matmul_kernel {
    struct kernel_info info;
    enum instruction instruction;
    bool is_emulated, never_best;
    matmul_planner *plan;
    matmul_set_up *set_up; /* may be NULL */
    queue_work *enqueue;   /* of a struct matmul_job */
};

/* Returns the offset of so many more bytes of workspace. */
static inline int64_t reserve_workspace(struct matmul_plan *plan, int64_t bytes) {
    const int64_t offset = plan->workspace_bytes;
    plan->workspace_bytes = count_add(offset, round_up(bytes, KIB));
    return offset;
}

static inline bool prepare_main_launch(const struct matmul_job *job, struct failure *failure) {
    int64_t resident_blocks;
    return device_prepare_launch(job->device, &job->plan.launch, &resident_blocks, failure);
}

/* portable.c */
matmul_planner plan_naive, plan_tiled;
queue_work enqueue_one_launch;

/* tuned.c. This refuses an empty k, and sides that do not fit the kernels' 32-bit counters. */
matmul_planner suits_tuned_kernel;

/* For inputs that have their places in the plan, with elements of `width` bytes. */
struct tiling_problem tiling_problem_of(const struct matmul_job *job, int width);

/* Enters the chosen schedule in the plan, with room for its partial results. */
bool plan_tiling(struct matmul_job *job, const struct tiling_problem *problem,
                 struct tiling *tiling, struct failure *failure);

/* prepare_main_launch, with dependent launch where the GPU and its code have that. */
bool prepare_dependent_launch(struct matmul_job *job, int min_capability, struct failure *failure);

/* Of A, B and C, with a shared input counted for each product. */
int64_t product_bytes(const struct matmul_args *product);

/* For a kernel that reads most of its data once. Hopper's L2 has two partitions, and also keeps
 * data in that of the SM that reads it. So data that nearly fills L2 stays there only if each block
 * returns to the same SM, whereas dependent launch gives it whichever SM is free first. */
bool depends_on_placement(const struct matmul_job *job);

/* Adds up the partial results, if the schedule has any. */
bool enqueue_reduce(const struct matmul_job *job, struct failure *failure);

/* pipelined.c: simt.cu and mma.cu. */
matmul_planner plan_pipelined;
queue_work enqueue_pipelined;

/* simt.c */
matmul_planner plan_simt;
queue_work enqueue_simt;

/* tma.c */
matmul_planner plan_tma;
queue_work enqueue_tma;

/* wgmma.c and wgmma_launch.c. Those named `packed` are for inputs that already have their places in
 * the plan. */
matmul_planner plan_wgmma, suits_hopper, plan_packed_wgmma;
queue_work enqueue_wgmma, enqueue_packed_wgmma;

/* The width of what the tensor cores read: f32 reaches them as pairs of f16. */
static inline int wgmma_input_width(enum element_type type) {
    return dtypes[type == TYPE_F32 ? TYPE_F16 : type].bytes;
}

/* emulated.c for f32, and ozaki.c for f64. */
matmul_planner plan_emulated, plan_ozaki;
matmul_set_up set_up_emulated, set_up_ozaki;
queue_work enqueue_emulated, enqueue_ozaki;

/* cublas.c */
matmul_planner plan_cublas;
matmul_set_up set_up_cublas;
queue_work enqueue_cublas;
