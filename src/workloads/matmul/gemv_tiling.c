/* The blocks of gemv.cu, from the problem's shape and the GPU's attributes. */
#include "data/dtype.h"
#include "kernels/matmul/gemv.h"
#include "workloads/matmul/cost_model.h"

enum {
    BLOCK_THREADS = 256, /* at least */
    MIN_SLICES = 8,      /* unless k is too short to give each four elements */
};

/* The greatest that is at most `limit`, or 1. */
static int64_t power_of_two_within(int64_t limit) {
    int64_t power = 1;
    while (2 * power <= limit)
        power *= 2;
    return power;
}

static int64_t slices_near(const struct tiling_problem *problem, int64_t wanted, int64_t max) {
    return power_of_two_within(count_min(count_clamp(wanted, MIN_SLICES, max), problem->k / 4));
}

/* DRAM is fastest if it is read in order, so a block takes few rows, with many threads. But a few
 * long rows would load the SMs unevenly, so then each SM gets at most one block. */
static struct gemv_tiling k_major_blocks(const struct tiling_problem *problem, int64_t all_groups,
                                         bool in_one_wave) {
    enum {
        BYTES_PER_SLICE = 32,
        LONG_ROW_SLICES = 512,
        FEW_GROUPS_PER_SM = 4
    };
    const int64_t multiprocessors = problem->gpu.multiprocessors,
                  wanted = problem->k_bytes / BYTES_PER_SLICE,
                  groups_per_sm = ceil_div(all_groups, multiprocessors),
                  resident = GEMV_MAX_THREADS / groups_per_sm;
    if (wanted >= LONG_ROW_SLICES && groups_per_sm <= FEW_GROUPS_PER_SM)
        return (struct gemv_tiling){.slices = slices_near(problem, resident, LONG_ROW_SLICES),
                                    .groups = groups_per_sm};
    const int64_t slices =
        slices_near(problem, in_one_wave ? count_min(wanted, resident) : wanted, BLOCK_THREADS);
    return (struct gemv_tiling){.slices = slices, .groups = BLOCK_THREADS / slices};
}

/* Each block reads a strip of columns, as wide as leaves a block for every other SM. They advance
 * along k together, and more threads than half of the resident ones only let them drift apart. */
static struct gemv_tiling n_major_blocks(const struct tiling_problem *problem, int64_t all_groups) {
    enum {
        MAX_SLICES = 128,
        MIN_GROUPS = 4,
        MAX_STRIP_BYTES = 2 * CACHE_LINE_BYTES
    };
    const int64_t multiprocessors = problem->gpu.multiprocessors,
                  slices = slices_near(problem, multiprocessors * GEMV_MAX_THREADS / 2 / all_groups,
                                       MAX_SLICES),
                  max_groups = MAX_STRIP_BYTES / GEMV_THREAD_RESULTS / dtypes[problem->type].bytes,
                  groups = count_clamp(2 * all_groups / multiprocessors, MIN_GROUPS, max_groups);
    return (struct gemv_tiling){
        .slices = slices, .groups = count_max(power_of_two_within(groups), BLOCK_THREADS / slices)};
}

/* One SM can draw little more than its share of DRAM's bandwidth, so nearly all need equal work.
 * From L2 it can draw more. Otherwise simt.cu does better, with split-K. */
static bool has_enough_blocks(const struct tiling_problem *problem, int64_t blocks) {
    const int64_t multiprocessors = problem->gpu.multiprocessors;
    return dram_cycles(problem, 1) > 0 ? blocks >= round_up(blocks, multiprocessors) * 3 / 4
                                       : blocks >= multiprocessors * 2 / 5;
}

struct gemv_tiling choose_gemv_tiling(const struct tiling_problem *problem, bool in_one_wave) {
    if ((problem->m != 1 && problem->n != 1) ||
        (problem->type != TYPE_F32 && problem->type != TYPE_F64))
        return (struct gemv_tiling){0};
    const bool k_major = problem->n == 1 || problem->b_transposed;
    const int64_t product_groups = ceil_div(problem->m * problem->n, GEMV_THREAD_RESULTS),
                  all_groups = product_groups * problem->batch;
    struct gemv_tiling tiling = k_major ? k_major_blocks(problem, all_groups, in_one_wave)
                                        : n_major_blocks(problem, all_groups);
    tiling.k_major = k_major;
    tiling.is_aligned =
        (problem->n == 1 ? problem->a_pitch : problem->b_pitch) % ROW_ALIGNMENT == 0;
    tiling.tiles = ceil_div(product_groups, tiling.groups);
    /* Strips of single elements are slow too. Short blocks still beat a second kernel. */
    const int64_t blocks = tiling.tiles * problem->batch;
    const bool has_bandwidth = has_enough_blocks(problem, blocks) && (k_major || tiling.is_aligned),
               is_short = tiling.groups * GEMV_THREAD_RESULTS * problem->k_bytes <= 128 * KIB;
    return (has_bandwidth || is_short) && blocks <= INT32_MAX ? tiling : (struct gemv_tiling){0};
}
