/* How a product is dealt out to blocks that stay on their multiprocessors and take one unit of
 * work after another. The host chooses the schedule; the kernels only follow it.
 *
 * A patch is the tiles of C that one cluster of blocks computes: one or two down, one or two
 * across. Most units are a whole patch. The last few patches, too few to occupy the card, are each
 * split along k into several units, whose f32 sums a second kernel adds in a fixed order. */
#ifndef KERNELS_MATMUL_SCHEDULE_H
#define KERNELS_MATMUL_SCHEDULE_H

#include "matmul.h"
#include "tile_order.h"

struct tile_schedule {
    struct tile_shape tile;
    struct tile_shape cluster; /* tiles in a patch */
    struct tile_grid patches;
    unsigned steps;         /* slices of k */
    unsigned whole_patches; /* these come first */
    unsigned split_patches;
    unsigned splits; /* of each split patch; at most `steps` */
};

/* One block's part of a unit. */
struct work_unit {
    int top, left; /* of its tile in C */
    unsigned first_step, end_step;
    int partial; /* the tile of partial sums that it writes, or -1 if it writes C */
};

ANYWHERE unsigned schedule_cluster_blocks(const struct tile_schedule *schedule) {
    return (unsigned)(schedule->cluster.rows * schedule->cluster.columns);
}

/* A block's tile within its cluster's patch. Ranks run down first. */
ANYWHERE struct tile_place place_in_cluster(struct tile_shape cluster, unsigned rank) {
    unsigned paired_down = (unsigned)cluster.rows - 1;
    struct tile_place place = {rank & paired_down, rank >> paired_down};
    return place;
}

ANYWHERE unsigned schedule_units(const struct tile_schedule *schedule) {
    return schedule->whole_patches + schedule->split_patches * schedule->splits;
}

ANYWHERE struct work_unit schedule_unit(const struct tile_schedule *schedule, unsigned index,
                                        unsigned rank_in_cluster) {
    struct work_unit unit = {0, 0, 0, schedule->steps, -1};
    unsigned patch = index;
    if (index >= schedule->whole_patches) {
        unsigned part = index - schedule->whole_patches, split = part / schedule->split_patches;
        unsigned each = schedule->steps / schedule->splits;
        unsigned longer = schedule->steps % schedule->splits; /* so many take one step more */
        patch = schedule->whole_patches + part % schedule->split_patches;
        unit.first_step = split * each + (split < longer ? split : longer);
        unit.end_step = unit.first_step + each + (split < longer);
        unit.partial = (int)(part * schedule_cluster_blocks(schedule) + rank_in_cluster);
    }
    struct tile_place place = tile_at(schedule->patches, patch);
    struct tile_place within = place_in_cluster(schedule->cluster, rank_in_cluster);
    unit.top = ((int)place.row * schedule->cluster.rows + (int)within.row) * schedule->tile.rows;
    unit.left = ((int)place.column * schedule->cluster.columns + (int)within.column) *
                schedule->tile.columns;
    return unit;
}

#endif
