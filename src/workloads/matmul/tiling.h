/* The rule that chooses a tuned kernel's tile and split-K factor: list every candidate, estimate
 * its time from the problem's shape and the GPU's attributes (cost_model.h), and take the minimum.
 * Nothing is timed, so the same problem on the same GPU always gets the same plan. */
#pragma once

#include "device/facts.h"
#include "kernels/matmul/pipelined.h"
#include "measure/timer.h"
#include "workloads/result.h"

enum {
    CACHE_LINE_BYTES = 128,
    SECTOR_BYTES = 32,
};

/* What the rule knows of a GPU. Where the device does not say, it holds a typical value. */
struct gpu_resources {
    int64_t capability, multiprocessors, l2_bytes;
    int64_t shared_bytes_per_block, shared_bytes_per_sm, threads_per_sm;
    int64_t dram_bytes_per_cycle;
    int64_t multiply_adds; /* per cycle and SM, with the problem's instruction and type */
    /* For wgmma: how many clusters run at once, indexed by their size of 1, 2, 4 or 8 blocks. */
    int64_t resident_clusters[MAX_CLUSTER_BLOCKS + 1];
};

struct tiling_problem {
    enum instruction instruction; /* selects simt, mma or wgmma */
    enum element_type type;
    int64_t m, n, k, batch;
    int64_t k_bytes;          /* of a row of A, as the kernel reads it */
    int64_t a_pitch, b_pitch; /* in bytes */
    bool b_transposed;
    enum cache_state cache; /* whether the inputs can be in L2 */
    struct gpu_resources gpu;
};

struct tiling {
    struct tile_schedule schedule;
    bool transposed;           /* in wgmma: the schedule is that of the transposed product */
    int index;                 /* of the instantiation, in simt and mma; zero in wgmma */
    struct tile_kernel kernel; /* likewise */
    double cycles;             /* estimated */
};

/* All but resident_clusters. */
struct gpu_resources gpu_resources_of(const struct device_facts *facts,
                                      enum instruction instruction, enum element_type type);

/* For simt and mma: a block's stages and dynamic shared memory, and how many blocks fit on an SM.
 */
int64_t pipelined_stages(const struct gpu_resources *gpu, const struct tile_kernel *kernel);
int64_t pipelined_shared_bytes(const struct gpu_resources *gpu, const struct tile_kernel *kernel);
int64_t pipelined_resident_blocks(const struct gpu_resources *gpu,
                                  const struct tile_kernel *kernel);

/* Whether an input's copies are better off in L1. Those that bypass it send L2 up to four times as
 * many requests if rows split sectors, or are shorter than the k-tile's. */
bool pipelined_through_l1(const struct tiling_problem *problem, const struct tile_kernel *kernel,
                          bool is_b);

/* The product B^T A^T, whose result is C^T. */
static inline struct tiling_problem transposed_problem(const struct tiling_problem *problem) {
    struct tiling_problem transposed = *problem;
    transposed.m = problem->n, transposed.n = problem->m;
    transposed.a_pitch = problem->b_pitch, transposed.b_pitch = problem->a_pitch;
    return transposed;
}

static inline int64_t accumulator_bytes(enum element_type type) {
    return type == TYPE_F64 ? 8 : 4;
}

typedef void tiling_visitor(void *context, const struct tiling *tiling);

/* Visits every candidate that can compute the problem on its GPU. */
void list_tilings(const struct tiling_problem *problem, tiling_visitor *visit, void *context);

/* Its tile has no rows if there is no candidate. */
struct tiling choose_tiling(const struct tiling_problem *problem);

/* For gemv.cu: a block has `groups` of threads for different results, each with `slices` of k. */
struct gemv_tiling {
    bool k_major, is_aligned; /* the matrix */
    int64_t slices, groups;
    int64_t tiles; /* of one product; zero if the problem does not suit that kernel */
};

/* `in_one_wave` prefers blocks that are all resident at once. */
struct gemv_tiling choose_gemv_tiling(const struct tiling_problem *problem, bool in_one_wave);
