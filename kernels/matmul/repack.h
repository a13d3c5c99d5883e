/* A pass that puts an input into the form that a tensor-core kernel needs. */
#ifndef KERNELS_MATMUL_REPACK_H
#define KERNELS_MATMUL_REPACK_H

#include "matmul.h"

/* `from` is dense. Each row of `to` is filled up with zeros. */
struct repack_job {
    const void *from;
    void *to;
    int64_t rows, columns; /* of `from` */
    int64_t pitch_bytes;   /* of `to` */
};

/* The grid's y counts the jobs, A's and B's; any x will do. */
struct repack_args {
    struct repack_job jobs[2];
};

KERNEL_EXPORT struct kernel_entry matmul_repack_entry(enum element_type type);

#endif
