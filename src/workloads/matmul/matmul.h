/* C = A B, with all three in device memory. */
#ifndef WORKLOADS_MATMUL_MATMUL_H
#define WORKLOADS_MATMUL_MATMUL_H

#include "workloads/workload.h"

extern const struct workload matmul_workload;

/* The side of a square product that fills the device and is well within its memory. */
int64_t matmul_default_side(const struct device_facts *facts);

/* Sets m, n, k and what follows from them and the type. */
void matmul_set_shape(struct problem *problem, int64_t m, int64_t n, int64_t k);

#endif
