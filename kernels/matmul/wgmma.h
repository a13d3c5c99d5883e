/* The Hopper GEMM kernel. */
#pragma once

#include "emulated.h"
#include "schedule.h"

#include <stdalign.h>

enum {
    WGMMA_SHARED_BYTES = 227 * 1024, /* the maximum per block */
    WARPGROUP_WARPS = 4,
    WARPGROUP_THREADS = WARPGROUP_WARPS * WARP_THREADS,
    CONSUMER_COLUMNS = 64,  /* of a tile, per consumer warpgroup */
    SUBTILE_ROWS = 16,      /* the epilogue stores a tile in subtiles of this height */
    WGMMA_MAX_BLOCKS = 144, /* the SMs of a whole GH100 */
    SWIZZLE_ROWS = 8,       /* every TMA box has a multiple of this many rows */
    SWIZZLE_BYTES = 128,    /* a TMA box's row in shared memory, and so a k-tile along k */
};

/* The instantiated tiles: heights from the greatest down in steps, each with as many consumers as
 * have registers for their accumulators. f32 stands for the f16 pairs of emulated.cu. */
#define WGMMA_IS_16_BIT(type) ((type) == TYPE_F16 || (type) == TYPE_BF16)
#define WGMMA_ROW_STEP(type) (WGMMA_IS_16_BIT(type) ? 16 : (type) == TYPE_RESIDUE ? 64 : 32)
#define WGMMA_MAX_ROWS(type) ((type) == TYPE_F32 ? 128 : 256)
#define WGMMA_MAX_CONSUMERS(type, rows)                                                            \
    ((WGMMA_IS_16_BIT(type) || (type) == TYPE_I8) && (rows) <= 192 ? 3                             \
     : (type) == TYPE_F8 && (rows) <= 128                          ? 3                             \
                                                                   : 2)

/* A consumer thread's registers, set with setmaxnreg. Its accumulators alone take up to 192, and
 * all the warpgroups together must fit in the SM's 64K. */
#define WGMMA_CONSUMER_REGISTERS(type, rows) (WGMMA_MAX_CONSUMERS(type, rows) == 2 ? 240 : 160)

/* Those of them that addresses and counters take, and in tf32 the fragments of B. */
#define WGMMA_RESERVED_REGISTERS(type, rows) ((type) == TYPE_TF32 ? 56 : (rows) > 192 ? 40 : 32)

/* How many epilogue buffers of a finished tile a consumer can keep in registers, at 16 for each, so
 * that their stores overlap the next tile's main loop. f8 and f32 need the registers for their
 * partial accumulators. */
#define WGMMA_DEFERRED_BUFFERS(type, rows)                                                         \
    ((type) == TYPE_F8 || (type) == TYPE_F32                                                       \
         ? 0                                                                                       \
         : (WGMMA_CONSUMER_REGISTERS(type, rows) - (rows) / 2 -                                    \
            WGMMA_RESERVED_REGISTERS(type, rows)) /                                                \
               16)

/* Whether the epilogue can store a tile transposed. If B is k-major like A, the two can then change
 * places, so that it is the width of a tile of C that has almost any value. */
#define WGMMA_TRANSPOSES(type, b_k_major)                                                          \
    ((WGMMA_IS_16_BIT(type) || (type) == TYPE_F8) && (b_k_major))

/* Shared memory holds the mbarriers and alignment padding, each consumer's epilogue buffers, and
 * the pipeline stages. Sizes are in rows of SWIZZLE_BYTES. */
enum {
    WGMMA_SHARED_ROWS = (WGMMA_SHARED_BYTES - 2048) / SWIZZLE_BYTES,
    EPILOGUE_BUFFER_ROWS = 4 * SUBTILE_ROWS,
    WGMMA_MAX_STAGES = 16,
};

HOST_DEVICE int wgmma_epilogue_buffers(struct tile_shape tile) {
    return tile.columns <= 2 * CONSUMER_COLUMNS ? 2 : 1;
}

HOST_DEVICE int wgmma_epilogue_rows(struct tile_shape tile) {
    return tile.columns / CONSUMER_COLUMNS * wgmma_epilogue_buffers(tile) * EPILOGUE_BUFFER_ROWS;
}

HOST_DEVICE int wgmma_stages(struct tile_shape tile) {
    int fitting = (WGMMA_SHARED_ROWS - wgmma_epilogue_rows(tile)) / (tile.rows + tile.columns);
    return fitting < WGMMA_MAX_STAGES ? fitting : WGMMA_MAX_STAGES;
}

