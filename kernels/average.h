#ifndef KERNELS_AVERAGE_H
#define KERNELS_AVERAGE_H

#include "entry.h"

enum {
    AVERAGE_PER_THREAD = 4
};

/* The arrays start at multiples of 16 bytes. The grid must give a thread to every
 * AVERAGE_PER_THREAD elements, and to the remainder. */
struct average_args {
    const int32_t *a, *b;
    int32_t *c;
    int64_t count;
};

KERNEL_EXPORT struct kernel_entry average_entry(void);

#endif
