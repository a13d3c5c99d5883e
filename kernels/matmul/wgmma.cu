// Rung 4: Hopper's tensor cores, fed by its copy engine.
//
// One wgmma instruction has four warps, a warpgroup, multiply 64 x 16 of A by up to 16 x 256 of B
// straight from shared memory. One thread can ask the copy engine (TMA) for a whole tile, with
// zeros past the matrix's edge. Both work in the background, so the threads of a block only direct
// traffic, in two roles:
//
//   the producer   one thread, which keeps a ring of slices of A and B full;
//   the consumers  a warpgroup for each 64 rows of the tile, which multiplies each slice as it
//                  lands, and hands its place in the ring back.
//
// Tiles go up to 128 x 256, and a slice is 128 bytes of k. A block stays on its multiprocessor and
// takes tile after tile (schedule.h), so the producer is loading the next while the consumers store
// the last. Two blocks can form a cluster, in which each fetches half of B's slice for both.
//
// The limit: power. The card lowers its clock to sustain this.
#include "wgmma.h"

#include "../element.cuh"
#include "../ptx/overlap.cuh"
#include "wgmma_ring.cuh"
#include "wgmma_store.cuh"

namespace {

template <typename Tile>
__device__ void produce(const wgmma_args &args, shared_storage<Tile> &shared) {
    const tile_schedule &schedule = args.schedule;
    const unsigned cluster = schedule.cluster, rank = blockIdx.x % cluster;
    const int share = rank * (Tile::depth / cluster); // where this block's part of B's slice starts
    ring_position<Tile::stages> at;

    for (unsigned i = blockIdx.x / cluster; i < schedule_units(&schedule);
         i += gridDim.x / cluster) {
        work_unit unit = schedule_unit(&schedule, i, rank);
        for (unsigned step = unit.first_step; step < unit.end_step; step++, at.advance()) {
            auto &slice = shared.slices[at.stage];
            ptx::mbarrier &full = shared.full[at.stage];
            int k = step * Tile::depth;

            shared.empty[at.stage].wait(at.lap ^ 1); // passes at once on the first lap
            full.arrive_expecting(sizeof slice);
            ptx::load_box(slice.a, args.a, k, unit.top, full);
#pragma unroll
            for (int box = 0; box < Tile::b_boxes; box++)
                ptx::load_box_for_cluster(slice.b[box][share], args.b,
                                          unit.left + box * Tile::depth, k + share, full, cluster);
        }
    }
    // A block may not exit while its partner can still signal its barriers.
    for (int i = 0; cluster > 1 && i < Tile::stages; i++, at.advance())
        shared.empty[at.stage].wait(at.lap ^ 1);
}

// Starts sums (+)= one slice, as four instructions of 32 bytes of k.
template <typename Tile>
__device__ void start_slice(float (&sums)[Tile::sums], const slice<Tile> &slice, int consumer,
                            bool accumulate) {
    constexpr int parts = 4;
    uint64_t a = ptx::describe_k_major(slice.a[consumer * WARPGROUP_ROWS]);
    uint64_t b = ptx::describe_n_major(slice.b, sizeof slice.b[0]);
    ptx::wgmma_begin(sums);
#pragma unroll
    for (int part = 0; part < parts; part++)
        ptx::wgmma<typename Tile::element>(sums, ptx::advanced(a, part * SWIZZLE_BYTES / parts),
                                           ptx::advanced(b, part * sizeof slice.b[0] / parts),
                                           accumulate || part > 0);
    ptx::wgmma_commit();
}

template <typename Tile>
__device__ void consume(const wgmma_args &args, shared_storage<Tile> &shared, int consumer) {
    const tile_schedule &schedule = args.schedule;
    const unsigned cluster = schedule.cluster, lane = threadIdx.x % WARP_THREADS;
    const int warp = consumer * 4 + threadIdx.x % WARPGROUP_THREADS / WARP_THREADS;
    ring_position<Tile::stages> at;
    tile_writer<Tile> writer(args, shared.staging[warp], warp);
    float sums[Tile::sums];

    // Both producers of a cluster write into this slice, so both must hear that it is free.
    auto release = [&](int stage) {
        if (lane < cluster)
            shared.empty[stage].arrive_in_block(lane);
    };

    for (unsigned i = blockIdx.x / cluster; i < schedule_units(&schedule);
         i += gridDim.x / cluster) {
        work_unit unit = schedule_unit(&schedule, i, blockIdx.x % cluster);
        int previous = 0;
        for (unsigned step = unit.first_step; step < unit.end_step; step++, at.advance()) {
            shared.full[at.stage].wait(at.lap);
            start_slice<Tile>(sums, shared.slices[at.stage], consumer, step > unit.first_step);
            // This slice keeps the tensor cores busy while the one before is handed back.
            ptx::wgmma_wait<1>(sums);
            if (step > unit.first_step)
                release(previous);
            previous = at.stage;
        }
        ptx::wgmma_wait<0>(sums);
        release(previous);
        writer.write(sums, unit);
    }
    writer.finish();
}

} // namespace

template <typename Tile>
__global__ void __launch_bounds__(Tile::threads, 1)
    matmul_wgmma(const __grid_constant__ wgmma_args args) {
    shared_storage<Tile> &shared = shared_storage<Tile>::claim();
    if (threadIdx.x == 0) {
        ptx::prefetch_map(args.a);
        ptx::prefetch_map(args.b);
        shared.start_barriers(args.schedule.cluster);
    }
    if (args.schedule.cluster > 1)
        ptx::sync_cluster();
    else
        __syncthreads();
    ptx::wait_for_previous_kernel();

    // The shuffle shows the compiler that a warp's threads all have the same role.
    int warpgroup = __shfl_sync(~0u, threadIdx.x / WARPGROUP_THREADS, 0);
    if (warpgroup == 0) {
        // The producer needs few registers, and a consumer's sums alone take up to 128.
        if constexpr (Tile::consumers > 1)
            ptx::give_up_registers<40>();
        if (threadIdx.x == 0)
            produce<Tile>(args, shared);
    } else {
        if constexpr (Tile::consumers > 1)
            ptx::take_registers<232>();
        consume<Tile>(args, shared, warpgroup - 1);
    }
}

#ifdef WITH_SM90A

template <typename T, int rows>
static kernel_entry entry_for(int columns) {
    switch (columns) {
    case 64:
        return cooperative_entry(matmul_wgmma<tile<T, rows, 64>>);
    case 128:
        return cooperative_entry(matmul_wgmma<tile<T, rows, 128>>);
    case 192:
        return cooperative_entry(matmul_wgmma<tile<T, rows, 192>>);
    case 256:
        return cooperative_entry(matmul_wgmma<tile<T, rows, 256>>);
    default:
        return {};
    }
}

template <typename T>
static kernel_entry entry_for(tile_shape shape) {
    if (shape.rows == 64)
        return entry_for<T, 64>(shape.columns);
    return shape.rows == 128 ? entry_for<T, 128>(shape.columns) : kernel_entry{};
}

kernel_entry matmul_wgmma_entry(element_type type, tile_shape shape) {
    if (type == TYPE_F16)
        return entry_for<__half>(shape);
    return type == TYPE_BF16 ? entry_for<__nv_bfloat16>(shape) : kernel_entry{};
}

#else

kernel_entry matmul_wgmma_entry(element_type, tile_shape) {
    return {};
}

#endif
