/* The cost model of wgmma.cu. */
#include "workloads/matmul/cost_model.h"

#include "base/count.h"
#include "data/dtype.h"
#include "kernels/matmul/wgmma.h"

/* Quantities derived from a problem and a schedule. */
struct model {
    const struct tiling_problem *problem;
    const struct tile_schedule *schedule;
    const struct wgmma_costs *cost;
    const struct cache_costs *cache;
    double rows_inside, columns_inside; /* the fraction of the tiles that lies within C */
    double elements;                    /* of a tile */
    double words;                       /* 16-bit words of it that one block stores */
    double memory_factor;               /* on the cycles that L2 and DRAM take */
    double mma_cycles;                  /* per k-tile */
};

/* The rows of an operand's k-tile that the block at the last corner of C requests. */
struct requests {
    double inside, outside; /* of the matrix */
    double cut;             /* from its boxes, as in wgmma_launch.c */
    double misaligned;
};

static struct requests requests_of(const struct model *model, bool is_b) {
    const struct tiling_problem *problem = model->problem;
    const struct tile_shape tile = model->schedule->tile, cluster = model->schedule->cluster;
    const int peers = is_b ? cluster.rows : cluster.columns;
    const int64_t side = is_b ? problem->n : problem->m,
                  covered = is_b ? round_up(side, CONSUMER_COLUMNS)
                                 : count_max(round_up(side, SUBTILE_ROWS), tile.rows),
                  length = is_b ? tile.columns : tile.rows;
    const double rows = (double)length / peers, beyond = (double)(covered - side) / peers;
    const bool is_narrower = is_b && !problem->b_transposed && side < CONSUMER_COLUMNS,
               is_lower = !is_narrower && peers == 1 && side < length &&
                          (!is_b || length == CONSUMER_COLUMNS);
    return (struct requests){.inside = rows - beyond,
                             .outside = is_narrower || is_lower ? 0 : beyond,
                             .cut = is_lower      ? beyond
                                    : is_narrower ? beyond / 2 /* each row is still a request */
                                                  : 0,
                             .misaligned =
                                 (is_b ? problem->b_pitch : problem->a_pitch) % SWIZZLE_BYTES
                                     ? rows * (is_b ? model->columns_inside : model->rows_inside)
                                     : 0};
}

static double k_tile_cycles(const struct model *model, int64_t active_blocks) {
    const struct tile_schedule *schedule = model->schedule;
    const struct wgmma_costs *cost = model->cost;
    const struct tile_shape tile = schedule->tile;
    const struct requests a = requests_of(model, false), b = requests_of(model, true);
    const double received = tile.rows + tile.columns,
                 requested = (double)tile.rows / schedule->cluster.columns +
                             (double)tile.columns / schedule->cluster.rows,
                 cut = a.cut + b.cut, misaligned = a.misaligned + b.misaligned,
                 past_k = 1 - (double)model->problem->k_bytes / SWIZZLE_BYTES / schedule->k_tiles;
    const double from_l2 = a.inside + b.inside + cost->misaligned_from_l2 * misaligned;
    /* Concurrent clusters in a row or column of the raster read the same rows. */
    const struct tile_grid grid = schedule->cluster_tiles;
    const double readers_of_a = fmin(grid.columns,
                                     fmax((double)active_blocks /
                                              schedule_cluster_blocks(schedule) / grid.group_rows,
                                          1)),
                 distinct = a.inside / readers_of_a + b.inside / grid.group_rows,
                 unshared = a.inside / sqrt(readers_of_a) + b.inside / sqrt(grid.group_rows);
    const double limits[] = {
        cost->row_received * (received - cut),
        cost->row_requested *
                (requested - cut + cost->out_of_bounds_factor * (a.outside + b.outside) +
                 cost->misaligned_request * misaligned) +
            cost->row_unshared * unshared + cost->row_multicast * (received - requested) +
            cost->partial_k_tile * past_k * requested,
        model->memory_factor *
            (cost->row_from_l2 * from_l2 + model->cache->distinct_row * distinct) *
            (double)active_blocks,
        cost->k_tile + cost->k_tile_per_consumer * tile.columns / CONSUMER_COLUMNS,
        model->memory_factor *
            (model->cache->latency +
             cost->latency_per_peer * (schedule_tiles_per_cluster(schedule) - 1)) /
            wgmma_stages(tile),
    };
    double load_cycles = 0;
    for (int i = 0; i < LENGTH_OF(limits); i++)
        load_cycles = smooth_max(load_cycles, limits[i]);
    const double consumers = (double)tile.columns / CONSUMER_COLUMNS;
    const double mma_cycles =
        model->problem->type == TYPE_F8
            ? smooth_max(model->mma_cycles, model->mma_cycles / consumers + cost->promotion +
                                                cost->promotion_per_row * tile.rows)
            : model->mma_cycles;
    /* The pipeline hides the shorter of the two unless they are close, so this maximum is
     * sharper. */
    const double doublings = fmax(small_log2(schedule_cluster_blocks(schedule)) - 1.0, 0);
    return sqrt(smooth_max(load_cycles * load_cycles, mma_cycles * mma_cycles)) *
           (1 + cost->large_cluster * doublings);
}

/* The time of `units` work units, each a main loop of `k_tiles` and an epilogue. A wave is as many
 * units as the GPU runs at once. */
static double wave_cycles(const struct model *model, int64_t units, int64_t k_tiles,
                          double epilogue_cycles) {
    const int64_t blocks = schedule_cluster_blocks(model->schedule),
                  resident = model->problem->gpu.resident_clusters[blocks];
    const int64_t full_waves = units / resident, tail_units = units % resident;
    const double k_tiles_per_block = (double)ceil_div(k_tiles, model->schedule->cluster_splits);
    double cycles = (double)ceil_div(units, resident) * (model->cost->unit + epilogue_cycles);
    if (full_waves > 0)
        cycles += (double)full_waves * k_tiles_per_block * k_tile_cycles(model, resident * blocks);
    if (tail_units > 0)
        cycles += k_tiles_per_block * k_tile_cycles(model, tail_units * blocks);
    return cycles;
}

