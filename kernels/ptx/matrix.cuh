// Moving 8 x 8 matrices of 16-bit values between a warp's registers and shared memory.
#pragma once

#include "address.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

namespace ptx {

// Two neighbouring sums, rounded to T, in one register.
template <typename T>
__device__ uint32_t round_pair(const float *sums) {
    if constexpr (std::is_same_v<T, __half>) {
        __half2_raw pair = __floats2half2_rn(sums[0], sums[1]);
        return pair.x | uint32_t(pair.y) << 16;
    } else {
        __nv_bfloat162_raw pair = __floats2bfloat162_rn(sums[0], sums[1]);
        return pair.x | uint32_t(pair.y) << 16;
    }
}

// Stores four matrices (sm_90). Lane l gives the address of row l % 8 of matrix l / 8.
__device__ inline void store_matrices(void *row, uint32_t first, uint32_t second, uint32_t third,
                                      uint32_t fourth) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                     shared_address(row)),
                 "r"(first), "r"(second), "r"(third), "r"(fourth)
                 : "memory");
}

} // namespace ptx
