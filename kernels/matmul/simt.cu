// GEMM 3: register tiling. Each thread computes a thread tile of C.
//
// A thread that holds 16 values of A and 8 of B issues 128 FMAs on them, so loads are a small part
// of the instruction stream. This file has that arithmetic. Read next what surrounds it:
//
//   pipeline.cuh     the main loop, which loads the next operands while these are multiplied
//   tile_loader.cuh  from global to shared memory
//   epilogue.cuh     from the accumulators to C
//
// No one tile suits every product. Large tiles load the least, but a small or skinny C has too few
// of them to fill the GPU. So there are small tiles too, in which several groups of threads each
// take a slice of every k-tile (sliced-K), and several blocks can share a tile's k (split-K).
// A C of one row or column mostly goes to gemv.cu instead.
//
// Bottleneck: FMA throughput. Going faster takes tensor cores.
#include "pipeline.cuh"

// A padded k-tile: 16 bytes more in each row spread a column over the banks of shared memory.
template <typename T, int mn, int k, bool is_k_major>
struct padded_layout {
    using element = T;
    static constexpr bool k_major = is_k_major;
    static constexpr int mn_length = mn, k_length = k;
    static constexpr int pitch = (k_major ? k : mn) * sizeof(T) + 16,
                         bytes = (k_major ? mn : k) * pitch;

    __device__ static unsigned offset(unsigned at_mn, unsigned at_k) {
        return k_major ? at_mn * pitch + at_k * sizeof(T) : at_k * pitch + at_mn * sizeof(T);
    }

    __device__ static unsigned step(unsigned from, unsigned by_mn, unsigned by_k) {
        return from + offset(by_mn, by_k);
    }
};

// A thread loads 16 bytes at a time. With a k-block of 1 those are several rows of A, so A is
// transposed on its way into shared memory. With a longer one they lie along k, which takes more
// registers and leaves A as it is.
template <typename T, int tile_rows, int tile_columns, int depth, int thread_rows,
          int thread_columns, int k_slices, int block_k, int pipeline_stages, int blocks,
          bool takes_any_layout = true>
struct simt_core {
    using input = T;
    using accumulator = T;
    using a_layout = padded_layout<T, tile_rows, depth, (block_k > 1)>;
    using b_layout = padded_layout<T, tile_columns, depth, false>;
    static constexpr int rows = tile_rows, columns = tile_columns, tile_k = depth;
    static constexpr int register_rows = thread_rows, register_columns = thread_columns;
    static constexpr int slices = k_slices, stages = pipeline_stages, max_blocks = blocks;
    static constexpr int threads_down = rows / thread_rows,
                         threads_across = columns / thread_columns;
    static constexpr int threads = threads_down * threads_across * slices;
    static constexpr int k_blocks = tile_k / slices / block_k, vector_length = pack<T>::length;
    static constexpr bool any_layout = takes_any_layout, double_buffered = true,
                          spreads_copies = false;
    // Both would take issue slots from the FMAs.
    static constexpr bool skips_last_copies = false, chooses_cache = false;

    struct fragments {
        T a[thread_rows][block_k], b[block_k][thread_columns];
    };

    // Four neighbouring lanes form a square. Each pair of them then loads the same vector, of A and
    // of B alike, which shared memory broadcasts.
    const unsigned square = threadIdx.x / 4;
    const unsigned x = square % (threads_across / 2) * 2 + threadIdx.x % 2;
    const unsigned y = square / (threads_across / 2) % (threads_down / 2) * 2 + threadIdx.x / 2 % 2;
    const unsigned slice = slices == 1 ? 0 : threadIdx.x / (threads_down * threads_across);
    T accum[thread_rows][thread_columns] = {};

    // A thread's vectors are interleaved with its neighbours', so that a warp reads contiguous
    // shared memory, free of bank conflicts.
    static constexpr int rows_together = a_layout::k_major ? 1 : vector_length;

    __device__ tile_coord first_accumulator() const {
        return {y * rows_together, x * vector_length};
    }

    __device__ static int row_offset(int i) {
        return i / rows_together * threads_down * rows_together + i % rows_together;
    }

    __device__ static int column_offset(int j) {
        return j / vector_length * threads_across * vector_length + j % vector_length;
    }

