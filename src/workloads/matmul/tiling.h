/* Rules that choose tiles from the shape of a product and the size of the card. Each estimates the
 * time of every option and takes the least, so the same product always gets the same plan. */
#ifndef WORKLOADS_MATMUL_TILING_H
#define WORKLOADS_MATMUL_TILING_H

#include "kernels/matmul/schedule.h"

struct tile_shape choose_simt_tile(int64_t m, int64_t n, int64_t multiprocessors);

/* `steps` counts the slices of k. */
struct tile_schedule choose_wgmma_schedule(int64_t m, int64_t n, int64_t steps,
                                           int64_t multiprocessors);

/* One option: the stacks that do not fill a last round of the card are split `splits` ways. */
struct tile_schedule make_schedule(int64_t m, int64_t n, int64_t steps, int64_t multiprocessors,
                                   struct tile_shape tile, int cluster, int64_t splits);

#endif
