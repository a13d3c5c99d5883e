/* Device memory is host memory that is counted, so that it can run out and a leak is seen. */
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_BLOCKS = 256
};

static struct block {
    char *start;
    size_t bytes;
} blocks[MOST_BLOCKS];
static size_t bytes_in_use;

__attribute__((destructor)) static void complain_of_leaks(void) {
    if (bytes_in_use > 0) {
        fprintf(stderr, "fake: %zu bytes of device memory were never freed\n", bytes_in_use);
        _exit(99);
    }
}

bool fake_is_on_device(const void *pointer) {
    for (int i = 0; i < MOST_BLOCKS; i++)
        if ((uintptr_t)pointer - (uintptr_t)blocks[i].start < blocks[i].bytes)
            return true;
    return false;
}

static cudaError_t allocate(void **pointer, size_t bytes) {
    if (posix_memalign(pointer, 256, bytes) != 0)
        return cudaErrorMemoryAllocation;
    memset(*pointer, 0x3c, bytes < 65536 ? bytes : 65536); /* fresh memory is not zero */
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    ENTER();
    if (bytes_in_use + size > (size_t)fake_gpu_memory(fake_current_gpu()) ||
        allocate(devPtr, size) != cudaSuccess)
        return cudaErrorMemoryAllocation;
    for (int i = 0; i < MOST_BLOCKS; i++) {
        if (!blocks[i].start) {
            blocks[i] = (struct block){*devPtr, size};
            bytes_in_use += size;
            return cudaSuccess;
        }
    }
    abort();
}

cudaError_t cudaFree(void *devPtr) {
    for (int i = 0; i < MOST_BLOCKS; i++) {
        if (blocks[i].start == devPtr) {
            bytes_in_use -= blocks[i].bytes;
            blocks[i] = (struct block){0};
            free(devPtr);
            return cudaSuccess;
        }
    }
    abort();
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
    (void)flags;
    ENTER();
    return allocate(pHost, size);
}

cudaError_t cudaFreeHost(void *ptr) {
    free(ptr);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    ENTER();
    *total = (size_t)fake_gpu_memory(fake_current_gpu());
    *free = *total - bytes_in_use;
    return cudaSuccess;
}