    __device__ void load(fragments &to, const char *stage, int k_block) const {
        const unsigned k = (k_block * slices + slice) * block_k;
        const tile_coord first = first_accumulator();
        constexpr int a_length = a_layout::k_major ? block_k : vector_length;
#pragma unroll
        for (int i = 0; i < thread_rows * block_k; i += a_length) {
            const auto values = *reinterpret_cast<const vector<T, a_length> *>(
                stage + a_layout::offset(first.row + row_offset(i / block_k), k));
#pragma unroll
            for (int e = 0; e < a_length; e++)
                to.a[(i + e) / block_k][(i + e) % block_k] = values.at[e];
        }
#pragma unroll
        for (int step = 0; step < block_k; step++) {
#pragma unroll
            for (int j = 0; j < thread_columns; j += vector_length) {
                const auto values = *reinterpret_cast<const pack<T> *>(
                    stage + a_layout::bytes +
                    b_layout::offset(first.column + column_offset(j), k + step));
#pragma unroll
                for (int e = 0; e < vector_length; e++)
                    to.b[step][j + e] = values.at[e];
            }
        }
    }

    // Serpentine order, so that each FMA reuses an operand of the previous one.
    __device__ void multiply(const fragments &with) {
        constexpr int inner = a_layout::k_major ? thread_columns : thread_rows;
#pragma unroll
        for (int step = 0; step < block_k; step++) {
#pragma unroll
            for (int nth = 0; nth < thread_rows * thread_columns; nth++) {
                const int outer = nth / inner,
                          within = outer % 2 ? inner - 1 - nth % inner : nth % inner;
                const int i = a_layout::k_major ? outer : within,
                          j = a_layout::k_major ? within : outer;
                accum[i][j] += with.a[i][step] * with.b[step][j];
            }
        }
    }

    // Adding zero copies the accumulators. Otherwise the compiler would keep each four in the
    // consecutive registers that a 16-byte store needs, causing register bank conflicts in the main
    // loop.
    template <typename Visit>
    __device__ void for_each_vector(Visit visit) const {
#pragma unroll
        for (int i = 0; i < thread_rows; i++) {
#pragma unroll
            for (int j = 0; j < thread_columns; j += vector_length) {
                vector<T, vector_length> values;
                for (int e = 0; e < vector_length; e++)
                    values.at[e] = accum[i][j + e] + 0;
                visit(row_offset(i), column_offset(j), values);
            }
        }
    }
};

// Volta has no uniform registers, so its threads need a few more of their own.
#if __CUDA_ARCH__ == 700
constexpr int blocks_given_up = 1;
#else
constexpr int blocks_given_up = 0;
#endif

template <typename Core>
constexpr int min_blocks = Core::max_blocks > 1 ? Core::max_blocks - blocks_given_up : 1;

template <typename Core>
__global__ void __launch_bounds__(Core::threads, min_blocks<Core>)
    matmul_simt(const __grid_constant__ pipelined_args args) {
    multiply_tile<Core>(args);
}

template <typename... Cores>
static tile_kernel kernel_among(unsigned index) {
    const tile_kernel kernels[] = {describe_kernel<Cores>(matmul_simt<Cores>)...};
    return index < sizeof...(Cores) ? kernels[index] : tile_kernel{};
}

// After the tile's rows, columns and k come the thread tile; the slices, k-block and stages; and
// the blocks on an SM. The largest is a few percent faster without the loader's choice of layouts.
tile_kernel matmul_simt_kernel(element_type type, int index) {
    // clang-format off
    if (type == TYPE_F32)
        return kernel_among<
            simt_core<float, 128, 256,   8,  16, 8,   1, 1, 3,  1, false>,
            simt_core<float,  64, 128,  16,   8, 8,   1, 1, 3,  3>,
            simt_core<float,  64,  64,   8,   8, 8,   1, 1, 4,  6>,
            simt_core<float,  32, 128,   8,   8, 4,   1, 1, 3,  5>,
            simt_core<float,  32,  64,  32,   8, 8,   4, 1, 3,  3>,
            simt_core<float,  64,  32,  32,   8, 8,   4, 1, 3,  3>,
            simt_core<float,  16, 128,  32,   8, 4,   4, 2, 3,  2>,
            simt_core<float,  64,  16,  64,   4, 8,   8, 2, 3,  2>,
            simt_core<float,  16,  32,  64,   4, 4,   8, 2, 3,  3>,
            simt_core<float,  32,   8,  64,   4, 4,   8, 4, 4,  4>,
            simt_core<float,   8,  32, 128,   4, 4,  16, 4, 3,  2>,
            simt_core<float,   4,  64,  32,   2, 4,   4, 4, 4,  5>>(index);
    // This is `best` only where the f64 units are few, so that they are the only limit.
    return kernel_among<
        simt_core<double, 64, 64,  8,  4, 4,  1, 1, 3,  2>,
        simt_core<double, 16, 16, 32,  4, 4,  8, 2, 3,  3>,
        simt_core<double,  4, 32, 32,  2, 4,  8, 2, 3,  3>,
        simt_core<double, 32,  4, 32,  4, 2,  8, 2, 3,  3>>(index);
    // clang-format on
}
