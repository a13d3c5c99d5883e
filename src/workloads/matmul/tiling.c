#include "workloads/matmul/tiling.h"

#include "base/count.h"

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

struct tile_schedule make_schedule(int64_t m, int64_t n, int64_t steps, int64_t multiprocessors,
                                   struct tile_shape tile, int cluster, int64_t splits) {
    enum {
        BAND_ROWS = 2048
    };
    int64_t stack_rows = (int64_t)tile.rows * cluster;
    int64_t down = count_pieces(m, stack_rows), across = count_pieces(n, tile.columns);
    int64_t split_stacks = splits > 1 ? down * across % (multiprocessors / cluster) : 0;
    return (struct tile_schedule){
        .tile = tile,
        .cluster = (unsigned)cluster,
        .stacks = {.down = (unsigned)down,
                   .across = (unsigned)across,
                   .band = (unsigned)count_min(down, BAND_ROWS / stack_rows)},
        .steps = (unsigned)steps,
        .whole_stacks = (unsigned)(down * across - split_stacks),
        .split_stacks = (unsigned)split_stacks,
        .splits = split_stacks ? (unsigned)splits : 1,
    };
}

/* In clocks of one multiprocessor. */
static double estimate(const struct tile_schedule *schedule, int64_t multiprocessors) {
    const double rows = schedule->tile.rows, columns = schedule->tile.columns;
    const double multiplying = rows * columns / 32;
    const double fetching = (rows + columns / schedule->cluster) * 128 / 40;
    const double step = fmax(multiplying, fetching) + 0.05 * fetching, storing = 200 + 4 * columns;
    const int64_t clusters = multiprocessors / schedule->cluster;

    double time =
        (double)count_pieces(schedule->whole_stacks, clusters) * (schedule->steps * step + storing);
    if (schedule->split_stacks) {
        double partials = (double)schedule->split_stacks * schedule->splits * schedule->cluster;
        time += (double)count_pieces(schedule->steps, schedule->splits) * step + 4000 +
                partials * rows * columns * 4 * 2 / 2000;
    }
    return time + (schedule->cluster > 1 ? 500 : 0);
}

struct tile_schedule choose_wgmma_schedule(int64_t m, int64_t n, int64_t steps,
                                           int64_t multiprocessors) {
    struct tile_schedule best = {0};
    double least = INFINITY;
    for (int option = 0; option < 2 * 4 * 2; option++) {
        struct tile_shape tile = {.rows = 128 - option / 8 * 64,
                                  .columns = 256 - option / 2 % 4 * 64};
        int cluster = 1 + option % 2;
        if (cluster > multiprocessors)
            continue;
        struct tile_schedule split = make_schedule(m, n, steps, multiprocessors, tile, cluster, 2);
        int64_t most_splits = split.split_stacks
                                  ? count_min(multiprocessors / cluster / split.split_stacks, steps)
                                  : 1;
        for (int64_t splits = 1; splits <= most_splits; splits++) {
            struct tile_schedule schedule =
                make_schedule(m, n, steps, multiprocessors, tile, cluster, splits);
            double time = estimate(&schedule, multiprocessors);
            if (time < least) {
                least = time;
                best = schedule;
            }
        }
    }
    return best;
}
