// wgmma.cu's tile shape and its pipeline: a circular buffer of stages in shared memory. Each stage
// holds one k-tile, and has a `full` mbarrier on which consumers wait and an `empty` mbarrier on
// which producers wait.
#pragma once

#include "../element.cuh"
#include "../ptx/tma.cuh"
#include "../ptx/warp_specialisation.cuh"
#include "../ptx/wgmma.cuh"
#include "wgmma.h"

// A TMA box is stored as rows of 128 bytes with the 128-byte swizzle: each row's 16-byte chunks are
// permuted by the row index, to avoid bank conflicts. The pattern repeats every 8 rows, which sets
// the alignment.
using box_row = char[SWIZZLE_BYTES];
constexpr int swizzle_period = SWIZZLE_ROWS * SWIZZLE_BYTES;

__device__ inline char *swizzled(box_row *box, unsigned row, unsigned byte) {
    return &box[row][byte ^ (row % SWIZZLE_ROWS * 16)];
}

// The height is a compile-time constant, as the N of the wgmma instruction. The width is set at
// launch, by the number of consumers. TYPE_F32 stands for the f16 pairs of emulated.cu.
template <element_type type, typename Input, typename Result, bool b_k_major, int height>
struct tile {
    using input = Input;
    using accumulator = wide_t<Input>;
    using result = Result;
    static constexpr int rows = height, subtiles = rows / SUBTILE_ROWS;
    static constexpr int tile_k = SWIZZLE_BYTES / sizeof(Input); // elements of k in a k-tile
    static constexpr bool b_is_k_major = b_k_major;
    static constexpr int b_box_rows = WGMMA_B_BOX_ROWS(type, b_k_major);
    static constexpr int max_consumers = WGMMA_MAX_CONSUMERS(type, rows);
    static constexpr bool can_transpose = WGMMA_TRANSPOSES(type, b_k_major);
    static constexpr int consumer_registers = WGMMA_CONSUMER_REGISTERS(type, rows),
                         deferred_buffers = WGMMA_DEFERRED_BUFFERS(type, rows);

    // The accumulator layout: a thread holds two of its consumer's columns, and of every 8 rows,
    // row 2 * (lane % 4) and the next.
    static constexpr int accumulators = rows * CONSUMER_COLUMNS / WARPGROUP_THREADS,
                         subtile_accumulators = accumulators / subtiles;

    __device__ static int row_of(int index) {
        return index / 4 * 8 + threadIdx.x % 4 * 2 + index % 2;
    }

    // In mainloop_rs the columns are permuted, so that the loads of B have no bank conflicts.
    __device__ static int column_of(int index) {
        const unsigned warp = threadIdx.x / WARP_THREADS % 4, group = threadIdx.x / 4 % 8;
        const unsigned second = index / 2 % 2;
        if (type == TYPE_TF32 && !b_k_major)
            return warp / 2 * 32 + (group & 2) * 8 + warp % 2 * 8 + (group & 4) + group % 2 * 2 +
                   second;
        return warp * 16 + second * 8 + group;
    }
};

// Where in C a consumer's part of a tile begins, and how far it is from there to the edges.
struct tile_destination {
    int64_t offset;
    int pitch, rows, columns;
    unsigned subtiles; // a bit for each that this block stores
};

// The start of shared memory; the epilogue buffers and then the stages follow. A stage is A's box,
// which is k-major (k runs along its rows), and then B's boxes: CONSUMER_COLUMNS rows per consumer,
// which lie as B does in global memory.
struct alignas(swizzle_period) shared_storage {
    ptx::mbarrier full[WGMMA_MAX_STAGES];  // both producers' TMA loads have completed
    ptx::mbarrier empty[WGMMA_MAX_STAGES]; // every consumer of this block's loads has released it
    ptx::mbarrier split_k_full;            // the other splits' accumulators have arrived

    // The block's nth unit, which the producer of A hands to the consumers along with its first
    // k-tile. A unit takes at least one stage, so a slot is long finished with when it is reused.
    work_unit units[2 * WGMMA_MAX_STAGES];

    // Each consumer warp works out that of its last tile while the first loads are in flight.
    tile_destination last_destinations[3 * WARPGROUP_WARPS];

    __device__ work_unit &unit(unsigned nth) {
        return units[nth % (2 * WGMMA_MAX_STAGES)];
    }

    __device__ static shared_storage &get() {
        extern __shared__ char dynamic_shared[];
        unsigned aligned = (ptx::shared_address(dynamic_shared) + swizzle_period - 1) /
                           swizzle_period * swizzle_period;
        return *static_cast<shared_storage *>(__cvta_shared_to_generic(ptx::warp_uniform(aligned)));
    }

    // mbarrier.init is slow enough to show in a small GEMM, so four warps share the work.
    __device__ void init_barriers(const wgmma_pipeline &pipeline, unsigned warp) {
        constexpr int per_warp = WGMMA_MAX_STAGES / 4;
        if (warp >= 4 || !ptx::elect_one())
            return;
#pragma unroll
        for (int i = 0; i < per_warp; i++) {
            full[warp * per_warp + i].init(2); // one arrival from each producer
            empty[warp * per_warp + i].init(pipeline.releases);
        }
        if (warp == 3)
            split_k_full.init(1);
        ptx::fence_mbarrier_init();
    }

    __device__ box_row *epilogue_buffers() {
        return reinterpret_cast<box_row *>(this + 1);
    }

    __device__ box_row *stage_buffers(const wgmma_pipeline &pipeline) {
        return epilogue_buffers() + pipeline.epilogue_rows;
    }
};

// Every warp calls this once, before it uses an mbarrier.
__device__ inline void wait_for_barrier_init(const wgmma_pipeline &pipeline) {
    if (pipeline.multicasts)
        ptx::sync_cluster();
    else
        ptx::sync_block();
}

__device__ inline work_unit first_unit_of_block(const wgmma_args &args) {
    const first_unit unit = args.first_units[blockIdx.x];
    return {unit.batch,        unit.top,        unit.left,
            unit.k_tile_begin, unit.k_tile_end, unit.partial_index};
}

// The row of C that the first row of a tile's accumulators belongs to. It is above the tile's `top`
// at the lower edge of C.
__device__ inline int first_row(const wgmma_args &args, int top) {
    return min(top, args.pipeline.last_start[0]);
}

// A position in the pipeline. Each mbarrier is reused on every pass over the stages, and the phase
// bit, which flips at wrap-around, tells one pass from the next.
struct pipeline_state {
    const int stages, stage_rows; // a box_row for each row and each column of the tile
    int stage = 0, row = 0;       // `row` is the box_row at which the stage starts
    unsigned phase = 0;

    __device__ explicit pipeline_state(const wgmma_args &args)
        : stages(args.pipeline.stages), stage_rows(args.pipeline.stage_rows) {}

    __device__ void advance() {
        row += stage_rows;
        if (++stage == stages) {
            stage = row = 0;
            phase ^= 1;
        }
    }
};

// One consumer's operands in one stage.
struct stage_view {
    uint32_t a, b; // wgmma matrix descriptors
    box_row *b_rows;
    int stage;

    __device__ stage_view at(const pipeline_state &state) const {
        const unsigned bytes = state.row * SWIZZLE_BYTES;
        return {ptx::advance_descriptor(a, bytes), ptx::advance_descriptor(b, bytes),
                b_rows + state.row, state.stage};
    }
};