/* The work before the first main loop, with `occupied` the fraction of the SMs that get a block. */
static double launch_cycles(const struct model *model, double occupied) {
    const struct tile_schedule *schedule = model->schedule;
    const struct wgmma_costs *cost = model->cost;
    const unsigned blocks = schedule_cluster_blocks(schedule);
    return model->cache->launch + model->cache->full_gpu * occupied +
           (occupied > 0.5 ? model->cache->over_half_gpu : 0) +
           (blocks > 1 ? model->cache->cluster + cost->cluster_per_block * blocks : 0) +
           (schedule_tiles_per_cluster(schedule) > 1 ? model->cache->multicast : 0) +
           model->cache->first_load * (schedule->tile.rows + schedule->tile.columns);
}

/* The work after the last main loop: split-K reductions and deferred stores. */
static double tail_cycles(const struct model *model, double deferred) {
    const struct tile_schedule *schedule = model->schedule;
    const struct wgmma_costs *cost = model->cost;
    double cycles = 0;
    if (schedule->cluster_splits > 1)
        cycles += cost->cluster_split_k +
                  cost->element_exchanged * model->elements * (1 - 1.0 / schedule->cluster_splits);
    if (schedule->split_cluster_tiles == 0)
        return cycles + deferred * cost->element_stored_last * model->words;
    const double partials = (double)schedule->split_cluster_tiles * schedule->splits *
                            schedule_tiles_per_cluster(schedule);
    return cycles + model->cache->reduce + cost->reduce_per_split * schedule->splits +
           cost->partial_element * partials * model->elements * model->rows_inside *
               model->columns_inside;
}

/* Roughly the fraction of the time that the tensor cores are busy. The higher it is, the more the
 * power limit lowers the SM clock, and the fewer of its cycles the memory takes. */
static double tensor_share(const struct tiling_problem *problem) {
    enum {
        CYCLES_AT_HALF = 12000,
        MULTIPLY_ADD_BYTES_PER_CYCLE = 4096
    };
    const double m = (double)problem->m, n = (double)problem->n,
                 k_bytes = (double)problem->batch * (double)problem->k_bytes,
                 busy = m * n * k_bytes / MULTIPLY_ADD_BYTES_PER_CYCLE /
                        (double)problem->gpu.multiprocessors;
    return busy /
           (busy + CYCLES_AT_HALF + (m + n) * k_bytes / (double)problem->gpu.dram_bytes_per_cycle);
}

/* The fraction of a tile whose stores overlap the next main loop. */
static double deferred_share(enum element_type type, int rows) {
    const int buffers = WGMMA_DEFERRED_BUFFERS(type, rows),
              bytes = rows * CONSUMER_COLUMNS * dtypes[result_type(type)].bytes;
    return fmin((double)buffers * EPILOGUE_BUFFER_ROWS * SWIZZLE_BYTES / bytes, 1);
}

double wgmma_cycles(const struct tiling_problem *problem, const struct tiling *tiling,
                    const struct wgmma_costs *cost, const struct cache_costs *cache) {
    const struct tile_schedule *schedule = &tiling->schedule;
    const struct tile_shape tile = schedule->tile;
    const double instructions = problem->type == TYPE_F32 ? 6 : 4; /* wgmmas per k-tile */
    const double elements = (double)tile.rows * tile.columns;
    const int width = dtypes[result_type(problem->type)].bytes;
    const bool splits_sectors =
        (tiling->transposed ? problem->m : problem->n) * width % SECTOR_BYTES;
    const struct model model = {
        .problem = problem,
        .schedule = schedule,
        .cost = cost,
        .cache = cache,
        .rows_inside =
            (double)problem->m / schedule->cluster_tiles.rows / schedule->cluster.rows / tile.rows,
        .columns_inside = (double)problem->n / schedule->cluster_tiles.columns /
                          schedule->cluster.columns / tile.columns,
        .elements = elements,
        .memory_factor = 1 / (1 + cache->throttling * tensor_share(problem)),
        .words = elements * width / 2 / schedule->cluster_splits *
                 (1 + splits_sectors * cost->misaligned_store),
        .mma_cycles = instructions * elements / 128};
    const double deferred = tiling->transposed ? 0 : deferred_share(problem->type, tile.rows),
                 element_stored = tiling->transposed ? cost->element_stored_transposed
                                                     : deferred * cost->element_stored_deferred +
                                                           (1 - deferred) * cost->element_stored;
    const int64_t blocks = schedule_cluster_blocks(schedule);
    const double multiprocessors = (double)problem->gpu.resident_clusters[1];

    const double work =
        wave_cycles(&model, schedule->unsplit_cluster_tiles, schedule->k_tiles,
                    model.words * element_stored) +
        wave_cycles(&model, (int64_t)schedule->split_cluster_tiles * schedule->splits,
                    ceil_div(schedule->k_tiles, schedule->splits), 0);
    const double occupied =
        (double)(count_min(schedule_units(schedule), problem->gpu.resident_clusters[blocks]) *
                 blocks) /
        multiprocessors;
    const double copies = cost->l2_copies + cost->l2_copies_idle * fmin(4 * (1 - occupied), 1);
    return launch_cycles(&model, occupied) +
           smooth_max(work,
                      model.memory_factor * cache->byte_from_dram * dram_cycles(problem, copies)) +
           tail_cycles(&model, deferred);
}
