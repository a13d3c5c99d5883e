// GEMM 4: tensor cores, on Turing and later.
//
// With one mma.sync instruction a warp multiplies 16 x 16 of A by 16 x 8 of B (less of k for wider
// types, and more for bytes). All three matrices are distributed over its lanes' registers, as the
// fragments that mma_fragments.cuh describes. The structure is that of simt.cu, around the same
// main loop, with warp tiles for thread tiles.
//
// Bottleneck: every operand passes through registers, and the warps that multiply also issue the
// loads. That suits Ampere and Ada, but cannot saturate Hopper's tensor cores.
#include "mma_fragments.cuh"
#include "pipeline.cuh"

// A swizzled k-tile: the 16-byte chunks of each row are permuted by an XOR with bits of the row's
// index. Like padding, that spreads a column over the banks, and it wastes no shared memory.
template <typename T, typename Warp, int mn, int k, bool is_k_major>
struct swizzled_layout {
    using element = T;
    static constexpr bool k_major = is_k_major;
    static constexpr int mn_length = mn, k_length = k;
    static constexpr int pitch = (k_major ? k : mn) * sizeof(T), bytes = mn * k * sizeof(T);

    __device__ static unsigned offset(unsigned at_mn, unsigned at_k) {
        const unsigned row = k_major ? at_mn : at_k, byte = (k_major ? at_k : at_mn) * sizeof(T);
        return row * pitch + (byte ^ Warp::swizzle(row, pitch, k_major));
    }

    // A step shares no bit with the place that it starts from, so most of it is an addition, which
    // costs nothing in an address.
    __device__ static unsigned step(unsigned from, unsigned by_mn, unsigned by_k) {
        constexpr unsigned swizzled_bits = 0x70;
        const unsigned by = offset(by_mn, by_k);
        return (from ^ (by & swizzled_bits)) + (by & ~swizzled_bits);
    }
};

template <typename T, bool b_k_major, int tile_rows, int tile_columns, int tile_k_bytes,
          int warp_rows, int warp_columns, int k_slices, int pipeline_stages, int blocks,
          bool takes_any_layout = sizeof(T) >= 4>
struct mma_core {
    using input = T;
    using accumulator = wide_t<T>;
    using Warp =
        std::conditional_t<(sizeof(T) < 4), ldmatrix_warp<T, warp_rows, warp_columns, b_k_major>,
                           paired_warp<T, warp_rows, warp_columns>>;
    using fragments = typename Warp::fragments;
    static constexpr int rows = tile_rows, columns = tile_columns,
                         tile_k = tile_k_bytes / sizeof(T);
    using a_layout = swizzled_layout<T, Warp, rows, tile_k, true>;
    using b_layout = swizzled_layout<T, Warp, columns, tile_k, b_k_major>;
    static constexpr int register_rows = warp_rows, register_columns = warp_columns;
    static constexpr int slices = k_slices, stages = pipeline_stages, max_blocks = blocks;
    static constexpr int warps_down = rows / warp_rows, warps_across = columns / warp_columns;
    static constexpr int threads = warps_down * warps_across * slices * WARP_THREADS;
    static constexpr int k_blocks = tile_k / slices / Warp::block_k, vector_length = 2;
    static constexpr bool any_layout = takes_any_layout, skips_last_copies = true;
    static constexpr bool chooses_cache = sizeof(T) < 8; // in f64 it costs more than it gains
    // As far as the registers go. The loader's choice of layouts takes some.
    static constexpr int spare_registers = std::min(255, 64 * 1024 / threads / max_blocks) -
                                           int(sizeof(Warp::accum) + 2 * sizeof(fragments)) / 4;
    static constexpr bool double_buffered =
        spare_registers >= (any_layout || std::is_same_v<T, __nv_fp8_e4m3> ? 64 : 32);
    static constexpr bool spreads_copies = !any_layout && spare_registers >= 32;

    const unsigned index = threadIdx.x / WARP_THREADS;
    const unsigned left = index % warps_across * warp_columns,
                   top = index / warps_across % warps_down * warp_rows;
    const unsigned slice = slices == 1 ? 0 : index / (warps_down * warps_across);
    Warp warp;

    __device__ void load(fragments &to, const char *stage, int k_block) const {
        const unsigned own_k = slice * Warp::block_k, first = k_block * slices * Warp::block_k;
        const unsigned a = a_layout::offset(top + warp.a_row(), own_k + warp.a_k()),
                       b = b_layout::offset(left + warp.b_column(), own_k + warp.b_k());
        Warp::load(
            to, [&](int row, int k) { return stage + a_layout::step(a, row, first + k); },
            [&](int column, int k) {
                return stage + a_layout::bytes + b_layout::step(b, column, first + k);
            });
    }

    __device__ void multiply(const fragments &with) {
        warp.multiply(with);
    }

    __device__ tile_coord first_accumulator() const {
        return {top + warp.first_accumulator().row, left + warp.first_accumulator().column};
    }

    template <typename Visit>
    __device__ void for_each_vector(Visit visit) const {
        warp.for_each_vector(visit);
    }
};

// Turing's copies pass through registers, and its shared memory holds fewer blocks anyway.
template <typename Core>
constexpr int min_blocks = ptx::has_cp_async ? Core::max_blocks : std::min(Core::max_blocks, 2);

