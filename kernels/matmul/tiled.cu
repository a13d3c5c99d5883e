// Rung 2: the threads of a block share what they load.
//
// A block of X x Y threads computes Y rows and X columns of C, and all of them need the same rows
// of A and columns of B. So they copy 32 steps of k into shared memory together, wait for each
// other, and multiply from there. A 32 x 32 block reads global memory 32 times less than rung 1.
//
// The limit: still two loads for every multiply-add, now from shared memory.
#include "matmul.h"

#include "../element.cuh"

template <typename T>
__global__ void __launch_bounds__(1024) matmul_tiled(matmul_args args) {
    using Sum = wide_t<T>;
    const T *a = static_cast<const T *>(args.a), *b = static_cast<const T *>(args.b);
    const int x = threadIdx.x, y = threadIdx.y, width = blockDim.x, height = blockDim.y;

    extern __shared__ pack<char> shared_memory[];
    Sum *a_tile = reinterpret_cast<Sum *>(shared_memory); // height x TILED_DEPTH
    Sum *b_tile = a_tile + height * TILED_DEPTH;          // TILED_DEPTH x width

    int64_t column = int64_t(blockIdx.x) * width + x;
    for (int64_t top = int64_t(blockIdx.y) * height; top < args.m; top += gridDim.y * height) {
        int64_t row = top + y;
        Sum sum = 0;
        for (int64_t start = 0; start < args.k; start += TILED_DEPTH) {
            // Threads past an edge may not leave, since the others wait for them. They copy zeros.
            for (int i = x; i < TILED_DEPTH; i += width) {
                bool inside = row < args.m && start + i < args.k;
                a_tile[y * TILED_DEPTH + i] = inside ? Sum(a[row * args.k + start + i]) : 0;
            }
            for (int i = y; i < TILED_DEPTH; i += height) {
                bool inside = column < args.n && start + i < args.k;
                b_tile[i * width + x] = inside ? Sum(b[(start + i) * args.n + column]) : 0;
            }
            __syncthreads(); // the tiles are complete

#pragma unroll
            for (int i = 0; i < TILED_DEPTH; i++)
                sum += a_tile[y * TILED_DEPTH + i] * b_tile[i * width + x];
            __syncthreads(); // nobody still reads them
        }
        if (row < args.m && column < args.n)
            static_cast<T *>(args.c)[row * args.n + column] = T(sum);
    }
}

kernel_entry matmul_tiled_entry(element_type type) {
    return for_float_type(
        type, [](auto zero) { return cooperative_entry(matmul_tiled<decltype(zero)>); });
}
