/* The Hopper kernel, and the small one that follows it where tiles are split. */
#ifndef KERNELS_MATMUL_WGMMA_H
#define KERNELS_MATMUL_WGMMA_H

#include "emulated.h"
#include "schedule.h"

#include <stdalign.h>

enum {
    WGMMA_SHARED_BYTES = 227 * 1024, /* all that a block can have */
    WARPGROUP_THREADS = 128,
    WARPGROUP_ROWS = 64,
    WARP_ROWS = 16,
    SWIZZLE_BYTES = 128, /* the width of every box that is copied, and so the depth of a slice */
};

/* Beside its slices, shared memory holds the barriers, room to align, and at least two boxes
 * through which each consumer warp passes its part of C. */
enum {
    WGMMA_ROOM_BYTES = WGMMA_SHARED_BYTES - 2048
};
#define WGMMA_STAGES(rows, columns)                                                                \
    ((WGMMA_ROOM_BYTES / SWIZZLE_BYTES - 2 * (rows)) / ((rows) + (columns)))

/* The driver's description of a matrix, and of the box in which it is copied. */
struct tensor_map {
    alignas(128) uint64_t opaque[16];
};

/* Only 16-bit types can have n run along the rows of B. */
ANYWHERE bool wgmma_reads_b_k_major(enum element_type type) {
    return type == TYPE_TF32 || type == TYPE_F8;
}

/* Boxes are SWIZZLE_BYTES wide. A's are as high as a tile and C's WARP_ROWS. B's are as high as a
 * slice is deep, or if it is k-major as a tile is wide. Where two blocks share an odd number of
 * boxes, those are half as high. */
struct wgmma_args {
    struct tensor_map a, b, c;
    struct matmul_args product; /* its a and b are not used */
    struct tile_schedule schedule;
    float *partials;
    const struct value_range *ranges; /* of A and B, for f32 */
    bool c_is_mapped; /* false if the rows of C are not aligned for the copy engine */
};

/* A block has a warpgroup for each WARPGROUP_ROWS of the tile, and one more. The entry is empty
 * for a shape that is not built. f32 stands for values split by emulated.cu, in tiles up to
 * WIDEST_SPLIT_TILE. */
enum {
    WIDEST_SPLIT_TILE = 128
};
KERNEL_EXPORT struct kernel_entry matmul_wgmma_entry(enum element_type type,
                                                     struct tile_shape tile);

/* Adds up the partial sums. The grid's y counts the split tiles, and its x gives a thread to every
 * REDUCE_PER_THREAD elements of a tile. */
enum {
    REDUCE_PER_THREAD = 4,
    REDUCE_THREADS = 128,
};

struct reduce_args {
    struct matmul_args product;
    struct tile_schedule schedule;
    const float *partials;
};

KERNEL_EXPORT struct kernel_entry matmul_reduce_entry(enum element_type type);

#endif
