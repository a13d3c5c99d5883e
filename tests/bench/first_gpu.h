#ifndef TESTS_BENCH_FIRST_GPU_H
#define TESTS_BENCH_FIRST_GPU_H

#include "device/gpu.h"

static inline bool open_first_gpu(struct device *device, struct failure *failure) {
    struct device_facts facts;
    int count;
    return gpu_start(&count, failure) && gpu_describe(0, &facts, failure) &&
           gpu_open(&facts, device, failure);
}

#endif
