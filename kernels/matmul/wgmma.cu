// GEMM 6: Hopper's warpgroup MMA (wgmma), fed by the Tensor Memory Accelerator (TMA).
//
// With one wgmma instruction a warpgroup (four warps) computes a 64 x N product, N up to 256, from
// operands in shared memory. The operands are swapped here: the 64 are columns of B, and the N are
// rows of A. A tile can then have almost any height, while its rows stay whole cache lines. With
// one TMA instruction a single thread copies a box (a rectangle of a matrix) into shared memory,
// zero-filled out of bounds. Both are asynchronous, so the kernel uses warp specialisation, in
// which warps have different roles:
//
//   producers  one warp for A and one for B, which fill the pipeline stages with TMA loads;
//   consumers  one warpgroup per 64 columns of the tile, which waits for a stage, issues its
//              wgmmas, releases the stage, and after the last k-tile runs the epilogue.
//
// Tiles go up to 256 x 128 or 192 x 192, and a k-tile is 128 bytes of k. The kernel is persistent
// (schedule.h), so the producers load the next tile during the epilogue of the last. Blocks can
// form a thread block cluster, which runs on neighbouring SMs; their tiles make a cluster tile, and
// a box that several of them need is loaded once and multicast to all.
//
//   wgmma_pipeline.cuh  the tile shape, the shared-memory layout and the mbarriers
//   wgmma_producer.cuh  the TMA loads
//   wgmma_mainloop.cuh  the wgmmas for one k-tile, which differ by element type
//   wgmma_split_k.cuh   accumulators that cover only a part of k
//   wgmma_epilogue.cuh  from the accumulators to C
//
// Bottleneck: power. The GPU lowers its clock to sustain this kernel.
#include "wgmma.h"

#include "../element.cuh"
#include "wgmma_epilogue.cuh"
#include "wgmma_mainloop.cuh"
#include "wgmma_producer.cuh"

namespace {

// Releases a stage: arrives on the `empty` mbarrier of every block that loaded part of it, which
// are those in this block's row and column of the cluster tile. A different thread signals each.
struct stage_releaser {
    uint32_t empty; // the address of empty[0] in the block that this thread signals
    bool signals;

    __device__ stage_releaser(const wgmma_args &args, shared_storage &shared) {
        constexpr int spacing = WARPGROUP_THREADS / MAX_CLUSTER_BLOCKS;
        const unsigned rank = ptx::cluster_rank(), peer = threadIdx.x % WARPGROUP_THREADS / spacing;
        const unsigned peers =
            args.shares[rank][0].multicast_mask | args.shares[rank][1].multicast_mask | 1 << rank;
        signals = threadIdx.x % spacing == 0 && peers >> peer & 1;
        empty = ptx::mapa(shared.empty, signals ? peer : rank);
    }

    __device__ void operator()(int stage, bool condition = true) const {
        ptx::mbarrier_arrive_cluster(empty + stage * sizeof(ptx::mbarrier), signals && condition);
    }
};

__device__ work_unit last_unit_of_block(const wgmma_args &args) {
    const wgmma_pipeline &pipeline = args.pipeline;
    if (pipeline.last_wave == 0)
        return first_unit_of_block(args);
    const unsigned index = pipeline.last_wave + (blockIdx.x >> pipeline.cluster_blocks_log2);
    return schedule_unit(&args.schedule, index < pipeline.units ? index : index - pipeline.clusters,
                         ptx::cluster_rank());
}

// A consumer warp. `warp` counts from the first consumer's. It need not wait for the previous
// kernel, since it touches no global memory before the producers' first loads have arrived.
template <typename Tile, typename Mainloop>
__device__ void consume(const wgmma_args &args, shared_storage &shared, unsigned warp) {
    const wgmma_pipeline &pipeline = args.pipeline;
    box_row *const a = shared.stage_buffers(pipeline);
    box_row *const b = a + Tile::rows + warp / WARPGROUP_WARPS * CONSUMER_COLUMNS;
    const stage_view first_stage = {ptx::warp_uniform(ptx::make_descriptor(a)),
                                    ptx::warp_uniform(ptx::make_descriptor(b)), b, 0};
    const stage_releaser release(args, shared);
    pipeline_state state(args);
    tile_epilogue<Tile> epilogue(args, shared, warp, last_unit_of_block(args));

#pragma unroll 1
    for (unsigned index = blockIdx.x >> pipeline.cluster_blocks_log2, nth = 0;; nth++) {
        index += pipeline.clusters;
        const bool is_last = index >= pipeline.units;
        Mainloop mainloop;
        shared.full[state.stage].wait(state.phase);
        const unsigned k_tiles =
            ptx::warp_uniform(shared.unit(nth).k_tile_end - shared.unit(nth).k_tile_begin);
        unsigned next_store = epilogue.has_deferred_stores() ? 0 : k_tiles;
#pragma unroll 1
        for (unsigned k_tile = 0; k_tile < k_tiles; k_tile++, state.advance()) {
            shared.full[state.stage].wait(state.phase);
            mainloop.mma(first_stage.at(state), k_tile == 0, release);
            if (Tile::deferred_buffers > 0 && __builtin_expect(k_tile == next_store, false)) {
                epilogue.store_deferred_buffer();
                next_store =
                    epilogue.has_deferred_stores() ? k_tile + args.store_interval : k_tiles;
            }
        }
        mainloop.finish(args, release);
        epilogue.store_tile(mainloop.accum, nth, is_last);
        if (is_last)
            break;
    }
    epilogue.finish();
}

// The producer warpgroup has two warps to spare, one for each operand.
template <typename Tile, bool is_b>
__device__ void prefetch(const wgmma_args &args) {
    if (ptx::elect_one())
        ptx::prefetch_tensor_map(is_b ? args.b : args.a);
    wait_for_barrier_init(args.pipeline);
    producer<Tile, is_b>(args).prefetch();
    if (!is_b)
        ptx::grid_dependency_sync();
    else if (args.c_uses_tma && args.pipeline.last_wave > 0 && ptx::elect_one())
        ptx::prefetch_tensor_map(args.c);
    split_k<Tile>::sync_producers(args);
}

// Per thread: those that the consumers leave.
template <typename Tile>
constexpr int producer_registers = Tile::max_consumers == 2 ? 24 : 32;

} // namespace

