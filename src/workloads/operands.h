/* A trial's two inputs and its output: making them, and moving them to and from the device. */
#ifndef WORKLOADS_OPERANDS_H
#define WORKLOADS_OPERANDS_H

#include "workloads/workload.h"

static inline int64_t bytes_of(const struct problem *problem, int64_t elements) {
    return count_times(elements, dtypes[problem->type].bytes);
}

static inline int64_t result_bytes_of(const struct problem *problem, int64_t elements) {
    return count_times(elements, dtypes[result_type(problem->type)].bytes);
}

/* The bytes of both inputs and the result. */
int64_t operands_bytes(const struct problem *problem);

/* Reads the problem's sources into host_a and host_b, which `load` allocates first. */
bool operands_read(struct trial *trial, struct failure *failure);
bool operands_load(struct trial *trial, enum resource memory, struct failure *failure);

bool operands_make_output(struct trial *trial, enum resource memory, struct failure *failure);

/* For problems that lie in device memory while they are timed: loads and uploads the inputs, and
 * allocates the output and `result`. That takes operands_bytes on each side. */
bool operands_place_on_device(struct trial *trial, struct failure *failure);

/* Both are complete on return, and note how long they took. */
bool operands_upload(struct trial *trial, struct failure *failure);
bool operands_download(struct trial *trial, struct failure *failure);

#endif
