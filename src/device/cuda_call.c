#include "device/cuda_call.h"

#include "device/gpu.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local cudaError_t last_error;

int gpu_last_error(void) {
    return (int)last_error;
}

const char *gpu_error_name(int error) {
    return cudaGetErrorName((cudaError_t)error);
}

static const char *fix_for(cudaError_t error) {
    switch (error) {
    case cudaErrorMemoryAllocation:
        return "Use a smaller size, or free some memory.";
    case cudaErrorLaunchTimeout:
        return "This GPU drives a display or runs under WSL, and kills kernels after about 2 s. "
               "Use a smaller size or a faster kernel.";
    default:
        return "Run 'cudakit info' to see whether CUDA works here.";
    }
}

bool cuda_ok(cudaError_t error, struct failure *failure, const char *attempt, ...) {
    if (error == cudaSuccess)
        return true;
    last_error = error;
    cudaGetLastError(); /* so that it is not blamed on a later call */

    char attempted[160];
    va_list values;
    va_start(values, attempt);
    vsnprintf(attempted, sizeof attempted, attempt, values);
    va_end(values);
    failure_set(failure,
                error == cudaErrorMemoryAllocation ? &cause_out_of_memory : &cause_cuda_error,
                "cannot %s: %s (%d %s)", attempted, cudaGetErrorString(error), (int)error,
                cudaGetErrorName(error));
    return WITH_FIX(failure, "%s", fix_for(error));
}
