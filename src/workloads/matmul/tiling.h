/* Rules that choose tiles from the shape of a product and the size of the card. Each estimates the
 * time of every option and takes the least, so the same product always gets the same plan. */
#ifndef WORKLOADS_MATMUL_TILING_H
#define WORKLOADS_MATMUL_TILING_H

#include "kernels/matmul/schedule.h"

struct tile_shape choose_simt_tile(int64_t m, int64_t n, int64_t multiprocessors);

struct tiling_task {
    int64_t m, n;
    int64_t steps; /* slices of k */
    enum element_type type;
    int64_t a_pitch, b_pitch; /* in bytes */
    int64_t multiprocessors, l2_bytes;
    int64_t quads; /* clusters of four blocks that the card holds at once */
};

int64_t resident_clusters(const struct tiling_task *task, struct tile_shape cluster);

struct tile_schedule choose_wgmma_schedule(const struct tiling_task *task);

#endif
