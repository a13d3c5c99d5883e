/* The order in which blocks take the tiles of C.
 *
 * Blocks that run at the same time should cover a nearly square patch of C, because then they read
 * the fewest distinct rows of A and columns of B, and find most of them in L2. So tiles are
 * numbered down a band of a few tiles' height, then across it, and the next band runs back. */
#ifndef KERNELS_MATMUL_TILE_ORDER_H
#define KERNELS_MATMUL_TILE_ORDER_H

#include "../entry.h"

struct tile_grid {
    unsigned down, across; /* their product is below 2^31 */
    unsigned band;         /* at most `down` */
};

struct tile_place {
    unsigned row, column;
};

ANYWHERE struct tile_place tile_at(struct tile_grid grid, unsigned index) {
    unsigned band = index / (grid.band * grid.across);
    unsigned within = index % (grid.band * grid.across);
    unsigned top = band * grid.band;
    unsigned height = grid.down - top < grid.band ? grid.down - top : grid.band;
    unsigned column = within / height;
    struct tile_place place = {top + within % height, band % 2 ? grid.across - 1 - column : column};
    return place;
}

#endif