HOST_DEVICE int wgmma_shared_bytes(struct tile_shape tile) {
    const int unused_rows = WGMMA_SHARED_ROWS - wgmma_epilogue_rows(tile) -
                            wgmma_stages(tile) * (tile.rows + tile.columns);
    return WGMMA_SHARED_BYTES - unused_rows * SWIZZLE_BYTES;
}

/* Cluster split-K blocks exchange accumulators through the pipeline's shared memory after the main
 * loop. */
HOST_DEVICE bool wgmma_pipeline_holds_accumulators(struct tile_shape tile, int cluster_splits) {
    int subtiles =
        (tile.rows / SUBTILE_ROWS + cluster_splits - 1) / cluster_splits * cluster_splits;
    return subtiles * SUBTILE_ROWS * tile.columns * (int)sizeof(float) <=
           wgmma_stages(tile) * (tile.rows + tile.columns) * SWIZZLE_BYTES;
}

/* A TMA box of B covers this many of its columns, and has as many rows. */
#define WGMMA_B_BOX_ROWS(type, b_k_major) ((type) == TYPE_TF32 && !(b_k_major) ? 32 : 64)

/* A CUtensorMap: the TMA descriptor of a batch of matrices and of the box shape in which it is
 * copied. */
struct tensor_map {
    alignas(128) uint64_t opaque[16];
};

/* What one block loads of an operand's k-tile, in rows of shared memory. B's boxes are square, so a
 * count of their rows is also one of B's columns, whichever way B lies. The block loads the boxes
 * that start at rows first, first + stride, ...; or, where blocks share each box, the part of every
 * box from `row_offset` on. */
struct tma_share {
    uint8_t multicast_mask; /* one bit per destination rank; 0 for no multicast */
    uint8_t first, row_offset;
    uint16_t stride;
    uint16_t arriving_bytes; /* from all the blocks that share the loads */
};

/* A work_unit of the first wave, whose numbers are small. */
struct first_unit {
    uint16_t batch, top, left;
    int16_t partial_index;
    unsigned k_tile_begin, k_tile_end;
};

/* What follows from the tile and the grid. */
struct wgmma_pipeline {
    int columns;          /* of a tile */
    int epilogue_buffers; /* of each consumer */
    int epilogue_rows, stage_rows, stages;
    unsigned releases; /* arrivals that empty a stage */
    unsigned units, clusters, cluster_blocks_log2;
    unsigned last_wave; /* the index of its first unit */
    /* TMA is slow to write the zeros past a matrix's end. So a tile's loads of A start no lower
     * than this row, and a box of B no further right than this column. What is then computed twice
     * is stored only by the tile that it belongs to. */
    int last_start[2];
    bool multicasts;
    bool is_broadcast[2]; /* A and B */
    bool evict_first[2];  /* in L2 */
    bool prefetches[2];   /* into L2, while the previous kernel finishes */
};

/* Parameters are read through the constant cache, in which each new line of 64 bytes costs over a
 * hundred cycles. So the host works out all that a block needs before its first load, and that lies
 * in three lines: `pipeline`, its share, and its first unit. */
struct wgmma_args {
    /* A's boxes are as high as a tile, and C's as a subtile. */
    struct tensor_map a, b, c;
    struct wgmma_pipeline pipeline;
    alignas(64) struct tma_share shares[MAX_CLUSTER_BLOCKS][2]; /* by rank, of A and B */
    struct tile_schedule schedule;
    int deferred_buffers;             /* at most; the main loop has a k-tile for each */
    unsigned store_interval;          /* k-tiles between deferred stores */
    bool transposes_c;                /* C is stored as n x m, with m a multiple of 4 */
    bool c_uses_tma;                  /* false if the rows of C are not aligned for TMA */
    struct matmul_args product;       /* its a and b are not used */
    void *partials;                   /* of the accumulator type */
    const struct value_range *ranges; /* of A and B, for f32 */
    alignas(16) struct first_unit first_units[WGMMA_MAX_BLOCKS];
};

/* A block has one consumer warpgroup per CONSUMER_COLUMNS of the tile, and one producer warpgroup.
 * The entry is empty for a height that is not instantiated. In the types of one byte B must be
 * k-major. */
KERNEL_EXPORT struct kernel_entry matmul_wgmma_entry(enum element_type type, bool b_k_major,
                                                     int tile_rows);
