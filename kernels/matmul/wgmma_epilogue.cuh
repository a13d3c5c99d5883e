// The epilogue of wgmma.cu: a consumer writes its columns of a finished tile to C.
//
// The accumulators are distributed over its threads, so they are first arranged into rows in shared
// memory, in an epilogue buffer of four TMA boxes. Each warp then issues an asynchronous TMA store
// of one box. Rounded to 16 bits, a tile takes half the registers. As much of it as there are
// registers to spare is deferred, and stored a buffer at a time during the next tile's main loop.
// A block's last tile has nothing to overlap with, so the threads store it themselves, which has
// less latency, and is limited by the 32 bytes a cycle that an SM can write to L2.
#pragma once

#include "../ptx/ldmatrix.cuh"
#include "../ptx/streaming.cuh"
#include "residue.h"
#include "wgmma_split_k.cuh"

template <typename Tile>
class tile_epilogue {
    using T = typename Tile::result;
    using accum_array = typename Tile::accumulator[Tile::accumulators];
    static constexpr int box_columns = SWIZZLE_BYTES / sizeof(T);
    static constexpr int boxes_across = CONSUMER_COLUMNS / box_columns,
                         buffer_subtiles = WARPGROUP_WARPS / boxes_across;
    static constexpr int buffers = (Tile::subtiles + buffer_subtiles - 1) / buffer_subtiles,
                         first_deferred =
                             std::max(buffers - Tile::deferred_buffers, 0) * buffer_subtiles;

    const wgmma_args &args;
    const matmul_args &product = args.product;
    shared_storage &shared;
    const int consumer, warp, lane = threadIdx.x % WARP_THREADS;
    const int barrier_id = 1 + consumer; // of the named barrier for this warpgroup
    const split_k<Tile> splits{args, shared, consumer};
    int buffer_index = 0; // alternates if double-buffered

    tile_destination &last = shared.last_destinations[consumer * WARPGROUP_WARPS + warp];
    const bool stores_last_itself;

    // The tile being stored, in the result type.
    using packed = std::conditional_t<sizeof(T) == 2, uint32_t, T>;
    static constexpr int subtile_words = Tile::subtile_accumulators * sizeof(T) / sizeof(packed);
    packed words[Tile::subtiles * subtile_words];
    modulus by; // of residues
    int matrix = 0, top = 0, left = 0, next_subtile = Tile::subtiles;

    __device__ void round_subtile(const accum_array &accum, int subtile) {
#pragma unroll
        for (int i = subtile * subtile_words; i < (subtile + 1) * subtile_words; i++) {
            if constexpr (std::is_same_v<typename Tile::input, residue_t>) {
                words[i] = __byte_perm(reduce_modulo(accum[2 * i], by),
                                       reduce_modulo(accum[2 * i + 1], by), 0x5410);
            } else if constexpr (sizeof(T) == 2)
                words[i] = ptx::round_pair<T>(accum + 2 * i);
            else
                words[i] = accum[i];
        }
    }

    __device__ void subtile_to_shared(box_row *buffer, int subtile) const {
        box_row *const boxes = buffer + subtile % buffer_subtiles * boxes_across * SUBTILE_ROWS;
        const packed *const from = words + subtile * subtile_words;
        if constexpr (sizeof(T) == 2) {
            ptx::stmatrix_x4_trans(
                swizzled(boxes, lane / 16 * 8 + lane % 8, warp * 32 + lane / 8 % 2 * 16),
                {from[0], from[1], from[2], from[3]});
        } else {
#pragma unroll
            for (int i = 0; i < subtile_words; i++)
                *reinterpret_cast<T *>(swizzled(boxes + warp / 2 * SUBTILE_ROWS, Tile::row_of(i),
                                                Tile::column_of(i) % box_columns * sizeof(T))) =
                    from[i];
        }
    }

    // For a C that is not aligned for TMA: coalesced stores, a few rows at a time.
    __device__ void store_without_tma(box_row *box, int box_top, int box_left) const {
        constexpr int at_once = 4, parts_down = SUBTILE_ROWS / at_once;
        const int rows = int(product.m) - box_top, n = int(product.n);
#pragma unroll 1
        for (unsigned part = 0; part < parts_down * (box_columns / WARP_THREADS); part++) {
            const int first = part % parts_down * at_once,
                      column = part / parts_down * WARP_THREADS + lane;
            const int rows_left = box_left + column < n ? rows - first : 0;
            T *to = static_cast<T *>(product.c) + (matrix * product.m + box_top + first) * n +
                    box_left + column;
            T values[at_once];
#pragma unroll
            for (int i = 0; i < at_once; i++)
                values[i] = *reinterpret_cast<T *>(swizzled(box, first + i, column * sizeof(T)));
#pragma unroll
            for (int i = 0; i < at_once; i++, to += n)
                if (i < rows_left)
                    *to = values[i];
        }
    }

