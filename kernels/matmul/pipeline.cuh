// The main loop of simt.cu and mma.cu: one block computes one tile of C, or with split-K its part
// of that tile's k (schedule.h).
//
// Two techniques hide latency. Software pipelining: shared memory has several stages of one k-tile
// each, and the others are loading while one is multiplied. Double buffering: a k-tile is
// multiplied in k-blocks, and the next k-block's operands (its fragments) are loaded into a second
// set of registers while the current ones are used.
//
// A Core supplies the arithmetic: the shapes, the layouts of A and B in shared memory, the
// accumulators, and `load` and `multiply` for one k-block.
#pragma once

#include "../ptx/dependent_launch.cuh"
#include "epilogue.cuh"
#include "pipelined.h"
#include "residue.h"
#include "tile_loader.cuh"

template <typename Core>
constexpr int stage_bytes = Core::a_layout::bytes + Core::b_layout::bytes;

// `copy(copy_request)` starts a part of the next k-tile's copies into a stage.
template <typename Core, typename Copy>
__device__ void main_loop(Core &core, char *shared, int k_tiles, Copy copy) {
    // Without asynchronous copies, more than two would hide nothing.
    constexpr int stages = ptx::has_cp_async ? Core::stages : 2;
    constexpr int last_stage = (stages - 1) * stage_bytes<Core>; // stages are named by offset
#pragma unroll 1
    for (int stage = 0; stage < stages - 1; stage++) {
        if (stage < k_tiles)
            copy({unsigned(stage * stage_bytes<Core>), 0, 1, true});
        ptx::cp_async_commit_group();
    }
    ptx::cp_async_wait_group<stages - 2>();
    __syncthreads();

    int reading = 0, writing = last_stage;
    const auto next_stage = [&] {
        ptx::cp_async_commit_group();
        ptx::cp_async_wait_group<stages - 2>();
        __syncthreads(); // the next k-tile has arrived, and everyone has read all of this one
        writing = reading;
        reading = reading == last_stage ? 0 : reading + stage_bytes<Core>;
    };
    constexpr int k_blocks = Core::k_blocks, ahead = k_blocks > 1 && Core::double_buffered;
    constexpr int parts = Core::spreads_copies ? k_blocks - ahead : 1; // among the k-blocks
    typename Core::fragments fragments[1 + ahead];
    if (ahead)
        core.load(fragments[0], shared, 0);
#pragma unroll 1
    for (int k_tile = 0; k_tile < k_tiles; k_tile++) {
        // Copies past the last k-tile are harmless, but spend shared memory's bandwidth on zeros.
        const bool enabled = !Core::skips_last_copies || k_tile + stages <= k_tiles;
#pragma unroll
        for (int block = 0; block < k_blocks; block++) {
            if (block + ahead == k_blocks)
                next_stage();
            core.load(fragments[(block + ahead) % (1 + ahead)], shared + reading,
                      (block + ahead) % k_blocks);
            if (block < parts)
                copy({unsigned(writing), block, parts, enabled});
            core.multiply(fragments[block % (1 + ahead)]);
        }
        if (!ahead)
            next_stage();
    }
    ptx::cp_async_wait_group<0>();
}

template <typename Core>
__device__ void multiply_tile(const pipelined_args &args) {
    using T = typename Core::input;
    extern __shared__ pack<char> shared_memory[];
    char *const shared = shared_memory[0].at;
    const matmul_args &product = args.product;
    const work_unit unit = schedule_unit(&args.schedule, blockIdx.x, 0);
    const int k = unit.k_tile_begin * Core::tile_k,
              k_end = min(int(product.k), int(unit.k_tile_end * Core::tile_k));
    tile_loader<typename Core::a_layout, Core::threads,
                Core::any_layout || !Core::a_layout::k_major, Core::chooses_cache>
        a({static_cast<const T *>(product.a) + unit.batch * product.stride_a, product.lda, true,
           unit.top, k, int(product.m), k_end, args.through_l1[0]});
    tile_loader<typename Core::b_layout, Core::threads, Core::any_layout, Core::chooses_cache> b(
        {static_cast<const T *>(product.b) + unit.batch * product.stride_b, product.ldb,
         product.b_transposed, unit.left, k, int(product.n), k_end, args.through_l1[1]});
    Core core;

    ptx::wait_for_previous_grid();
    if (args.triggers_early)
        ptx::launch_dependents();
    main_loop(core, shared, unit.k_tile_end - unit.k_tile_begin, [&](copy_request request) {
        a.copy(shared, request);
        request.stage += Core::a_layout::bytes;
        b.copy(shared, request);
    });
    ptx::launch_dependents();
    if constexpr (std::is_same_v<T, residue_t>)
        core.warp.reduce(modulus_of_matrix(unit.batch));
    write_tile(core, shared, args, unit);
}

template <typename Core>
tile_kernel describe_kernel(void (*kernel)(pipelined_args)) {
    return {cooperative_entry(kernel),
            {Core::rows, Core::columns},
            {Core::register_rows, Core::register_columns},
            Core::tile_k,
            Core::slices,
            Core::threads,
            Core::max_blocks,
            Core::stages,
            stage_bytes<Core>,
            epilogue_bytes<Core>,
            Core::a_layout::k_major,
            Core::b_layout::k_major,
            Core::any_layout,
            Core::chooses_cache};
}
