// The producers of wgmma.cu: a warp for each operand, which fills the pipeline with TMA loads.
#pragma once

#include "../ptx/dependent_launch.cuh"
#include "wgmma_split_k.cuh"

// The whole warp runs this code, so that the compiler can keep the operands of the TMA instructions
// in uniform registers, from which they are read.
template <typename Tile, bool is_b>
class producer {
    static constexpr bool k_major = !is_b || Tile::b_is_k_major;
    static constexpr int max_boxes =
        is_b ? Tile::max_consumers * CONSUMER_COLUMNS / Tile::b_box_rows : 1;

    const wgmma_args &args;
    const wgmma_pipeline &pipeline = args.pipeline;
    const tensor_map &map = is_b ? args.b : args.a;
    const tma_share share = args.shares[ptx::cluster_rank()][is_b];
    const uint64_t policy = ptx::cache_policy(pipeline.evict_first[is_b]);
    work_unit unit = first_unit_of_block(args);

    // Calls `use(row in the stage, corner)` for each box in this block's share of a k-tile.
    template <typename Use>
    __device__ void for_each_box(unsigned k_tile, Use use) const {
        const int k = k_tile * Tile::tile_k, matrix = pipeline.is_broadcast[is_b] ? 0 : unit.batch;
#pragma unroll
        for (int i = 0, at = share.first; i < max_boxes && (i == 0 || at < pipeline.columns);
             i++, at += share.stride) {
            const int mn = min((is_b ? unit.left : unit.top) + at, pipeline.last_start[is_b]);
            use(at + share.row_offset,
                ptx::box_corner{k_major ? k : mn, (k_major ? mn : k) + share.row_offset, matrix});
        }
    }

    __device__ void load_k_tile(unsigned k_tile, box_row *to, ptx::mbarrier &full,
                                bool is_first) const {
        if (!ptx::elect_one())
            return;
        full.arrive_expect_tx(share.arriving_bytes);
        if (is_first) // as late as possible: the previous kernel may still be writing the inputs
            ptx::wait_for_previous_grid();
        for_each_box(k_tile, [&](int row, ptx::box_corner corner) {
            if (share.multicast_mask)
                ptx::tma_load_multicast(share.multicast_mask, to + row, map, corner, full, policy);
            else
                ptx::tma_load(to + row, map, corner, full, policy);
        });
    }

  public:
    __device__ explicit producer(const wgmma_args &args) : args(args) {}

    // The persistent loop, over this block's work units (schedule.h). There is at least one.
    __device__ void load(shared_storage &shared) {
        box_row *const stages = shared.stage_buffers(pipeline) + (is_b ? Tile::rows : 0);
        pipeline_state state(args);
        bool is_first = true;
        wait_for_barrier_init(pipeline);
#pragma unroll 1
        for (unsigned index = blockIdx.x >> pipeline.cluster_blocks_log2, nth = 0;; nth++) {
            if (!is_b && ptx::elect_one()) // the same thread then arrives on `full`
                shared.unit(nth) = unit;
#pragma unroll 1
            for (unsigned k_tile = unit.k_tile_begin; k_tile < unit.k_tile_end; k_tile++) {
                shared.empty[state.stage].wait(state.phase ^ 1); // no wait on the first pass
                load_k_tile(k_tile, stages + state.row, shared.full[state.stage], is_first);
                is_first = false;
                state.advance();
            }
            index += pipeline.clusters;
            if (index >= pipeline.units)
                break;
            unit = schedule_unit(&args.schedule, index, ptx::cluster_rank());
        }
        split_k<Tile>::sync_producers(args);
        // Producer tail: a block must not exit while its peers can still arrive on its mbarriers.
#pragma unroll 1
        for (int i = 0; pipeline.multicasts && i < state.stages; i++, state.advance())
            shared.empty[state.stage].wait(state.phase ^ 1);
    }

    // For a spare warp. L2 is coherent, so this need not wait for the previous kernel, and DRAM
    // stays busy while that one finishes.
    __device__ void prefetch() const {
        constexpr unsigned k_tiles = 4;
        if (!pipeline.prefetches[is_b] || !ptx::elect_one())
            return;
#pragma unroll 1
        for (unsigned k_tile = unit.k_tile_begin;
             k_tile < min(unit.k_tile_end, unit.k_tile_begin + k_tiles); k_tile++)
            for_each_box(k_tile, [&](int, auto corner) { ptx::tma_prefetch(map, corner, policy); });
    }
};
