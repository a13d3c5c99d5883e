#include "workloads/matmul/tiling.h"

#include "base/count.h"
#include "kernels/matmul/wgmma.h"

#include <math.h>

struct tile_shape choose_simt_tile(int64_t m, int64_t n, int64_t multiprocessors) {
    static const struct {
        struct tile_shape tile;
        double speed; /* of a busy multiprocessor, relative to the largest tile's */
    } options[] = {{{128, 256}, 1.0}, {{64, 64}, 0.65}};

    struct tile_shape best = options[0].tile;
    double least = INFINITY;
    for (int i = 0; i < LENGTH_OF(options); i++) {
        struct tile_shape tile = options[i].tile;
        int64_t tiles = count_pieces(m, tile.rows) * count_pieces(n, tile.columns);
        double time = (double)count_pieces(tiles, count_max(multiprocessors, 1)) * tile.rows *
                      tile.columns / options[i].speed;
        if (time < least) {
            least = time;
            best = tile;
        }
    }
    return best;
}

int64_t resident_clusters(const struct tiling_task *task, struct tile_shape cluster) {
    int blocks = cluster.rows * cluster.columns;
    return blocks == 4 ? task->quads : task->multiprocessors / blocks;
}

/* One option: the patches that do not fill a last round of the card are split `splits` ways. */
static struct tile_schedule make_schedule(const struct tiling_task *task, struct tile_shape tile,
                                          struct tile_shape cluster, int64_t splits) {
    enum {
        BAND_ROWS = 2048
    };
    int64_t patch_rows = (int64_t)tile.rows * cluster.rows;
    int64_t down = count_pieces(task->m, patch_rows),
            across = count_pieces(task->n, (int64_t)tile.columns * cluster.columns);
    int64_t split_patches = splits > 1 ? down * across % resident_clusters(task, cluster) : 0;
    return (struct tile_schedule){
        .tile = tile,
        .cluster = cluster,
        .patches = {.down = (unsigned)down,
                    .across = (unsigned)across,
                    .band = (unsigned)count_min(down, BAND_ROWS / patch_rows)},
        .steps = (unsigned)task->steps,
        .whole_patches = (unsigned)(down * across - split_patches),
        .split_patches = (unsigned)split_patches,
        .splits = split_patches ? (unsigned)splits : 1,
    };
}

/* What things cost, in clocks of a multiprocessor; a row is 128 bytes. These were fitted to the
 * times of every option on some forty shapes on an H100, and only their proportions matter. */
static const struct {
    double row_requested; /* by the copy engine */
    double ragged_factor; /* on a row that straddles two cache lines */
    double row_shared;    /* within a cluster */
    double row_from_l2;   /* for the whole card */
    double latency;       /* of a slice, which the depth of the ring divides */
    double element_stored, cluster_start;
    double reduce_start, partial_element, each_split;
    double memory_bytes_per_clock;
    double power; /* arithmetic, even on padding, lowers the clock */
} cost = {
    .row_requested = 0.4,
    .ragged_factor = 4.4,
    .row_shared = 2.4,
    .row_from_l2 = 0.016,
    .latency = 1600,
    .element_stored = 0.09,
    .cluster_start = 1400,
    .reduce_start = 7000,
    .partial_element = 0.004,
    .each_split = 900,
    .memory_bytes_per_clock = 1200,
    .power = 0.35,
};

/* Limits that overlap: near the largest, and somewhat more where several are close. */
static double overlapped(const double *limits, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += limits[i] * limits[i] * limits[i] * limits[i];
    return sqrt(sqrt(sum));
}

static double tensor_clocks(const struct tiling_task *task, struct tile_shape tile) {
    const double instructions = task->type == TYPE_F32 ? 6 : 4; /* in a slice */
    return instructions * tile.rows * tile.columns / 128;
}

