/* The cost model: a tuned kernel's estimated time with a tiling, in SM cycles. Only the ranking
 * of estimates for one problem is meaningful. */
#pragma once

#include "workloads/matmul/tiling.h"

#include <math.h>

/* Each cost is in cycles, or is a factor. tests/bench/fit_costs.c fits them to times from Hopper
 * cards, so each also absorbs whatever the model leaves out. A row is 128 bytes. */
// clang-format off
#define WGMMA_COSTS(X) \
    X(row_received, 1.3)                     /* by an SM */ \
    X(row_requested, 1.58)                   /* from its TMA unit */ \
    X(row_unshared, 2.94)                    /* extra; less if other SMs read it at once */ \
    X(out_of_bounds_factor, 2.18)            /* extra, for a row outside the matrix */ \
    X(partial_k_tile, 7.51)                  /* extra, for a row that lies wholly past k */ \
    X(misaligned_request, 0.37)              /* extra, for a row across two cache lines */ \
    X(row_multicast, 0.0901) \
    X(row_from_l2, 0.0092)                   /* for the whole GPU */ \
    X(misaligned_from_l2, 2.69)              /* extra, for a misaligned row */ \
    X(k_tile, 189) \
    X(k_tile_per_consumer, 43.4) \
    X(promotion, 73.2)                       /* of a k-tile in f8; other consumers hide it */ \
    X(promotion_per_row, 1.09) \
    X(latency_per_peer, 9.31) \
    X(large_cluster, 0.00549)                /* a fraction, for each doubling past two blocks */ \
    X(unit, 977) \
    X(element_stored, 0.0843) \
    X(element_stored_deferred, 0.0517) \
    X(element_stored_transposed, 0.118) \
    X(element_stored_last, 0.036) \
    X(misaligned_store, 1.17)                /* a fraction, if rows of C split sectors */ \
    X(cluster_per_block, 19.3) \
    X(cluster_split_k, 96.2) \
    X(element_exchanged, 0.36)               /* in cluster split-K */ \
    X(reduce_per_split, 3.66) \
    X(partial_element, 0.00669) \
    X(l2_copies, 2.29)                       /* see dram_cycles */ \
    X(l2_copies_idle, 0.38)                  /* more if SMs idle, as blocks then change SMs */

/* Those of wgmma that depend on where the inputs are, and on whether launches overlap:
 * X(name, with a warm cache, with a cold one, in rotation). */
#define CACHE_COSTS(X) \
    X(distinct_row, 0.00416, 0.0218, 0.00958) /* extra, for a row's first reader */ \
    X(throttling, 0.497, 0.02, 0.155)        /* see tensor_share */ \
    X(first_load, 6.5, 9.6, 11.8)            /* for each row, before the pipeline is full */ \
    X(latency, 1140, 2150, 1090)             /* of a k-tile; divided by the pipeline stages */ \
    X(launch, 116, 6240, 625) \
    X(cluster, 73.4, 1470, 435) \
    X(multicast, 232, 152, 682)              /* for the cluster barrier before the first load */ \
    X(reduce, 4260, 8620, 4670) \
    X(byte_from_dram, 0.788, 1.81, 0.69)     /* over its time at peak bandwidth */ \
    X(over_half_gpu, 582, 30, 556)           /* too few SMs are free for a dependent launch */ \
    X(full_gpu, 675, 108, 194)               /* none is */

/* X(name, for simt, for mma, for mma in f64). Cycles are those of one SM, so they carry over to
 * other GPUs. line_written, line_through_l1 and once_alone are fitted only in the second column. */
#define PIPELINED_COSTS(X) \
    X(multiply, 1.08, 0.969, 0.903)          /* over its time at the peak rate */ \
    X(fragment_read, 1.73, 3.27, 1.16)       /* a warp's 16-byte loads from shared memory */ \
    X(line_written, 0.01, 0.599, 0.01)       /* to shared memory, zeros included */ \
    X(line_through_l1, 0.7, 1.15, 0.7)       /* extra */ \
    X(vector_copy, 0.364, 0.318, 1.54)       /* a warp's */ \
    X(element_copy, 0.877, 2.05, 2.35) \
    X(k_tile_alone, 240, 130, 77.2)          /* which other blocks on the SM hide */ \
    X(few_warps, 0.152, 0.0689, 0.393)       /* a fraction, with one warp for each scheduler */ \
    X(latency, 370, 446, 1100)               /* divided by the k-tiles in flight */ \
    X(byte_to_sm, 0.0423, 0.0103, 0.0191) \
    X(byte_from_l2, 0.0421, 0.0182, 0.0243)  /* with all SMs loading */ \
    X(small_l1, 0.45, 0.45, 0.491)           /* a fraction, if element copies have little L1 */ \
    X(line_touched, 1.17, 0.4, 0.382)        /* by a copy */ \
    X(block_latency, 409, 1830, 483) \
    X(block_per_warp, 11.2, 26.6, 129) \
    X(once_alone, 0.01, 0.829, 0.01)         /* a fraction of a block's prologue and epilogue */ \
    X(element_staged, 0.255, 0.0753, 0.188) \
    X(byte_stored, 0.00568, 0.00355, 0.0102) \
    X(byte_from_dram, 0.7, 0.97, 0.863)      /* over its time at peak bandwidth */ \
    X(launch, 832, 943, 1500) \
    X(full_gpu, 93.5, 57.7, 195)             /* with no early dependent launch */ \
    X(reduce, 3090, 3250, 3780) \
    X(reduce_per_doubling, 485, 239, 220)    /* of the split-K factor */ \
    X(partial_byte, 0.0493, 0.114, 0.0882)
// clang-format on

#define AS_MEMBER(name, ...) double name;
struct costs {
    struct wgmma_costs {
        WGMMA_COSTS(AS_MEMBER)
    } wgmma;
    struct cache_costs {
        CACHE_COSTS(AS_MEMBER)
    } cache[CACHE_STATES];
    struct pipelined_costs {
        PIPELINED_COSTS(AS_MEMBER)
    } simt, mma, mma_f64;
};
#undef AS_MEMBER

extern const struct costs fitted_costs;

double estimate_cycles(const struct tiling_problem *problem, const struct tiling *tiling,
                       const struct costs *costs);

/* estimate_cycles for each kind of kernel. */
double wgmma_cycles(const struct tiling_problem *problem, const struct tiling *tiling,
                    const struct wgmma_costs *cost, const struct cache_costs *cache);
double pipelined_cycles(const struct tiling_problem *problem, const struct tiling *tiling,
                        const struct pipelined_costs *cost);

/* At peak bandwidth, for what does not stay in L2 from one launch to the next. A large L2 has two
 * partitions, and holds 1 to 2 `copies` of the data on average. */
double dram_cycles(const struct tiling_problem *problem, double copies);

/* The time of two overlapping activities: near the larger, and somewhat more if they are close. */
static inline double smooth_max(double one, double other) {
    return sqrt(sqrt(one * one * one * one + other * other * other * other));
}
