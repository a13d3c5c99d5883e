/* How a product is dealt out to blocks that stay on their multiprocessors and take one unit of
 * work after another. The host chooses the schedule; the kernels only follow it.
 *
 * A patch is the tiles of C that one cluster of blocks computes: one, two or four each
 * way. Most units are a whole patch. The last few patches, too few to occupy the card, are each
 * split along k into several units, whose f32 sums a second kernel adds in a fixed order.
 *
 * Where no cluster has more than one unit, it can have several layers of blocks. Each takes a part
 * of the unit's k, and they add their sums through shared memory, which costs far less. */
#ifndef KERNELS_MATMUL_SCHEDULE_H
#define KERNELS_MATMUL_SCHEDULE_H

#include "matmul.h"
#include "tile_order.h"

struct tile_schedule {
    struct tile_shape tile;
    struct tile_shape cluster; /* tiles in a patch */
    unsigned layers;           /* 1, 2, 4 or 8 */
    struct tile_grid patches;
    unsigned steps;         /* slices of k */
    unsigned whole_patches; /* these come first */
    unsigned split_patches;
    unsigned splits; /* of each split patch; at most steps / layers */
};

/* One block's part of a unit. */
struct work_unit {
    int top, left; /* of its tile in C */
    unsigned first_step, end_step;
    int partial; /* the tile of partial sums that it writes, or -1 if it writes C */
};

/* Of 1, 2, 4 or 8, by which a GPU shifts far faster than it divides. */
ANYWHERE unsigned small_log2(unsigned power) {
    return power / 2 - power / 8;
}

ANYWHERE unsigned schedule_patch_tiles(const struct tile_schedule *schedule) {
    return (unsigned)(schedule->cluster.rows * schedule->cluster.columns);
}

ANYWHERE unsigned schedule_cluster_blocks(const struct tile_schedule *schedule) {
    return schedule_patch_tiles(schedule) * schedule->layers;
}

/* Ranks in a cluster run down, then across, then through the layers. */
ANYWHERE unsigned schedule_layer(const struct tile_schedule *schedule, unsigned rank) {
    return rank >> small_log2(schedule_patch_tiles(schedule));
}

ANYWHERE struct tile_place place_in_patch(const struct tile_schedule *schedule, unsigned rank) {
    const unsigned down = (unsigned)schedule->cluster.rows,
                   across = (unsigned)schedule->cluster.columns;
    struct tile_place place = {rank & (down - 1), rank >> small_log2(down) & (across - 1)};
    return place;
}

ANYWHERE unsigned schedule_units(const struct tile_schedule *schedule) {
    return schedule->whole_patches + schedule->split_patches * schedule->splits;
}

/* Narrows a unit's steps to one of so many nearly equal parts. */
ANYWHERE void take_part(struct work_unit *unit, unsigned part, unsigned parts) {
    unsigned steps = unit->end_step - unit->first_step;
    unsigned each = steps / parts, longer = steps % parts; /* so many take one step more */
    unit->first_step += part * each + (part < longer ? part : longer);
    unit->end_step = unit->first_step + each + (part < longer);
}

ANYWHERE struct work_unit schedule_unit(const struct tile_schedule *schedule, unsigned index,
                                        unsigned rank) {
    struct work_unit unit = {0, 0, 0, schedule->steps, -1};
    const unsigned tiles = schedule_patch_tiles(schedule), tile = rank & (tiles - 1);
    unsigned patch = index;
    if (index >= schedule->whole_patches) {
        unsigned part = index - schedule->whole_patches;
        patch = schedule->whole_patches + part % schedule->split_patches;
        take_part(&unit, part / schedule->split_patches, schedule->splits);
        unit.partial = (int)(part * tiles + tile);
    }
    if (schedule->layers > 1)
        take_part(&unit, schedule_layer(schedule, rank), schedule->layers);
    const struct tile_place place = tile_at(schedule->patches, patch);
    const struct tile_place within = place_in_patch(schedule, rank);
    unit.top = ((int)place.row * schedule->cluster.rows + (int)within.row) * schedule->tile.rows;
    unit.left = ((int)place.column * schedule->cluster.columns + (int)within.column) *
                schedule->tile.columns;
    return unit;
}

#endif
