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

// Each consumer warp passes its part of C through two boxes of its own.
using staging_boxes = box_row[2][WARP_ROWS];

template <typename T, int tile_rows, int tile_columns>
struct tile {
    using element = T;
    static constexpr int rows = tile_rows, columns = tile_columns;
    static constexpr int depth = SWIZZLE_BYTES / sizeof(T); // steps of k in a slice
    static constexpr int b_boxes = columns / depth;
    static constexpr int consumers = rows / WARPGROUP_ROWS, consumer_warps = rows / WARP_ROWS;
    static constexpr int threads = (1 + consumers) * WARPGROUP_THREADS;
    static constexpr int sums = WARPGROUP_ROWS * columns / WARPGROUP_THREADS; // in each thread

    // As many slices as fit beside the staging boxes, the barriers and the room to align.
    static constexpr int stages =
        (WGMMA_SHARED_BYTES - consumer_warps * sizeof(staging_boxes) - 2 * swizzle_period) /
        ((rows + columns) * SWIZZLE_BYTES);
};

template <typename Tile>
struct slice {
    box_row a[Tile::rows];                 // a row of A: k runs along it
    box_row b[Tile::b_boxes][Tile::depth]; // a row of B: n runs along it
};

template <typename Tile>
struct shared_storage {
    slice<Tile> slices[Tile::stages];
    staging_boxes staging[Tile::consumer_warps];
    ptx::mbarrier full[Tile::stages];  // all of the slice's bytes have landed
    ptx::mbarrier empty[Tile::stages]; // every consumer warp of the cluster has finished with it

    __device__ static shared_storage &claim() {
        static_assert(sizeof(shared_storage) + swizzle_period <= WGMMA_SHARED_BYTES);
        extern __shared__ char dynamic_shared[];
        unsigned padding = -ptx::shared_address(dynamic_shared) % swizzle_period;
        return *reinterpret_cast<shared_storage *>(dynamic_shared + padding);
    }

    __device__ void start_barriers(unsigned cluster) {
        for (int stage = 0; stage < Tile::stages; stage++) {
            full[stage].start(1);
            empty[stage].start(Tile::consumer_warps * cluster);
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
