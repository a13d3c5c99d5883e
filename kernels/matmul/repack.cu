// Tensor-core kernels fetch 16 bytes at a time, from addresses that are multiples of 16. With odd
// sizes, one extra pass over A and B to make that so costs far less than fetching element by
// element.
#include "repack.h"

#include "../element.cuh"
#include "../ptx/overlap.cuh"

template <typename Bits>
__host__ __device__ void repack_rows(const repack_args &args, const thread_place &at) {
    const repack_job job = at.block_idx.y == 0 ? args.jobs[0] : args.jobs[1];
    const int64_t packs_a_row = job.pitch_bytes / 16;

    for (int64_t i = global_x(at); i < job.rows * packs_a_row; i += threads_along_x(at)) {
        int64_t row = i / packs_a_row, column = i % packs_a_row * pack<Bits>::length;
        const Bits *from = static_cast<const Bits *>(job.from) + row * job.columns + column;
        pack<Bits> gathered;
        for (int j = 0; j < pack<Bits>::length; j++)
            gathered.at[j] = column + j < job.columns ? from[j] : 0;
        static_cast<pack<Bits> *>(job.to)[i] = gathered;
    }
}

// wgmma reads tf32 only with k running along the rows, so B has to be turned over. A thread turns
// 4 x 4 elements in its registers. A warp reads runs of 64 bytes and writes runs of 128.
__host__ __device__ static void transpose_tile(const transpose_args &args, const thread_place &at) {
    using words = pack<uint32_t>;
    constexpr int side = words::length;
    const repack_job &job = args.job;
    const unsigned across = unsigned((job.columns + TRANSPOSE_TILE - 1) / TRANSPOSE_TILE);
    const unsigned tile =
        at.grid_dim.x - 1 - at.block_idx.x; // so as to end where the product starts
    const unsigned thread = at.thread_idx.x;
    int64_t top = int64_t(tile / across) * TRANSPOSE_TILE + (thread % 8 + thread / 128 * 8) * side;
    int64_t left = int64_t(tile % across) * TRANSPOSE_TILE + thread / 8 % 16 * side;
    if (top >= job.rows || left >= job.columns)
        return;

    words rows[side] = {};
    for (int i = 0; i < side; i++) {
        const uint32_t *from =
            static_cast<const uint32_t *>(job.from) + (top + i) * job.columns + left;
        if (top + i < job.rows && job.columns % side == 0)
            rows[i] = *reinterpret_cast<const words *>(from);
        for (int j = 0; j < side && job.columns % side != 0; j++)
            if (top + i < job.rows && left + j < job.columns)
                rows[i].at[j] = from[j];
    }
    for (int j = 0; j < side; j++)
        if (left + j < job.columns)
            reinterpret_cast<words *>(static_cast<char *>(job.to) +
                                      (left + j) * job.pitch_bytes)[top / side] = {
                rows[0].at[j], rows[1].at[j], rows[2].at[j], rows[3].at[j]};
}

template <typename Bits>
__global__ void matmul_repack(repack_args args) {
    ptx::wait_for_previous_kernel();
    repack_rows<Bits>(args, this_thread());
}

__global__ void matmul_transpose(transpose_args args) {
    ptx::wait_for_previous_kernel();
    transpose_tile(args, this_thread());
}

kernel_entry matmul_repack_entry(element_type type) {
    return for_product_type(type, [](auto zero) {
        constexpr int bytes = sizeof zero;
        using Bits = std::conditional_t<
            bytes == 1, uint8_t,
            std::conditional_t<bytes == 2, uint16_t,
                               std::conditional_t<bytes == 4, uint32_t, uint64_t>>>;
        return per_thread_entry<repack_rows<Bits>>(matmul_repack<Bits>);
    });
}

kernel_entry matmul_transpose_entry() {
    return per_thread_entry<transpose_tile>(matmul_transpose);
}
