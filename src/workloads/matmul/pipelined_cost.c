/* The cost model of simt.cu and mma.cu. It follows the busiest SM. The blocks that share an SM add
 * up their demands on its units, and hide each other's latency. */
#include "data/dtype.h"
#include "workloads/matmul/cost_model.h"

enum {
    SCHEDULERS = 4,             /* in an SM; each issues for its own warps */
    L1_BYTES_WANTED = 32 * KIB, /* more than L1 has when shared memory takes all it can */
    WARP_VECTOR_BYTES = 16 * WARP_THREADS,
};

/* One block's demands, in cycles. */
struct block_cost {
    double warps;
    double issue, memory, latency; /* per k-tile */
    double blocks_with_l1;         /* the most that leave enough L1 for its copies */
    double once;                   /* outside the main loop */
};

/* The copies of one input's k-tile. */
struct copies {
    double issue, l1_cycles; /* L1 and shared memory are one unit */
    double bytes;
    bool by_element;
};

static struct copies copies_of(const struct tiling_problem *problem, const struct tiling *tiling,
                               const struct pipelined_costs *cost, bool is_b) {
    const struct tile_kernel *kernel = &tiling->kernel;
    const struct tile_grid grid = tiling->schedule.cluster_tiles;
    const int64_t width = dtypes[problem->type].bytes,
                  pitch = is_b ? problem->b_pitch : problem->a_pitch;
    const bool k_major = !is_b || problem->b_transposed,
               transposes = k_major != (is_b ? kernel->b_k_major : kernel->a_k_major);
    const double mn = is_b ? kernel->tile.columns : kernel->tile.rows,
                 mn_inside =
                     is_b ? (double)problem->n / grid.columns : (double)problem->m / grid.rows,
                 k_inside = (double)problem->k / tiling->schedule.k_tiles;
    const double elements = mn * kernel->tile_k, rows = k_major ? mn_inside : k_inside,
                 row_bytes = (k_major ? k_inside : mn_inside) * (double)width;
    const double alignment = (double)count_min(pitch & -pitch, CACHE_LINE_BYTES);
    const bool by_element = transposes || pitch % ROW_ALIGNMENT;
    const double touched = rows * (pitch <= row_bytes
                                       ? row_bytes / CACHE_LINE_BYTES
                                       : 1 + fmax(row_bytes - alignment, 0) / CACHE_LINE_BYTES),
                 written = elements * (double)width / CACHE_LINE_BYTES,
                 through_l1 = pipelined_through_l1(problem, kernel, is_b) ? written : 0;
    return (struct copies){
        .by_element = by_element,
        .issue = by_element ? cost->element_copy * elements / WARP_THREADS
                            : cost->vector_copy * elements * (double)width / WARP_VECTOR_BYTES,
        .l1_cycles = cost->line_touched * touched + cost->line_written * written +
                     cost->line_through_l1 * through_l1,
        .bytes = rows * (row_bytes + (pitch > row_bytes ? fmax(SECTOR_BYTES - alignment, 0) : 0))};
}

static struct block_cost block_cost_of(const struct tiling_problem *problem,
                                       const struct tiling *tiling,
                                       const struct pipelined_costs *cost) {
    const struct tile_kernel *kernel = &tiling->kernel;
    const struct tile_grid grid = tiling->schedule.cluster_tiles;
    const struct copies a = copies_of(problem, tiling, cost, false),
                        b = copies_of(problem, tiling, cost, true);
    const double warps = (double)kernel->threads / WARP_THREADS,
                 elements = (double)kernel->tile.rows * kernel->tile.columns,
                 multiply_adds = elements * kernel->tile_k;
    const double fragments =
        multiply_adds * (1.0 / kernel->register_tile.rows + 1.0 / kernel->register_tile.columns) *
        dtypes[problem->type].bytes / WARP_VECTOR_BYTES;
    const double active =
        fmin((double)schedule_units(&tiling->schedule) / (double)problem->gpu.multiprocessors, 1);
    const double stored = (double)problem->m / grid.rows * (double)problem->n / grid.columns *
                          dtypes[result_type(problem->type)].bytes;
    const double issue =
        cost->multiply * multiply_adds / (double)problem->gpu.multiply_adds + a.issue + b.issue;
    return (struct block_cost){
        .warps = warps,
        .issue = smooth_max(issue, cost->fragment_read * fragments + a.l1_cycles + b.l1_cycles),
        .memory = (a.bytes + b.bytes) * smooth_max(cost->byte_to_sm, cost->byte_from_l2 * active),
        .latency = cost->latency / (double)(pipelined_stages(&problem->gpu, kernel) - 1),
        .blocks_with_l1 = a.by_element || b.by_element
                              ? (double)(problem->gpu.shared_bytes_per_sm - L1_BYTES_WANTED) /
                                    (double)pipelined_shared_bytes(&problem->gpu, kernel)
                              : INFINITY,
        .once = cost->block_per_warp * warps + cost->element_staged * elements * kernel->slices +
                cost->byte_stored * stored};
}

/* The time of `blocks` that share an SM, each with `k_tiles`. */
static double wave_cycles(const struct block_cost *block, const struct pipelined_costs *cost,
                          double blocks, double k_tiles) {
    if (blocks == 0)
        return 0;
    const double per_scheduler = blocks * block->warps / SCHEDULERS;
    const double issue = blocks * block->issue * ceil(per_scheduler) / per_scheduler *
                             (1 + cost->few_warps / ceil(per_scheduler)) +
                         cost->k_tile_alone / blocks;
    const double memory =
        blocks * block->memory * (blocks > block->blocks_with_l1 ? 1 + cost->small_l1 : 1);
    const double k_tile = smooth_max(smooth_max(issue, memory), block->latency);
    return k_tiles * k_tile + (blocks + cost->once_alone) * block->once + cost->block_latency;
}

double pipelined_cycles(const struct tiling_problem *problem, const struct tiling *tiling,
                        const struct pipelined_costs *cost) {
    const struct tile_schedule *schedule = &tiling->schedule;
    const struct block_cost block = block_cost_of(problem, tiling, cost);
    const int64_t multiprocessors = problem->gpu.multiprocessors,
                  resident = pipelined_resident_blocks(&problem->gpu, &tiling->kernel);
    const int64_t split_units = (int64_t)schedule->split_cluster_tiles * schedule->splits;
    const int64_t blocks[] = {ceil_div(schedule->unsplit_cluster_tiles, multiprocessors),
                              ceil_div(split_units, multiprocessors)},
                  k_tiles[] = {schedule->k_tiles, ceil_div(schedule->k_tiles, schedule->splits)};
    double cycles = 0;
    for (int i = 0; i < LENGTH_OF(blocks); i++) {
        const int64_t full_waves = blocks[i] / resident;
        cycles +=
            (double)full_waves * wave_cycles(&block, cost, (double)resident, (double)k_tiles[i]) +
            wave_cycles(&block, cost, (double)(blocks[i] % resident), (double)k_tiles[i]);
    }
    cycles = smooth_max(cycles, cost->byte_from_dram * dram_cycles(problem, 2)) + cost->launch +
             (schedule_units(schedule) > multiprocessors ? cost->full_gpu : 0);
    if (split_units == 0)
        return cycles;
    const double partial_bytes = (double)split_units * (double)problem->m /
                                 schedule->cluster_tiles.rows * (double)problem->n /
                                 schedule->cluster_tiles.columns *
                                 (double)accumulator_bytes(problem->type);
    return cycles + cost->reduce + cost->reduce_per_doubling * log2(schedule->splits) +
           cost->partial_byte * partial_bytes / (double)multiprocessors;
}
