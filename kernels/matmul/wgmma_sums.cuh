// What a consumer of wgmma.cu does with one slice. There are three ways to keep its sums, with one
// interface: `add` for each slice, then `finish`. Both call `release` with the stage of each slice
// that they have done with.
#pragma once

#include "wgmma_ring.cuh"

// A slice is four instructions deep, each 32 bytes of k.
constexpr int slice_parts = 4;

template <typename Tile>
struct operands {
    uint32_t a, b;

    __device__ operands(const slice<Tile> &slice, int consumer, int first_column = 0)
        : a(ptx::describe_k_major(slice.a[consumer * WARPGROUP_ROWS])),
          b(Tile::b_is_k_major ? ptx::describe_k_major(slice.b[first_column])
                               : ptx::describe_n_major(slice.b, Tile::depth * SWIZZLE_BYTES)) {}

    template <int count>
    __device__ void multiply(float (&sums)[count], int a_part, int b_part, bool accumulate) const {
        constexpr int along_a_row = SWIZZLE_BYTES / slice_parts;
        constexpr int b_stride =
            Tile::b_is_k_major ? along_a_row : Tile::depth / slice_parts * SWIZZLE_BYTES;
        ptx::wgmma<typename Tile::input>(sums, ptx::advanced(a, a_part * along_a_row),
                                         ptx::advanced(b, b_part * b_stride), accumulate);
    }

    template <int count>
    __device__ void start_whole_slice(float (&sums)[count], bool accumulate) const {
        ptx::wgmma_begin(sums);
#pragma unroll
        for (int part = 0; part < slice_parts; part++)
            multiply(sums, part, part, accumulate || part > 0);
        ptx::wgmma_commit();
    }
};

// f16, bf16 and tf32: the sums stay in the tensor cores from the first slice to the last.
template <typename Tile>
struct direct_sums {
    float total[Tile::sums];
    int previous_stage = 0;

    template <typename Release>
    __device__ void add(const slice<Tile> &slice, int consumer, int stage, bool first,
                        Release release) {
        operands<Tile>(slice, consumer).start_whole_slice(total, !first);
        // This slice keeps the tensor cores busy while the one before is handed back.
        ptx::wgmma_wait<1>(total);
        if (!first)
            release(previous_stage);
        previous_stage = stage;
    }

    template <typename Release>
    __device__ void finish(const wgmma_args &, Release release) {
        ptx::wgmma_wait<0>(total);
        release(previous_stage);
    }
};

// f8: the tensor cores keep only about 14 bits of a sum, so each slice starts a fresh one, which is
// then added in f32. Meanwhile the other consumer has the tensor cores. The widest tile goes in two
// halves, or the two sets of sums would not fit in the registers.
template <typename Tile>
struct promoted_sums {
    static constexpr int halves = Tile::columns == 256 ? 2 : 1, count = Tile::sums / halves;
    float total[Tile::sums] = {}, fresh[count];

    template <typename Release>
    __device__ void add(const slice<Tile> &slice, int consumer, int stage, bool, Release release) {
#pragma unroll
        for (int half = 0; half < halves; half++) {
            operands<Tile>(slice, consumer, half * Tile::columns / halves)
                .start_whole_slice(fresh, false);
            ptx::wgmma_wait<0>(fresh);
            if (half == halves - 1)
                release(stage);
#pragma unroll
            for (int i = 0; i < count; i++)
                total[half * count + i] += fresh[i];
        }
    }

    template <typename Release>
    __device__ void finish(const wgmma_args &, Release) {}
};

// f32 split into f16 pairs (emulated.cu): parts 0 and 1 of a slice are high, and 2 and 3 low.
// Tensor cores truncate, which would bias a long sum, so the main product is added in f32 after
// each slice. The corrections are 2^11 times smaller, and can stay.
template <typename Tile>
struct split_sums {
    float total[Tile::sums] = {}, fresh[Tile::sums], corrections[Tile::sums];
    int previous_stage = 0;

    template <typename Release>
    __device__ void add(const slice<Tile> &slice, int consumer, int stage, bool first,
                        Release release) {
        const operands<Tile> in(slice, consumer);
        ptx::wgmma_begin(fresh);
        in.multiply(fresh, 0, 0, false);
        in.multiply(fresh, 1, 1, true);
        ptx::wgmma_commit();
#pragma unroll
        for (int high = 0, low = 2; high < 2; high++, low++) {
            in.multiply(corrections, high, low, high > 0 || !first);
            in.multiply(corrections, low, high, true);
        }
        ptx::wgmma_commit();
        // The corrections keep the tensor cores busy during the additions.
        ptx::wgmma_wait<1>(fresh);
        if (!first)
            release(previous_stage);
        previous_stage = stage;
#pragma unroll
        for (int i = 0; i < Tile::sums; i++)
            total[i] += fresh[i];
    }

    template <typename Release>
    __device__ void finish(const wgmma_args &args, Release release) {
        ptx::wgmma_wait<0>(corrections);
        release(previous_stage);
        float unscale =
            ldexpf(1, -split_scale_exponent(args.ranges[0]) - split_scale_exponent(args.ranges[1]));
#pragma unroll
        for (int i = 0; i < Tile::sums; i++)
            total[i] = (total[i] + corrections[i] / (1 << SPLIT_LOW_EXPONENT)) * unscale;
    }
};
