// How a consumer warp of wgmma.cu writes its 16 rows of a finished tile.
//
// The sums are scattered over the lanes: of every 8 columns, lane l holds columns 2(l % 4) and the
// next, in rows l / 4 and l / 4 + 8. So they are gathered into rows in shared memory, a
// box at a time, and the copy engine writes each box while the warp goes on.
#pragma once

#include "../ptx/matrix.cuh"
#include "wgmma_ring.cuh"

template <typename Tile>
class tile_writer {
    using T = typename Tile::result;
    static constexpr int box_columns = SWIZZLE_BYTES / sizeof(T);

    static constexpr int sums_a_box = WARP_ROWS * box_columns / WARP_THREADS;

    const wgmma_args &args;
    typename Tile::staging_boxes &staging;
    const int first_row, lane = threadIdx.x % WARP_THREADS;
    int turn = 0; // which staging box is next

    __device__ static char *swizzled(box_row *box, int row, int byte) {
        return &box[row][byte ^ (row % 8 * 16)];
    }

    __device__ void write_partial(const float (&sums)[Tile::sums], int partial) const {
        float *to = args.partials +
                    (int64_t(partial) * Tile::rows + first_row + lane / 4) * Tile::columns +
                    lane % 4 * 2;
#pragma unroll
        for (int i = 0; i < Tile::sums; i += 2)
            *reinterpret_cast<float2 *>(to + i % 4 * 4 * Tile::columns + i / 4 * 8) = {sums[i],
                                                                                       sums[i + 1]};
    }

    __device__ void gather(box_row *box, const float *sums) const {
        if constexpr (sizeof(T) == 2) {
#pragma unroll
            for (int i = 0; i < sums_a_box; i += 8)
                ptx::store_matrices(swizzled(box, lane % 16, i * 4 + lane / 16 * 16),
                                    ptx::round_pair<T>(sums + i), ptx::round_pair<T>(sums + i + 2),
                                    ptx::round_pair<T>(sums + i + 4),
                                    ptx::round_pair<T>(sums + i + 6));
        } else {
#pragma unroll
            for (int i = 0; i < sums_a_box; i += 2)
                *reinterpret_cast<float2 *>(swizzled(
                    box, lane / 4 + i % 4 * 4, i / 4 * 32 + lane % 4 * 8)) = {sums[i], sums[i + 1]};
        }
    }

    // Without the copy engine: the lanes write each row's elements side by side.
    __device__ void copy_out(box_row *box, int64_t top, int64_t left) const {
        const matmul_args &product = args.product;
        T *to = static_cast<T *>(product.c) + top * product.n + left;
        int rows = int(min(product.m - top, int64_t(WARP_ROWS)));
#pragma unroll 2
        for (int row = 0; row < rows; row++, to += product.n)
#pragma unroll
            for (int column = lane; column < box_columns; column += WARP_THREADS)
                if (left + column < product.n)
                    to[column] = *reinterpret_cast<T *>(swizzled(box, row, column * sizeof(T)));
    }

  public:
    __device__ tile_writer(const wgmma_args &args, typename Tile::staging_boxes &staging, int warp)
        : args(args), staging(staging), first_row(warp * WARP_ROWS) {}

    __device__ void write(const float (&sums)[Tile::sums], const work_unit &unit) {
        const int top = unit.top + first_row;
        if (top >= args.product.m)
            return;
        if (unit.partial >= 0) {
            write_partial(sums, unit.partial);
            return;
        }
#pragma unroll
        for (int first = 0; first < Tile::columns; first += box_columns) {
            if (ptx::is_elected())
                ptx::wait_for_stores_to_read<Tile::boxes - 1>(); // an earlier one used this box
            __syncwarp();
            gather(staging[turn], sums + first / 2);
            ptx::publish_to_copy_engine();
            __syncwarp();
            if (!args.c_is_mapped)
                copy_out(staging[turn], top, unit.left + first);
            else if (ptx::is_elected())
                ptx::store_box(args.c, unit.left + first, top, staging[turn]);
            turn = turn + 1 == Tile::boxes ? 0 : turn + 1;
        }
    }

    // Shared memory must outlive the stores that read it.
    __device__ void finish() const {
        if (ptx::is_elected())
            ptx::wait_for_stores_to_read<0>();
    }
};
