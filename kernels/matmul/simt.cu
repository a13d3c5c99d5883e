// Rung 3: each thread computes a patch of C, from registers.
//
// A thread that holds 8 values of A and 16 of B makes 128 multiply-adds from them, so loads all but
// vanish from the instruction stream. A block of 256 threads covers 128 x 256 of C (or less, for
// small products), and takes k eight steps at a time. Two things keep the arithmetic from waiting:
// the next slice of A and B is on its way from global memory while this one is multiplied, and the
// next step's values are on their way from shared memory.
//
// The limit: the f32 units themselves. Going faster takes tensor cores.
#include "matmul.h"

#include "../element.cuh"
#include "tile_order.h"

namespace {

constexpr int depth = 8; // steps of k in a slice
constexpr int quad = 4;  // floats in one 16-byte access

// The block's 8 warps stand 2 x 4, and a warp's lanes 8 x 4. A thread's patch is made of 4 x 4
// pieces a whole row or column of lanes apart, so a warp reads shared memory in unbroken runs,
// free of bank conflicts.
constexpr int warps_down = 2, warps_across = 4, lanes_down = 8, lanes_across = 4;

using floats = pack<float>;

// The four elements from `at`, of which `valid` exist; the others are zero.
template <bool aligned>
__device__ floats load_quad(const float *at, int valid) {
    floats loaded = {};
    if (aligned) {
        if (valid > 0)
            loaded = *reinterpret_cast<const floats *>(at);
    } else {
#pragma unroll
        for (int i = 0; i < quad; i++)
            if (i < valid)
                loaded.at[i] = at[i];
    }
    return loaded;
}

template <bool aligned>
__device__ void store_quad(float *at, int64_t valid, const float *values) {
    if (aligned) {
        if (valid > 0)
            *reinterpret_cast<floats *>(at) = {values[0], values[1], values[2], values[3]};
    } else {
#pragma unroll
        for (int i = 0; i < quad; i++)
            if (i < valid)
                at[i] = values[i];
    }
}

template <int rows, int columns>
struct alignas(16) slice {
    float a[depth][rows + quad]; // transposed; the padding spreads its writes over the banks
    float b[depth][columns];
};

// One thread's share in bringing slices from global memory, by way of its registers.
template <int rows, int columns, bool aligned>
struct slice_loader {
    static constexpr int a_quads_across = depth / quad, b_quads_across = columns / quad;
    static constexpr int b_rows_a_pass = SIMT_THREADS / b_quads_across;
    static constexpr int b_passes = (depth + b_rows_a_pass - 1) / b_rows_a_pass;

    const int a_row = threadIdx.x / a_quads_across, a_step = threadIdx.x % a_quads_across * quad;
    const int b_step = threadIdx.x / b_quads_across, b_column = threadIdx.x % b_quads_across * quad;
    const bool loads_a = rows * a_quads_across == SIMT_THREADS || a_row < rows;
    const bool loads_b = b_rows_a_pass <= depth || b_step < depth;

    const float *a, *b;
    int64_t n;
    int steps_left, columns_left;
    floats a_held, b_held[b_passes];

    __device__ slice_loader(const matmul_args &args, int64_t top, int64_t left)
        : n(args.n), steps_left(int(args.k)), columns_left(int(args.n - left - b_column)) {
        // Rows past the edge repeat the last one; their sums are never stored.
        a = static_cast<const float *>(args.a) + min(top + a_row, args.m - 1) * args.k + a_step;
        b = static_cast<const float *>(args.b) + b_step * n + left + b_column;
    }

    __device__ void fetch() {
        a_held = load_quad<aligned>(a, loads_a ? steps_left - a_step : 0);
#pragma unroll
        for (int pass = 0; pass < b_passes; pass++) {
            bool inside = loads_b && b_step + pass * b_rows_a_pass < steps_left;
            b_held[pass] =
                load_quad<aligned>(b + pass * b_rows_a_pass * n, inside ? columns_left : 0);
        }
        a += depth;
        b += depth * n;
        steps_left -= depth;
    }

