/* The host's view of simt.cu and mma.cu. Each is instantiated for several tiles, and both run the
 * main loop of pipeline.cuh. */
#pragma once

#include "schedule.h"

/* A one-dimensional grid of a block for each work unit. The schedule has no clusters. */
struct pipelined_args {
    struct matmul_args product;
    struct tile_schedule schedule;
    void *partials; /* of the accumulator type */
    /* Lets a dependent kernel launch before the main loop, not after it. That hides more of its
     * latency, but its blocks then go to whichever SMs have room, and so unevenly. */
    bool triggers_early;
    bool through_l1[2]; /* A's and B's 16-byte copies do not bypass L1 */
};

/* One instantiation, with what the cost model needs to know of it. */
struct tile_kernel {
    struct kernel_entry entry;
    struct tile_shape tile;
    struct tile_shape register_tile; /* of a thread in simt, and of a warp in mma */
    int tile_k;
    int slices; /* groups of threads that each multiply a part of every k-tile */
    int threads;
    int max_blocks; /* on one SM, as far as its registers go */
    int stages;     /* from sm_80 on; before that there are two */
    int stage_bytes, epilogue_bytes;
    bool a_k_major, b_k_major; /* in shared memory */
    /* Otherwise B must lie the same way, in rows aligned to 16 bytes, and so must a k-major A. */
    bool any_layout;
    bool chooses_cache; /* otherwise it ignores through_l1 */
};

/* Past the last instantiation of the type, the result is zero. */
KERNEL_EXPORT struct tile_kernel matmul_simt_kernel(enum element_type type, int index);
KERNEL_EXPORT struct tile_kernel matmul_mma_kernel(enum element_type type, bool b_k_major,
                                                   int index);
KERNEL_EXPORT struct tile_kernel matmul_mma_f8_kernel(int index); /* called by the last */