    __device__ box_row *current_buffer() const {
        return shared.epilogue_buffers() +
               (consumer * args.pipeline.epilogue_buffers + buffer_index) * EPILOGUE_BUFFER_ROWS;
    }

    __device__ void acquire_buffer() {
        const int count = args.pipeline.epilogue_buffers;
        if (ptx::elect_one()) // an earlier TMA store may still be reading the buffer
            count == 2 ? ptx::tma_store_wait<1>() : ptx::tma_store_wait<0>();
        ptx::sync_warpgroup(barrier_id);
        buffer_index = count - 1 - buffer_index;
    }

    __device__ void shared_to_global(box_row *box) const {
        const int subtile = next_subtile + warp / boxes_across,
                  box_top = first_row(args, top) + subtile * SUBTILE_ROWS,
                  box_left = left + warp % boxes_across * box_columns;
        const bool is_ours = splits.owned_subtiles >> subtile & 1 && box_top >= top;
        if (__builtin_expect(!args.c_uses_tma && is_ours, false))
            store_without_tma(box, box_top, box_left);
        if (args.c_uses_tma && ptx::elect_one()) {
            if (is_ours)
                ptx::tma_store(args.c, {box_left, box_top, matrix}, box);
            ptx::tma_store_commit();
        }
    }

    // Registers cannot be indexed dynamically, so this unrolls into one case per buffer of
    // subtiles. Those before `begin` have no case, which frees their registers. `round` fills a
    // subtile's words, unless they are there already.
    template <int begin, typename Round>
    __device__ void store_next_buffer(Round round) {
        acquire_buffer();
#pragma unroll
        for (int subtile = begin; subtile < Tile::subtiles; subtile++) {
            if (subtile - subtile % buffer_subtiles == next_subtile) {
                round(subtile);
                subtile_to_shared(current_buffer(), subtile);
            }
        }
        ptx::fence_proxy_async();
        ptx::sync_warpgroup(barrier_id);
        shared_to_global(current_buffer() + warp * SUBTILE_ROWS);
        next_subtile += buffer_subtiles;
    }

    __device__ bool transposes() const {
        return Tile::can_transpose && args.transposes_c;
    }

    __device__ tile_destination destination_of(const work_unit &unit) const {
        const int m = int(product.m), n = int(product.n), row = first_row(args, unit.top),
                  column = unit.left + consumer * CONSUMER_COLUMNS;
        const int64_t offset = transposes() ? (int64_t(unit.batch) * n + column) * m + row
                                            : (int64_t(unit.batch) * m + row) * n + column;
        return {offset, transposes() ? m : n, m - row, n - column,
                splits.subtiles_to_store(unit.top)};
    }

    // A bit for each subtile in which a thread that starts at `row` has something to store.
    __device__ unsigned subtiles_to_store(tile_destination in_c, int row) const {
        const int inside = max(in_c.rows - row + SUBTILE_ROWS - 1, 0) / SUBTILE_ROWS;
        return in_c.subtiles & ((1u << min(inside, Tile::subtiles)) - 1);
    }

    // Each thread stores 16 bytes of every box. The halves of one buffer take turns: one is filled
    // while the other is stored.
    __device__ void store_last_tile(const accum_array &accum) {
        constexpr int step = buffer_subtiles / 2, chunks = SWIZZLE_BYTES / sizeof(pack<T>);
        const int row = threadIdx.x % WARPGROUP_THREADS / chunks,
                  column = threadIdx.x % chunks * pack<T>::length;
        const tile_destination in_c = last;
        const unsigned subtiles = subtiles_to_store(in_c, row);
        const uint64_t subtile_stride = uint64_t(unsigned(in_c.pitch)) * SUBTILE_ROWS;
        T *to = static_cast<T *>(product.c) + in_c.offset + uint64_t(row) * unsigned(in_c.pitch) +
                column;
        box_row *const buffer = current_buffer();
        const char *const from = swizzled(buffer, row, column * sizeof(T));
#pragma unroll
        for (int first = -step; first < Tile::subtiles; first += step) {
            uint4 values[2];
            if (first >= 0) {
                ptx::sync_warpgroup(barrier_id);
                for (int box = 0; box < 2; box++)
                    values[box] = *reinterpret_cast<const uint4 *>(
                        from + (first / step % 2 * 2 + box) * SUBTILE_ROWS * SWIZZLE_BYTES);
            }
#pragma unroll
            for (int next = first + step; next < min(first + 2 * step, Tile::subtiles); next++) {
                round_subtile(accum, next);
                subtile_to_shared(buffer, next);
            }
#pragma unroll
            for (int box = 0; box < 2; box++) {
                const int subtile = first + box / boxes_across, across = box % boxes_across;
                if (first >= 0 && subtile < Tile::subtiles)
                    ptx::store_streaming_if(subtiles >> subtile &
                                                (column + across * box_columns < in_c.columns),
                                            to + across * box_columns, values[box]);
                if (first >= 0 && across == boxes_across - 1)
                    to += subtile_stride;
            }
        }
    }