/* One round of the card, in which `clusters` each do `steps` slices of a tile and store it. */
static double round_clocks(const struct tiling_task *task, const struct tile_schedule *schedule,
                           int64_t clusters, int64_t steps) {
    const struct tile_shape tile = schedule->tile, cluster = schedule->cluster;
    const double real_rows = (double)count_min(tile.rows, task->m),
                 slice_rows = tile.rows + tile.columns;
    const double requested =
        real_rows / cluster.columns * (task->a_pitch % SWIZZLE_BYTES ? cost.ragged_factor : 1) +
        (double)tile.columns / cluster.rows *
            (task->b_pitch % SWIZZLE_BYTES ? cost.ragged_factor : 1);
    const int stages = WGMMA_STAGES(tile.rows, tile.columns);
    const double shared = (cluster.columns - 1) * tile.rows + (cluster.rows - 1) * tile.columns;
    const double limits[] = {
        tensor_clocks(task, tile),
        /* Shared memory moves a row a clock: in once, and out for each consumer that needs it. */
        slice_rows + (double)tile.rows / WARPGROUP_ROWS * (WARPGROUP_ROWS + tile.columns),
        cost.row_requested * requested + cost.row_shared * shared,
        cost.row_from_l2 * requested * (double)clusters * schedule_cluster_blocks(schedule),
        cost.latency / stages,
    };
    return clusters == 0 ? 0
                         : (double)steps * overlapped(limits, LENGTH_OF(limits)) +
                               cost.element_stored * real_rows * tile.columns;
}

static double estimate(const struct tiling_task *task, const struct tile_schedule *schedule) {
    const int64_t resident = resident_clusters(task, schedule->cluster),
                  whole = schedule->whole_patches;
    const int64_t full_rounds = whole / resident,
                  split_units = (int64_t)schedule->split_patches * schedule->splits;
    const double blocks = schedule_cluster_blocks(schedule);
    const double bytes = (double)task->steps * SWIZZLE_BYTES * (double)(task->m + task->n) +
                         2 * (double)task->m * (double)task->n;
    const double limits[] = {
        (double)full_rounds * round_clocks(task, schedule, resident, task->steps) +
            round_clocks(task, schedule, whole % resident, task->steps) +
            round_clocks(task, schedule, split_units, count_pieces(task->steps, schedule->splits)),
        bytes > (double)task->l2_bytes ? bytes / cost.memory_bytes_per_clock : 0,
    };
    double arithmetic = (double)(whole + schedule->split_patches) * blocks * (double)task->steps *
                        tensor_clocks(task, schedule->tile);
    double clocks = overlapped(limits, LENGTH_OF(limits)) +
                    cost.power * arithmetic / (double)task->multiprocessors +
                    (blocks > 1 ? cost.cluster_start : 0);
    if (split_units > 0)
        clocks += cost.reduce_start + cost.each_split * schedule->splits +
                  cost.partial_element * (double)split_units * blocks *
                      (double)count_min(schedule->tile.rows, task->m) * schedule->tile.columns;
    return clocks;
}

struct choice_so_far {
    struct tile_schedule schedule;
    double clocks;
};

static void consider(const struct tiling_task *task, struct tile_shape tile,
                     struct tile_shape cluster, struct choice_so_far *best) {
    const int64_t resident = resident_clusters(task, cluster);
    if (resident == 0)
        return;
    int64_t left_over = make_schedule(task, tile, cluster, 2).split_patches;
    int64_t most_splits = left_over ? count_min(resident / left_over, task->steps) : 1;
    for (int64_t splits = 1; splits <= most_splits; splits++) {
        struct tile_schedule schedule = make_schedule(task, tile, cluster, splits);
        double clocks = estimate(task, &schedule);
        if (clocks < best->clocks)
            *best = (struct choice_so_far){schedule, clocks};
    }
}

struct tile_schedule choose_wgmma_schedule(const struct tiling_task *task) {
    static const struct tile_shape clusters[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}};
    struct choice_so_far best = {.clocks = INFINITY};
    for (int rows = 128; rows > 0; rows -= WARPGROUP_ROWS)
        for (int columns = task->type == TYPE_F32 ? WIDEST_SPLIT_TILE : 256; columns > 0;
             columns -= 64)
            for (int i = 0; i < LENGTH_OF(clusters); i++)
                consider(task, (struct tile_shape){rows, columns}, clusters[i], &best);
    return best.schedule;
}