    __device__ void deposit(slice<rows, columns> &to) const {
#pragma unroll
        for (int i = 0; i < quad; i++)
            if (loads_a)
                to.a[a_step + i][a_row] = a_held.at[i];
#pragma unroll
        for (int pass = 0; pass < b_passes; pass++)
            if (loads_b)
                *reinterpret_cast<floats *>(&to.b[b_step + pass * b_rows_a_pass][b_column]) =
                    b_held[pass];
    }
};

template <int lanes, int count>
__device__ void read_pieces(float (&to)[count], const float *from) {
#pragma unroll
    for (int i = 0; i < count; i += quad) {
        floats piece = *reinterpret_cast<const floats *>(from + i * lanes);
#pragma unroll
        for (int j = 0; j < quad; j++)
            to[i + j] = piece.at[j];
    }
}

} // namespace

template <int rows, int columns, bool aligned>
__global__ void __launch_bounds__(SIMT_THREADS, columns > 128 ? 1 : 2)
    matmul_simt(matmul_args args) {
    constexpr int patch_rows = rows / (warps_down * lanes_down);
    constexpr int patch_columns = columns / (warps_across * lanes_across);
    __shared__ slice<rows, columns> slices[2];

    unsigned down = unsigned((args.m + rows - 1) / rows);
    tile_place tile = tile_at({down, gridDim.x / down, min(down, 16u)}, blockIdx.x);
    int64_t top = int64_t(tile.row) * rows, left = int64_t(tile.column) * columns;

    int warp = threadIdx.x / WARP_THREADS, lane = threadIdx.x % WARP_THREADS;
    int first_row = warp / warps_across * (rows / warps_down) + lane / 2 % lanes_down * quad;
    int first_column =
        warp % warps_across * (columns / warps_across) + (lane / 16 * 2 + lane % 2) * quad;

    slice_loader<rows, columns, aligned> loader(args, top, left);
    loader.fetch();
    loader.deposit(slices[0]);
    __syncthreads();

    float sums[patch_rows][patch_columns] = {};
    float a[2][patch_rows], b[2][patch_columns];
    read_pieces<lanes_down>(a[0], &slices[0].a[0][first_row]);
    read_pieces<lanes_across>(b[0], &slices[0].b[0][first_column]);

    int current = 0;
    for (int steps_left = int(args.k); steps_left > 0; steps_left -= depth) {
        loader.fetch();
#pragma unroll
        for (int step = 0; step < depth; step++) {
            if (step == depth - 1) {
                current ^= 1;
                loader.deposit(slices[current]);
                __syncthreads();
            }
            int next = (step + 1) % depth;
            read_pieces<lanes_down>(a[next % 2], &slices[current].a[next][first_row]);
            read_pieces<lanes_across>(b[next % 2], &slices[current].b[next][first_column]);
#pragma unroll
            for (int i = 0; i < patch_rows; i++)
#pragma unroll
                for (int j = 0; j < patch_columns; j++)
                    sums[i][j] += a[step % 2][i] * b[step % 2][j];
        }
    }

#pragma unroll
    for (int i = 0; i < patch_rows; i++) {
        int64_t row = top + first_row + i / quad * quad * lanes_down + i % quad;
#pragma unroll
        for (int j = 0; j < patch_columns; j += quad) {
            int64_t column = left + first_column + j * lanes_across;
            store_quad<aligned>(static_cast<float *>(args.c) + row * args.n + column,
                                row < args.m ? args.n - column : 0, &sums[i][j]);
        }
    }
}

template <int rows, int columns>
static kernel_entry entry_for(bool aligned) {
    return cooperative_entry(aligned ? matmul_simt<rows, columns, true>
                                     : matmul_simt<rows, columns, false>);
}

kernel_entry matmul_simt_entry(tile_shape tile, bool aligned) {
    if (tile.rows == 128 && tile.columns == 256)
        return entry_for<128, 256>(aligned);
    if (tile.rows == 64 && tile.columns == 64)
        return entry_for<64, 64>(aligned);
    return {};
}
