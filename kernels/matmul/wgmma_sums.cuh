// What a consumer of wgmma.cu does with one slice. There are four ways to keep its sums, with one
// interface: `add` for each slice, then `finish`. Both call `release` with the stage of each slice
// that they have done with.
#pragma once

#include "wgmma_ring.cuh"

// A slice is four instructions deep, each 32 bytes of k.
constexpr int slice_parts = 4, part_bytes = SWIZZLE_BYTES / slice_parts;

template <typename Tile>
struct operands {
    uint32_t a, b;

    __device__ explicit operands(const slice &slice, int first_row = 0)
        : a(ptx::advanced(slice.a, first_row * SWIZZLE_BYTES)), b(slice.b) {}

    __device__ uint32_t a_part(int part) const {
        return ptx::advanced(a, part * part_bytes);
    }

    template <int count>
    __device__ void multiply(float (&sums)[count], int of_a, int of_b, bool accumulate) const {
        constexpr int b_stride =
            Tile::b_is_k_major ? part_bytes : Tile::depth / slice_parts * SWIZZLE_BYTES;
        ptx::wgmma<typename Tile::input>(sums, {ptx::advanced(b, of_b * b_stride), 0, 0, 0},
                                         a_part(of_a), accumulate);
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

// f16 and bf16: the sums stay in the tensor cores from the first slice to the last.
template <typename Tile>
struct direct_sums {
    float total[Tile::sums];
    int previous_stage = 0;

    template <typename Release>
    __device__ void add(const slice &slice, bool first, Release release) {
        operands<Tile>(slice).start_whole_slice(total, !first);
        // This slice keeps the tensor cores busy while the one before is handed back.
        ptx::wgmma_wait<1>(total);
        release(previous_stage, !first);
        previous_stage = slice.stage;
    }

    template <typename Release>
    __device__ void finish(const wgmma_args &, Release release) {
        ptx::wgmma_wait<0>(total);
        release(previous_stage);
    }
};

// tf32: likewise, but wgmma cannot read this type across k, so the threads fetch B for it, half a
// slice at a time while the other half is multiplied. For each part a lane needs its two columns,
// which lie side by side, at step lane % 4 and four steps on.
template <typename Tile>
struct fetched_sums : direct_sums<Tile> {
    __device__ static uint4 fetch(const slice &slice, int part) {
        const int column = Tile::column_of(0), step = part * 8 + threadIdx.x % 4;
        box_row *box = slice.b_rows + column / Tile::depth * Tile::depth;
        const int byte = column % Tile::depth * sizeof(float);
        uint2 near = *reinterpret_cast<uint2 *>(swizzled(box, step, byte));
        uint2 far = *reinterpret_cast<uint2 *>(swizzled(box, step + 4, byte));
        return {near.x, near.y, far.x, far.y};
    }

    template <typename Release>
    __device__ void add(const slice &slice, bool first, Release release) {
        const operands<Tile> in(slice);
#pragma unroll
        for (int part = 0; part < slice_parts; part += 2) {
            const uint4 b[] = {fetch(slice, part), fetch(slice, part + 1)};
            ptx::wgmma_begin(this->total);
            ptx::wgmma<float>(this->total, b[0], in.a_part(part), part > 0 || !first);
            ptx::wgmma<float>(this->total, b[1], in.a_part(part + 1), true);
            ptx::wgmma_commit();
            ptx::wgmma_wait<1>(this->total);
            if (part == 0)
                release(this->previous_stage, !first);
        }
        this->previous_stage = slice.stage;
    }
};

// f8: the tensor cores keep only about 14 bits of a sum, so each slice starts a fresh one, which is
// then added in f32. Meanwhile the other consumer has the tensor cores. The tallest tiles go in two
// halves, or the two sets of sums would not fit in the registers.
template <typename Tile>
struct promoted_sums {
    static constexpr int halves = Tile::rows > 192 ? 2 : 1, count = Tile::sums / halves;
    float total[Tile::sums] = {}, fresh[count];

    template <typename Release>
    __device__ void add(const slice &slice, bool, Release release) {
#pragma unroll
        for (int half = 0; half < halves; half++) {
            operands<Tile>(slice, half * Tile::rows / halves).start_whole_slice(fresh, false);
            ptx::wgmma_wait<0>(fresh);
            if (half == halves - 1)
                release(slice.stage);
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
    __device__ void add(const slice &slice, bool first, Release release) {
        const operands<Tile> in(slice);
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
        release(previous_stage, !first);
        previous_stage = slice.stage;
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
