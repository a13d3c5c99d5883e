// One thread's part in copying an operand's k-tiles from global to shared memory.
//
// An operand has two axes: k, and "mn", which is m for A and n for B. It is k-major if k runs along
// its stored rows, as in A, and otherwise mn-major. Neighbouring threads copy neighbouring bytes,
// so the loads are coalesced, and the block covers a few rows with each pass. Whatever lies past
// the matrix's edge becomes zeros, which add nothing.
//
// A Layout describes a k-tile in shared memory: its `element` type, `mn_length` and `k_length`,
// whether it is `k_major`, and the `offset` of an element in bytes. `step` moves an offset by
// constants.
#pragma once

#include "../ptx/cp_async.cuh"

#include <algorithm>

template <typename T>
struct global_operand {
    const T *data;
    int64_t ld;
    bool k_major;
    int mn, k;         // of the first k-tile's corner
    int mn_end, k_end; // where the zeros begin
    bool through_l1;
};

// One of `parts` of a k-tile's copies, into the stage at an offset in shared memory.
struct copy_request {
    unsigned stage;
    int part, parts;
    bool enabled;
};

// A thread's first copy of the next k-tile.
struct copy_position {
    const char *from;
    unsigned pitch, to;
    int rows_left, columns_left; // from there to the edges
};

// Which thread copies what, for copies of `length` elements from a matrix that is `k_major` or not.
template <typename Layout, int threads, int length, bool k_major>
struct copy_pattern {
    using T = typename Layout::element;
    static constexpr int rows = k_major ? Layout::mn_length : Layout::k_length,
                         columns = k_major ? Layout::k_length : Layout::mn_length;
    // A copy that transposes writes down a column of shared memory. Only 8 threads to a row then
    // keep the loads coalesced and the stores free of bank conflicts.
    static constexpr int across =
        std::min(columns / length, k_major == Layout::k_major ? threads : 8);
    static constexpr int rows_per_pass = threads / across,
                         passes_across = columns / length / across,
                         passes = (rows + rows_per_pass - 1) / rows_per_pass * passes_across;

    __device__ static copy_position start(const global_operand<T> &in) {
        const int row = threadIdx.x / across, column = threadIdx.x % across * length;
        const int top = row + (k_major ? in.mn : in.k), left = column + (k_major ? in.k : in.mn);
        return {reinterpret_cast<const char *>(in.data + top * in.ld + left),
                unsigned(in.ld * sizeof(T)),
                k_major ? Layout::offset(row, column) : Layout::offset(column, row),
                (k_major ? in.mn_end : in.k_end) - top, (k_major ? in.k_end : in.mn_end) - left};
    }

    template <bool chooses_cache>
    __device__ static void copy(copy_position &at, char *shared, copy_request request,
                                bool through_l1) {
        const auto [stage, part, parts, enabled] = request;
        // Adding the stage before the steps keeps the compiler from holding the offsets of all the
        // single elements in registers.
        const unsigned first = length == 1 ? stage + at.to : at.to;
        char *const base = length == 1 ? shared : shared + stage;
#pragma unroll
        for (int pass = 0; pass < passes; pass++) {
            const int down = pass / passes_across * rows_per_pass,
                      right = pass % passes_across * across * length;
            const unsigned to =
                k_major ? Layout::step(first, down, right) : Layout::step(first, right, down);
            if (pass * parts / passes != part ||
                (rows_per_pass > rows && threadIdx.x >= rows * across))
                continue;
            constexpr int bytes = length * sizeof(T);
            const char *from = ptx::advance_rows(at.from, at.pitch, down) + right * sizeof(T);
            const bool inside = down < at.rows_left && right < at.columns_left;
            if constexpr (bytes == 16 && chooses_cache && ptx::has_cp_async) {
                ptx::cp_async<bytes, true>(base + to, from, enabled && !through_l1, inside);
                ptx::cp_async<bytes, false>(base + to, from, enabled && through_l1, inside);
            } else {
                ptx::cp_async<bytes, bytes == 16>(base + to, from, enabled, inside);
            }
        }
        if (part == parts - 1 && k_major) {
            at.from += columns * sizeof(T);
            at.columns_left -= columns;
        } else if (part == parts - 1) {
            at.from = ptx::advance_rows(at.from, at.pitch, rows);
            at.rows_left -= rows;
        }
    }
};

// Copies 16 bytes at a time, which takes aligned rows that run the same way as in shared memory.
// With `any_layout` it otherwise copies single elements, of 4 or 8 bytes. With `chooses_cache`
// it heeds `through_l1`, at the price of a second, predicated instruction for each copy.
template <typename Layout, int threads, bool any_layout, bool chooses_cache>
class tile_loader {
    using T = typename Layout::element;
    static constexpr int vector_length = 16 / sizeof(T);
    const bool k_major, copies_vectors, through_l1;
    copy_position position;

    template <typename Use>
    __device__ void with_pattern(Use use) {
        if (!any_layout || copies_vectors) {
            use(copy_pattern<Layout, threads, vector_length, Layout::k_major>());
        } else if constexpr (any_layout) {
            if (k_major)
                use(copy_pattern<Layout, threads, 1, true>());
            else
                use(copy_pattern<Layout, threads, 1, false>());
        }
    }

  public:
    __device__ explicit tile_loader(const global_operand<T> &in)
        : k_major(in.k_major),
          copies_vectors(in.k_major == Layout::k_major && in.ld % vector_length == 0),
          through_l1(in.through_l1) {
        with_pattern([&](auto pattern) { position = pattern.start(in); });
    }

    // After a k-tile's last part, it moves on to the next k-tile.
    __device__ void copy(char *shared, copy_request request) {
        with_pattern([&](auto pattern) {
            pattern.template copy<chooses_cache>(position, shared, request, through_l1);
        });
    }
};
