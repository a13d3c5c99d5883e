// GEMV (general matrix-vector multiplication): simt's kernel for a product whose m or n is 1.
//
// Each element of the matrix is used once, so nothing is gained by a copy in shared memory, and the
// threads load straight into registers. A block computes a few results over all of k. Its threads
// each take a slice of k, and add their sums in a fixed order at the end, so that no second kernel
// is needed.
//
// Bottleneck: memory bandwidth. To reach it, each thread has many loads in flight at once.
#include "gemv.h"

#include "../element.cuh"
#include "../ptx/dependent_launch.cuh"

// One load is of `length` elements, which lie along k or else belong to adjacent results.
template <typename T, bool k_major, int length>
__global__ void __launch_bounds__(GEMV_MAX_THREADS, 1) matmul_gemv(const gemv_args args) {
    constexpr int load_k = k_major ? length : 1, load_results = length / load_k;
    constexpr int loads = GEMV_THREAD_RESULTS / load_results;    // for one step along k
    constexpr int bytes_in_flight = load_results > 1 ? 128 : 64; // as far as the registers go
    constexpr int steps = bytes_in_flight / (loads * length * sizeof(T));
    using matrix_part = vector<T, length>;
    using vector_part = vector<T, load_k>;
    using sums = vector<T, GEMV_THREAD_RESULTS>;

    const matmul_args &product = args.product;
    const int64_t batch = blockIdx.x / args.tiles;
    const T *const a = static_cast<const T *>(product.a) + batch * product.stride_a;
    const T *const b = static_cast<const T *>(product.b) + batch * product.stride_b;
    const bool matrix_is_a = k_major && product.n == 1;
    const T *const matrix = matrix_is_a ? a : b, *const x = matrix_is_a ? b : a;
    const int64_t ld = matrix_is_a ? product.lda : product.ldb;
    const unsigned results = product.stride_c, k_end = product.k;

    // A group of threads has the same results, and each of its threads another slice of k. The
    // groups' results are interleaved, so that the loads are coalesced.
    const unsigned slice = k_major ? threadIdx.x : threadIdx.y,
                   slices = k_major ? blockDim.x : blockDim.y,
                   group = k_major ? threadIdx.y : threadIdx.x,
                   groups = k_major ? blockDim.y : blockDim.x;
    const auto first_result = [&](int load) {
        return ((blockIdx.x % args.tiles * loads + load) * groups + group) * load_results;
    };
    const T *from[loads];
#pragma unroll
    for (int load = 0; load < loads; load++) // past the last result, that one is computed again
        from[load] = matrix + min(first_result(load), results - load_results) * (k_major ? ld : 1);
    ptx::grid_dependency_sync();

    sums sum = {};
#pragma unroll 1
    for (unsigned k = slice * load_k; k < k_end;) {
        matrix_part of_matrix[steps][loads] = {};
        vector_part of_vector[steps] = {};
#pragma unroll
        for (int step = 0; step < steps; step++, k += slices * load_k) {
            if (k >= k_end)
                continue;
            for (int load = 0; load < loads; load++)
                of_matrix[step][load] =
                    *reinterpret_cast<const matrix_part *>(from[load] + k * (k_major ? 1 : ld));
            of_vector[step] = *reinterpret_cast<const vector_part *>(x + k);
        }
#pragma unroll
        for (int step = 0; step < steps; step++)
            for (int load = 0; load < loads; load++)
                for (int i = 0; i < length; i++)
                    sum.at[load * load_results + i / load_k] +=
                        of_matrix[step][load].at[i] * of_vector[step].at[i % load_k];
    }

    // A tree over the slices: in each round the upper half hands its sums to the lower.
    __shared__ sums exchanged[GEMV_MAX_THREADS];
    const unsigned own = threadIdx.y * blockDim.x + threadIdx.x, next_slice = k_major ? 1 : groups;
    for (unsigned half = slices / 2; half > 0; half /= 2) {
        if (slice >= half && slice < 2 * half)
            exchanged[own] = sum;
        __syncthreads();
        if (slice < half) {
            const sums more = exchanged[own + half * next_slice];
            for (int i = 0; i < GEMV_THREAD_RESULTS; i++)
                sum.at[i] += more.at[i];
        }
    }
#pragma unroll
    for (int i = 0; i < GEMV_THREAD_RESULTS; i++) {
        const unsigned result = first_result(i / load_results) + i % load_results;
        if (slice == 0 && result < results)
            static_cast<T *>(product.c)[batch * results + result] = sum.at[i];
    }
}

template <typename T, bool k_major>
static kernel_entry entry_for(bool is_aligned) {
    return cooperative_entry(is_aligned ? matmul_gemv<T, k_major, pack<T>::length>
                                        : matmul_gemv<T, k_major, 1>);
}

kernel_entry matmul_gemv_entry(element_type type, bool k_major, bool is_aligned) {
    if (type == TYPE_F32)
        return k_major ? entry_for<float, true>(is_aligned) : entry_for<float, false>(is_aligned);
    return k_major ? entry_for<double, true>(is_aligned) : entry_for<double, false>(is_aligned);
}
