/* The matrix-vector kernel. If n is 1, the matrix is A and the vector B; otherwise m is 1, and they
 * are B and A. */
#pragma once

#include "matmul.h"

enum {
    GEMV_MAX_THREADS = 1024, /* of a block, and of an SM as far as its registers go */
    GEMV_THREAD_RESULTS = 4, /* the elements of C that a thread adds to */
};

/* A one-dimensional grid of `tiles` blocks for each product of the batch. A block's x runs along
 * the matrix's stored rows, and its y across them. The side that lies along k is a power of two. */
struct gemv_args {
    struct matmul_args product;
    unsigned tiles;
};

/* For f32 and f64. If the matrix's rows are aligned to 16 bytes, so many are loaded at a time, and
 * otherwise single elements. */
KERNEL_EXPORT struct kernel_entry matmul_gemv_entry(enum element_type type, bool k_major,
                                                    bool is_aligned);