    // A thread's pairs of rows are adjacent in a transposed C. After one exchange with its
    // neighbour it has four, and each four lanes write a whole 32-byte sector.
    __device__ void store_transposed(const accum_array &accum, tile_destination in_c) const {
        const int row = lane % 2 * 8 + (lane & 2) * 2, column = Tile::column_of(0);
        const unsigned subtiles = subtiles_to_store(in_c, row);
        T *const to =
            static_cast<T *>(product.c) + in_c.offset + int64_t(column) * in_c.pitch + row;
#pragma unroll
        for (int subtile = 0; subtile < Tile::subtiles; subtile++) {
#pragma unroll
            for (int half = 0; half < 2; half++) {
                const uint32_t upper = ptx::round_pair<T>(accum + 8 * subtile + 2 * half),
                               lower = ptx::round_pair<T>(accum + 8 * subtile + 4 + 2 * half);
                const uint32_t other = __shfl_xor_sync(~0u, lane % 2 ? upper : lower, 1);
                if (subtiles >> subtile & 1 && column + 8 * half < in_c.columns)
                    *reinterpret_cast<uint2 *>(to + int64_t(8 * half) * in_c.pitch +
                                               subtile * SUBTILE_ROWS) =
                        lane % 2 ? uint2{other, lower} : uint2{upper, other};
            }
        }
    }

  public:
    __device__ tile_epilogue(const wgmma_args &args, shared_storage &shared, unsigned consumer_warp,
                             const work_unit &last_unit)
        : args(args), shared(shared), consumer(consumer_warp / WARPGROUP_WARPS),
          warp(consumer_warp % WARPGROUP_WARPS),
          stores_last_itself(args.c_uses_tma && last_unit.partial_index < 0) {
        if (ptx::elect_one())
            last = destination_of(last_unit);
        __syncwarp();
    }

    __device__ bool has_deferred_stores() const {
        return first_deferred < Tile::subtiles && next_subtile < Tile::subtiles;
    }

    __device__ void store_deferred_buffer() {
        store_next_buffer<first_deferred>([](int) {});
    }

    // Reduces and rounds the block's nth tile, and stores it now or during the next main loop.
    __device__ void store_tile(accum_array &accum, unsigned nth, bool is_last) {
        const work_unit &unit = shared.unit(nth);
        if (__builtin_expect(splits.is_in_cluster(), false))
            splits.reduce_in_cluster(accum);
        if constexpr (std::is_same_v<typename Tile::input, residue_t>)
            by = modulus_of_matrix(unit.batch);
        if (is_last && stores_last_itself) {
            if (nth > 0)
                acquire_buffer();
            return store_last_tile(accum);
        }
        if constexpr (Tile::can_transpose) {
            if (transposes()) {
                store_transposed(accum, is_last ? last : destination_of(unit));
                if (is_last)
                    return;
            }
        }
        matrix = unit.batch, top = unit.top, left = unit.left + consumer * CONSUMER_COLUMNS;
        const bool inside = top < int(product.m) && left < int(product.n) && !transposes();
        if (__builtin_expect(inside && unit.partial_index >= 0, false))
            splits.write_partial(accum, unit);
        next_subtile = inside && unit.partial_index < 0 ? 0 : Tile::subtiles;
        const int buffers_now = is_last ? buffers : buffers - args.deferred_buffers;
#pragma unroll 1
        while (next_subtile < min(buffers_now * buffer_subtiles, Tile::subtiles))
            store_next_buffer<0>([&](int subtile) { round_subtile(accum, subtile); });
#pragma unroll
        for (int subtile = first_deferred; subtile < Tile::subtiles; subtile++)
            round_subtile(accum, subtile);
    }

    // A block must not exit while TMA stores read its shared memory.
    __device__ void finish() const {
        if (ptx::elect_one())
            ptx::tma_store_wait<0>();
    }
};