// The host does not launch a kernel that is empty for its GPU.
template <typename Core>
__global__ void __launch_bounds__(Core::threads, min_blocks<Core>)
    matmul_mma(const __grid_constant__ pipelined_args args) {
    if constexpr (ptx::has_mma<typename Core::input>)
        multiply_tile<Core>(args);
}

template <typename... Cores>
static tile_kernel kernel_among(unsigned index) {
    const tile_kernel kernels[] = {describe_kernel<Cores>(matmul_mma<Cores>)...};
    return index < sizeof...(Cores) ? kernels[index] : tile_kernel{};
}

// After the tile's rows, columns and bytes of k come the warp tile; the slices and stages; and the
// blocks on an SM.
// clang-format off
#ifdef F8_ONLY // compiled apart, as nothing else needs code of its own for sm_89

// Promotion needs registers for more than the accumulators.
tile_kernel matmul_mma_f8_kernel(int index) {
    return kernel_among<
        mma_core<__nv_fp8_e4m3, true, 128, 128,  64,  64, 32,  1, 4,  1>,
        mma_core<__nv_fp8_e4m3, true,  64,  64, 128,  32, 32,  1, 4,  2>,
        mma_core<__nv_fp8_e4m3, true,  32,  32, 256,  32, 32,  4, 4,  3>,
        mma_core<__nv_fp8_e4m3, true,  64,  16, 256,  32, 16,  2, 4,  2>,
        mma_core<__nv_fp8_e4m3, true,  16,  64, 256,  16, 32,  2, 4,  2>>(index);
}

#else

template <typename T, bool b_k_major>
static tile_kernel kernel_of(int index) {
    return kernel_among<
        mma_core<T, b_k_major, 128, 256,  64,  64, 64,  1, 4,  1, false>,
        mma_core<T, b_k_major, 128, 128,  64,  64, 64,  1, 4,  2>,
        mma_core<T, b_k_major,  96, 128, 128,  48, 64,  1, 3,  2>,
        mma_core<T, b_k_major,  64, 128,  64,  32, 64,  1, 4,  sizeof(T) == 2 ? 4 : 3>,
        mma_core<T, b_k_major,  96,  64, 128,  48, 32,  1, 4,  2>,
        mma_core<T, b_k_major,  64,  64, 128,  32, 32,  1, 4,  3>,
        mma_core<T, b_k_major,  32,  64, 256,  32, 32,  2, 4,  2>,
        mma_core<T, b_k_major,  32,  32, 256,  32, 32,  4, 4,  3>,
        mma_core<T, b_k_major,  64,  16, 256,  32, 16,  2, 4,  2>,
        mma_core<T, b_k_major,  32,  16, 512,  32, 16,  8, 4,  2>,
        mma_core<T, b_k_major,  16,  64, 256,  16, 32,  2, 4,  2>,
        mma_core<T, b_k_major,  16,  32, 512,  16, 32,  4, 4,  2>>(index);
}

static tile_kernel i8_kernel(int index) {
    return kernel_among<
        mma_core<int8_t, true, 128, 128,  64,  64, 32,  1, 4,  1>,
        mma_core<int8_t, true,  64,  64, 128,  32, 32,  1, 4,  3>,
        mma_core<int8_t, true,  32,  32, 256,  32, 32,  4, 4,  3>,
        mma_core<int8_t, true,  64,  16, 256,  32, 16,  2, 4,  2>,
        mma_core<int8_t, true,  16,  64, 256,  16, 32,  2, 4,  2>>(index);
}

// Emulation pays only for large products.
static tile_kernel residue_kernel(int index) {
    return kernel_among<mma_core<residue_t, true, 128, 128, 64,  64, 64,  1, 4,  2>>(index);
}

// Its accumulators take twice the registers.
static tile_kernel f64_kernel(int index) {
    return kernel_among<
        mma_core<double, false, 64, 64, 128,  32, 32,  1, 4,  3, false>,
        mma_core<double, false, 64, 64, 128,  32, 32,  1, 4,  3>,
        mma_core<double, false, 64, 32, 128,  32, 16,  1, 4,  4, false>,
        mma_core<double, false, 32, 64, 128,  32, 16,  1, 4,  4, false>,
        mma_core<double, false, 32, 32, 256,  32, 16,  2, 4,  3>,
        mma_core<double, false, 32, 32, 256,  32, 32,  4, 3,  3>,
        mma_core<double, false, 64, 16, 256,  32, 16,  2, 3,  3>,
        mma_core<double, false, 16, 32, 512,  16, 32,  4, 3,  3>,
        mma_core<double, false,  8, 64, 256,   8, 32,  2, 4,  3>>(index);
}
// clang-format on

// ldmatrix reads 16-bit values of B either way, and bytes only along k.
tile_kernel matmul_mma_kernel(element_type type, bool b_k_major, int index) {
    switch (type) {
    case TYPE_F16:
        return b_k_major ? kernel_of<__half, true>(index) : kernel_of<__half, false>(index);
    case TYPE_BF16:
        return b_k_major ? kernel_of<__nv_bfloat16, true>(index)
                         : kernel_of<__nv_bfloat16, false>(index);
    case TYPE_F8:
        return matmul_mma_f8_kernel(index);
    case TYPE_I8:
        return i8_kernel(index);
    case TYPE_RESIDUE:
        return residue_kernel(index);
    case TYPE_TF32:
        return kernel_of<float, false>(index);
    default:
        return f64_kernel(index);
    }
}

#endif
