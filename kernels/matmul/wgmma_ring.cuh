// What wgmma.cu keeps in shared memory: a ring of slices, and two barriers for each.
#pragma once

#include "../ptx/tma.cuh"
#include "../ptx/wgmma.cuh"
#include "wgmma.h"

// A box lies in shared memory as rows of 128 bytes. Within each row the 16-byte pieces are permuted
// by the row's number ("swizzled"), so that a column of pieces falls in different banks. The
// pattern repeats every 8 rows, which fixes the alignment.
using box_row = char[SWIZZLE_BYTES];
constexpr int swizzle_period = 8 * SWIZZLE_BYTES;

template <typename Input, typename Result, int tile_rows, int tile_columns>
struct tile {
    using input = Input;
    using result = Result;
    static constexpr int rows = tile_rows, columns = tile_columns;
    static constexpr bool b_is_k_major = sizeof(Input) != 2;
    static constexpr int depth = SWIZZLE_BYTES / sizeof(Input); // steps of k in a slice
    static constexpr int consumers = rows / WARPGROUP_ROWS, consumer_warps = rows / WARP_ROWS;
    static constexpr int threads = (1 + consumers) * WARPGROUP_THREADS;
    static constexpr int sums = WARPGROUP_ROWS * columns / WARPGROUP_THREADS; // in each thread

    static constexpr int stages = WGMMA_STAGES(rows, columns);
    static constexpr int boxes =
        (WGMMA_ROOM_BYTES / SWIZZLE_BYTES - stages * (rows + columns)) / rows;
    using staging_boxes = box_row[boxes][WARP_ROWS];
};

// k runs along a row of A. A row of B has k along it too, or else 64 columns: then B is several
// boxes, each `depth` rows high.
template <typename Tile>
struct slice {
    box_row a[Tile::rows], b[Tile::columns];
};

template <typename Tile>
struct shared_storage {
    slice<Tile> slices[Tile::stages];
    typename Tile::staging_boxes staging[Tile::consumer_warps];
    ptx::mbarrier full[Tile::stages];  // all of the slice's bytes have landed
    ptx::mbarrier empty[Tile::stages]; // every consumer warp of the cluster has finished with it

    __device__ static shared_storage &claim() {
        static_assert(sizeof(shared_storage) + swizzle_period <= WGMMA_SHARED_BYTES);
        extern __shared__ char dynamic_shared[];
        unsigned aligned = (ptx::shared_address(dynamic_shared) + swizzle_period - 1) /
                           swizzle_period * swizzle_period;
        return *static_cast<shared_storage *>(__cvta_shared_to_generic(ptx::uniform(aligned)));
    }

    // By the first warp.
    __device__ void start_barriers(unsigned cluster) {
        if (threadIdx.x < Tile::stages) {
            full[threadIdx.x].start(1);
            empty[threadIdx.x].start(Tile::consumer_warps * cluster);
        }
        ptx::publish_barriers();
    }
};

// A barrier is used again on each lap of the ring, and tells laps apart by their parity.
template <int stages>
struct ring_position {
    int stage = 0;
    unsigned lap = 0;

    __device__ void advance() {
        if (++stage == stages) {
            stage = 0;
            lap ^= 1;
        }
    }
};
