// Finishes the tiles that were split along k: adds their partial sums and rounds once. Atomic
// additions would need no second kernel, but their order, and so the result, would vary.
#include "wgmma.h"

#include "../element.cuh"
#include "../ptx/overlap.cuh"

static_assert(pack<float>::length == REDUCE_PER_THREAD);

template <typename T>
__host__ __device__ void add_partials(const reduce_args &args, const thread_place &at) {
    const tile_schedule &schedule = args.schedule;
    const int tile_elements = schedule.tile.rows * schedule.tile.columns;
    const int within = int(global_x(at)) * REDUCE_PER_THREAD;
    work_unit unit =
        schedule_unit(&schedule, schedule.whole_stacks + at.block_idx.y / schedule.cluster,
                      at.block_idx.y % schedule.cluster);
    int64_t row = unit.top + within / schedule.tile.columns;
    int64_t column = unit.left + within % schedule.tile.columns;
    if (within >= tile_elements || row >= args.product.m || column >= args.product.n)
        return;

    const float *from = args.partials + int64_t(unit.partial) * tile_elements + within;
    pack<float> sum = {};
#ifdef __CUDA_ARCH__
#pragma unroll 8 // so that several loads are on their way at once
#endif
    for (unsigned split = 0; split < schedule.splits; split++) {
        pack<float> part = *reinterpret_cast<const pack<float> *>(from);
        for (int j = 0; j < REDUCE_PER_THREAD; j++)
            sum.at[j] += part.at[j];
        from += int64_t(schedule.split_stacks) * schedule.cluster * tile_elements;
    }
    T *to = static_cast<T *>(args.product.c) + row * args.product.n + column;
    for (int j = 0; j < REDUCE_PER_THREAD; j++)
        if (column + j < args.product.n)
            to[j] = T(sum.at[j]);
}

template <typename T>
__global__ void matmul_reduce(reduce_args args) {
    ptx::wait_for_previous_kernel();
    add_partials<T>(args, this_thread());
}

kernel_entry matmul_reduce_entry(element_type type) {
    return for_float_type(type, [](auto zero) {
        using T = decltype(zero);
        return per_thread_entry<add_partials<T>>(matmul_reduce<T>);
    });
}
