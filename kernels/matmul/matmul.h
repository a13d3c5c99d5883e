/* GEMM (general matrix multiplication): C = A B, with A of m x k, B of k x n and C of m x n, all
 * row-major.
 * Read the kernels in this order: naive.cu, tiled.cu, simt.cu, gemv.cu, mma.cu, tma.cu,
 * wgmma.cu, emulated.cu, ozaki.cu. */
#pragma once

#include "../entry.h"

/* A leading dimension is the distance in elements from one stored row to the next, and a stride the
 * distance from one matrix of the batch to the next. C is dense, so stride_c is m x n. An input
 * that all products share has a stride of 0. The batch may exceed gridDim.z's limit of 65535. */
struct matmul_args {
    const void *a, *b;
    void *c;
    int64_t m, n, k;
    int64_t lda, ldb;
    int64_t batch; /* independent products */
    int64_t stride_a, stride_b, stride_c;
    bool b_transposed; /* B is stored as n x k: the layout nt */
    enum element_type type;
};

/* The strides of B in elements, along k and along n. */
struct b_strides {
    int64_t k, n;
};

HOST_DEVICE struct b_strides strides_of_b(const struct matmul_args *args) {
    struct b_strides plain = {args->ldb, 1}, transposed = {1, args->ldb};
    return args->b_transposed ? transposed : plain;
}

/* Matrices, one after the other, whose rows are aligned to ROW_ALIGNMENT bytes and padded with
 * zeros. */
enum {
    ROW_ALIGNMENT = 16
};

struct aligned_matrix {
    const void *start;
    int64_t rows, columns, pitch_bytes, matrices;
};

/* Any two-dimensional block, and a grid that covers the columns. Its z goes over the batch. */
KERNEL_EXPORT struct kernel_entry matmul_naive_entry(enum element_type type);

/* Likewise, with dynamic shared memory for TILED_TILE_K x (block.x + block.y) values of the
 * accumulator type. The default block is TILED_TILE_K x TILED_TILE_K. */
enum {
    TILED_TILE_K = 32
};
KERNEL_EXPORT struct kernel_entry matmul_tiled_entry(enum element_type type, bool default_block);

/* The part of C that one block computes. */
struct tile_shape {
    int rows, columns;
};
