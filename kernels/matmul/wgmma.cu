// Rung 5: Hopper's tensor cores, fed by its copy engine.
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
// the last. Up to 2 x 2 blocks can form a cluster, whose members share the fetching.
//
// All types share this loop, and differ only in how they keep their sums (wgmma_sums.cuh).
//
// The limit: power. The card lowers its clock to sustain this.
#include "wgmma.h"

#include "../element.cuh"
#include "../ptx/overlap.cuh"
#include "wgmma_store.cuh"
#include "wgmma_sums.cuh"

namespace {

// Two blocks of a cluster that need the same boxes each fetch half, for both: every other box, or
// if their number is odd, half the rows of each. Few large copies are faster than many small ones.
struct sharing {
    uint16_t blocks; // their ranks as bits; 0 if this block is alone
    unsigned half;

    __device__ sharing(bool paired, unsigned rank, unsigned distance)
        : blocks(paired ? 1 << rank | 1 << (rank ^ distance) : 0), half((rank & distance) != 0) {}

    // Boxes side by side are square, so their height is also the distance between them.
    template <int boxes, int rows>
    __device__ void fetch(box_row *to, const tensor_map &map, int column, int row,
                          ptx::mbarrier &full) const {
#pragma unroll
        for (int box = 0; box < boxes; box++) {
            const int right = (boxes % 2 ? box : box + half) * rows,
                      down = boxes % 2 ? half * (rows / 2) : 0;
            if (!blocks)
                ptx::load_box(to + box * rows, map, column + box * rows, row, full);
            else if (boxes % 2 || box % 2 == 0)
                ptx::load_box_for(blocks, to + right + down, map, column + right, row + down, full);
        }
    }
};

// Calls `work` with each of this block's units.
template <typename Work>
__device__ void for_each_unit(const tile_schedule &schedule, Work work) {
    const unsigned blocks = schedule_cluster_blocks(&schedule), shift = blocks / 2; // of 1, 2 or 4
    for (unsigned i = blockIdx.x >> shift; i < schedule_units(&schedule); i += gridDim.x >> shift) {
        work_unit unit = schedule_unit(&schedule, i, blockIdx.x & (blocks - 1));
        ptx::wait_for_previous_kernel();
        work(unit);
    }
}

template <typename Tile>
__device__ void produce(const wgmma_args &args, shared_storage<Tile> &shared) {
    const tile_shape cluster = args.schedule.cluster;
    const unsigned blocks = schedule_cluster_blocks(&args.schedule),
                   rank = blockIdx.x & (blocks - 1);
    const sharing a(cluster.columns > 1, rank, cluster.rows), b(cluster.rows > 1, rank, 1);
    ring_position<Tile::stages> at;

    for_each_unit(args.schedule, [&](const work_unit &unit) {
#pragma unroll 1
        for (unsigned step = unit.first_step; step < unit.end_step; step++, at.advance()) {
            slice<Tile> &slice = shared.slices[at.stage];
            ptx::mbarrier &full = shared.full[at.stage];
            const int k = step * Tile::depth;
            shared.empty[at.stage].wait(at.lap ^ 1); // passes at once on the first lap
            full.arrive_expecting(sizeof slice);
            a.fetch<1, Tile::rows>(slice.a, args.a, k, unit.top, full);
            if constexpr (Tile::b_is_k_major)
                b.fetch<1, Tile::columns>(slice.b, args.b, k, unit.left, full);
            else
                b.fetch<Tile::columns / Tile::depth, Tile::depth>(slice.b, args.b, unit.left, k,
                                                                  full);
        }
    });
    // A block may not exit while its partners can still signal its barriers.
#pragma unroll 1
    for (int i = 0; blocks > 1 && i < Tile::stages; i++, at.advance())
        shared.empty[at.stage].wait(at.lap ^ 1);
}

template <typename Tile, typename Sums>
__device__ void consume(const wgmma_args &args, shared_storage<Tile> &shared, int warp) {
    const unsigned lane = threadIdx.x % WARP_THREADS;
    const int consumer = warp / 4;
    ring_position<Tile::stages> at;
    tile_writer<Tile> writer(args, shared.staging[warp], warp);

    // The cluster's other producers write into a slice too, so all must hear that it is free.
    auto release = [&](int stage) {
        if (lane < schedule_cluster_blocks(&args.schedule))
            shared.empty[stage].arrive_in_block(lane);
    };
    for_each_unit(args.schedule, [&](const work_unit &unit) {
        Sums sums;
#pragma unroll 1
        for (unsigned step = unit.first_step; step < unit.end_step; step++, at.advance()) {
            shared.full[at.stage].wait(at.lap);
            sums.add(shared.slices[at.stage], consumer, at.stage, step == unit.first_step, release);
        }
        sums.finish(args, release);
        writer.write(sums.total, unit);
    });
    writer.finish();
}

} // namespace

template <typename Tile, template <typename> class Sums>
__global__ void __launch_bounds__(Tile::threads, 1)
    matmul_wgmma(const __grid_constant__ wgmma_args args) {
    shared_storage<Tile> &shared = shared_storage<Tile>::claim();
    const int warp = ptx::uniform(threadIdx.x / WARP_THREADS);
    if (warp == 0)
        shared.start_barriers(schedule_cluster_blocks(&args.schedule));
    if (warp == 1 && ptx::is_elected()) {
        ptx::prefetch_map(args.a);
        ptx::prefetch_map(args.b);
        if (args.c_is_mapped)
            ptx::prefetch_map(args.c);
    }
    if (schedule_cluster_blocks(&args.schedule) > 1)
        ptx::sync_cluster();
    else
        __syncthreads();

    if (warp < 4) {
        // The producer needs few registers, and a consumer's sums alone take up to 192.
        if constexpr (Tile::consumers > 1)
            ptx::give_up_registers<40>();
        if (warp == 0 && ptx::is_elected())
            produce<Tile>(args, shared);
    } else {
        if constexpr (Tile::consumers > 1)
            ptx::take_registers<232>();
        consume<Tile, Sums<Tile>>(args, shared, warp - 4);
    }
}

#ifdef WITH_SM90A

// Tiles are 64 or 128 rows high, and any multiple of 64 up to `columns` wide.
template <typename Input, typename Result, template <typename> class Sums, int columns = 256>
static kernel_entry entry_for(tile_shape shape) {
    if (shape.columns == columns && shape.rows == 64)
        return cooperative_entry(matmul_wgmma<tile<Input, Result, 64, columns>, Sums>);
    if (shape.columns == columns && shape.rows == 128)
        return cooperative_entry(matmul_wgmma<tile<Input, Result, 128, columns>, Sums>);
    if constexpr (columns > 64)
        return entry_for<Input, Result, Sums, columns - 64>(shape);
    else
        return {};
}

kernel_entry matmul_wgmma_entry(element_type type, tile_shape shape) {
    switch (type) {
    case TYPE_F16:
        return entry_for<__half, __half, direct_sums>(shape);
    case TYPE_BF16:
        return entry_for<__nv_bfloat16, __nv_bfloat16, direct_sums>(shape);
    case TYPE_TF32:
        return entry_for<float, float, direct_sums>(shape);
    case TYPE_F8:
        return entry_for<__nv_fp8_e4m3, __nv_bfloat16, promoted_sums>(shape);
    case TYPE_F32:
        return entry_for<__half, float, split_sums, WIDEST_SPLIT_TILE>(shape);
    default:
        return {};
    }
}

#else

kernel_entry matmul_wgmma_entry(element_type, tile_shape) {
    return {};
}

#endif