template <typename Tile, template <typename> class Mainloop>
__global__ void __launch_bounds__((1 + Tile::max_consumers) * WARPGROUP_THREADS, 1)
    matmul_wgmma(const __grid_constant__ wgmma_args args) {
    shared_storage &shared = shared_storage::get();
    const unsigned warp = ptx::warp_uniform(threadIdx.x / WARP_THREADS);
    shared.init_barriers(args.pipeline, warp - WARPGROUP_WARPS);
    if (warp < WARPGROUP_WARPS) {
        ptx::setmaxnreg_dec<producer_registers<Tile>>();
        if (warp < 2)
            warp & 1 ? producer<Tile, true>(args).load(shared)
                     : producer<Tile, false>(args).load(shared);
        else
            warp & 1 ? prefetch<Tile, true>(args) : prefetch<Tile, false>(args);
    } else {
        wait_for_barrier_init(args.pipeline);
        ptx::setmaxnreg_inc<Tile::consumer_registers>();
        consume<Tile, Mainloop<Tile>>(args, shared, warp - WARPGROUP_WARPS);
    }
}

#ifdef WITH_SM90A

template <element_type type, typename Input, typename Result, bool b_k_major,
          template <typename> class Mainloop, int rows = WGMMA_MAX_ROWS(type)>
static kernel_entry entry_for(int tile_rows) {
    if constexpr (rows == 0)
        return {};
    else if (tile_rows == rows)
        return cooperative_entry(
            matmul_wgmma<tile<type, Input, Result, b_k_major, rows>, Mainloop>);
    else
        return entry_for<type, Input, Result, b_k_major, Mainloop, rows - WGMMA_ROW_STEP(type)>(
            tile_rows);
}

template <bool b_k_major>
static kernel_entry entry_for_layout(element_type type, int tile_rows) {
    switch (type) {
    case TYPE_F16:
        return entry_for<TYPE_F16, __half, __half, b_k_major, mainloop_ss>(tile_rows);
    case TYPE_BF16:
        return entry_for<TYPE_BF16, __nv_bfloat16, __nv_bfloat16, b_k_major, mainloop_ss>(
            tile_rows);
    case TYPE_TF32:
        return b_k_major ? entry_for<TYPE_TF32, float, float, true, mainloop_ss>(tile_rows)
                         : entry_for<TYPE_TF32, float, float, false, mainloop_rs>(tile_rows);
    case TYPE_F8:
        return entry_for<TYPE_F8, __nv_fp8_e4m3, __nv_bfloat16, true, mainloop_promoted>(tile_rows);
    case TYPE_I8:
        return entry_for<TYPE_I8, int8_t, int32_t, true, mainloop_ss>(tile_rows);
    case TYPE_RESIDUE:
        return entry_for<TYPE_RESIDUE, residue_t, int16_t, true, mainloop_ss>(tile_rows);
    case TYPE_F32:
        return entry_for<TYPE_F32, __half, float, b_k_major, mainloop_emulated>(tile_rows);
    default:
        return {};
    }
}

kernel_entry matmul_wgmma_entry(element_type type, bool b_k_major, int tile_rows) {
    return b_k_major ? entry_for_layout<true>(type, tile_rows)
                     : entry_for_layout<false>(type, tile_rows);
}

#else

kernel_entry matmul_wgmma_entry(element_type, bool, int) {
    return {};
}

#endif
