/* How a product is dealt out to blocks that stay on their multiprocessors and take one unit of
 * work after another. The host chooses the schedule; the kernels only follow it.
 *
 * A stack is one tile of C, or two above each other that a cluster of two blocks computes. Most
 * units are a whole stack. The last few stacks, too few to occupy the card, are each split along k
 * into several units, whose f32 sums a second kernel adds in a fixed order. */
#ifndef KERNELS_MATMUL_SCHEDULE_H
#define KERNELS_MATMUL_SCHEDULE_H

#include "matmul.h"
#include "tile_order.h"

struct tile_schedule {
    struct tile_shape tile;
    unsigned cluster; /* tiles in a stack */
    struct tile_grid stacks;
    unsigned steps;        /* slices of k */
    unsigned whole_stacks; /* these come first */
    unsigned split_stacks;
    unsigned splits; /* of each split stack; at most `steps` */
};

/* One block's part of a unit. */
struct work_unit {
    int top, left; /* of its tile in C */
    unsigned first_step, end_step;
    int partial; /* the tile of partial sums that it writes, or -1 if it writes C */
};

ANYWHERE unsigned schedule_units(const struct tile_schedule *schedule) {
    return schedule->whole_stacks + schedule->split_stacks * schedule->splits;
}

ANYWHERE struct work_unit schedule_unit(const struct tile_schedule *schedule, unsigned index,
                                        unsigned rank_in_cluster) {
    struct work_unit unit = {0, 0, 0, schedule->steps, -1};
    unsigned stack = index;
    if (index >= schedule->whole_stacks) {
        unsigned part = index - schedule->whole_stacks, split = part / schedule->split_stacks;
        unsigned each = schedule->steps / schedule->splits;
        unsigned longer = schedule->steps % schedule->splits; /* so many take one step more */
        stack = schedule->whole_stacks + part % schedule->split_stacks;
        unit.first_step = split * each + (split < longer ? split : longer);
        unit.end_step = unit.first_step + each + (split < longer);
        unit.partial = (int)(part * schedule->cluster + rank_in_cluster);
    }
    struct tile_place place = tile_at(schedule->stacks, stack);
    unit.top = (int)(place.row * schedule->cluster + rank_in_cluster) * schedule->tile.rows;
    unit.left = (int)place.column * schedule->tile.columns;
    return unit;
}

#endif
