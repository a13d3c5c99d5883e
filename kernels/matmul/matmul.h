/* C = A B, with A of m x k, B of k x n and C of m x n, all stored row by row.
 * Read the kernels in this order: naive.cu, tiled.cu, simt.cu, wgmma.cu. */
#ifndef KERNELS_MATMUL_MATMUL_H
#define KERNELS_MATMUL_MATMUL_H

#include "../entry.h"

struct matmul_args {
    const void *a, *b;
    void *c;
    int64_t m, n, k;
    enum element_type type;
};

/* Any two-dimensional block, and a grid that covers the columns. */
KERNEL_EXPORT struct kernel_entry matmul_naive_entry(enum element_type type);

/* Likewise, with TILED_DEPTH x (block.x + block.y) sums' worth of dynamic shared memory. */
enum {
    TILED_DEPTH = 32
};
KERNEL_EXPORT struct kernel_entry matmul_tiled_entry(enum element_type type);

/* The part of C that one block computes. */
struct tile_shape {
    int rows, columns;
};

/* A one-dimensional grid of a block for each tile. `aligned` promises that n and k are multiples
 * of 4. The entry is empty for a shape that is not built. */
enum {
    SIMT_THREADS = 256
};
KERNEL_EXPORT struct kernel_entry matmul_simt_entry(struct tile_shape tile, bool aligned);

#endif
