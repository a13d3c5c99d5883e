/* The Hopper kernel, and the two small kernels that run before and after it when needed. */
#ifndef KERNELS_MATMUL_WGMMA_H
#define KERNELS_MATMUL_WGMMA_H

#include "schedule.h"

#include <stdalign.h>

enum {
    WGMMA_SHARED_BYTES = 227 * 1024, /* all that a block can have */
    WARPGROUP_THREADS = 128,
    WARPGROUP_ROWS = 64,
    WARP_ROWS = 16,
    SWIZZLE_BYTES = 128, /* the width of every box that is copied, and so the depth of a slice */
    TMA_ALIGNMENT = 16,  /* of each row that the copy engine reads or writes */
};

/* The driver's description of a matrix, and of the box in which it is copied. */
struct tensor_map {
    alignas(128) uint64_t opaque[16];
};

/* Boxes are SWIZZLE_BYTES wide. A's are as high as a tile, B's as a slice is deep divided among the
 * cluster, and C's WARP_ROWS. */
struct wgmma_args {
    struct tensor_map a, b, c;
    struct matmul_args product; /* its a and b are not used */
    struct tile_schedule schedule;
    float *partials;
    bool c_is_mapped; /* false if the rows of C are not aligned for the copy engine */
};

/* A block has a warpgroup for each WARPGROUP_ROWS of the tile, and one more. The entry is empty
 * for a shape that is not built. */
KERNEL_EXPORT struct kernel_entry matmul_wgmma_entry(enum element_type type,
                                                     struct tile_shape tile);

struct repack_job {
    const void *from;
    void *to;
    int64_t rows, row_bytes, pitch_bytes;
};

/* Copies matrices of 16-bit elements to rows that start at aligned addresses. The grid's y counts
 * the jobs; any x will do. */
struct repack_args {
    struct repack_job jobs[2];
};

KERNEL_EXPORT struct kernel_entry matmul_repack_entry(void);

/* Adds up the partial sums. The grid's y counts the split tiles, and its x gives a thread to every
 * REDUCE_PER_THREAD elements of a tile. */
enum {
    REDUCE_PER_THREAD = 4
};

struct reduce_args {
    struct matmul_args product;
    struct tile_schedule schedule;
    const float *partials;
};

KERNEL_EXPORT struct kernel_entry matmul_reduce_entry(enum element_type type);

#endif
