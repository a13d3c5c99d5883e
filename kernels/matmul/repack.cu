// The tensor-core kernels load aligned 16-byte vectors. For sizes that leave rows misaligned, one
// extra pass to pad A and B costs far less than loading element by element.
#include "repack.h"

#include "../element.cuh"
#include "../ptx/dependent_launch.cuh"

template <typename Bits>
__host__ __device__ void repack_rows(const repack_args &args, const thread_coords &at) {
    const repack_job job = at.block_idx.y == 0 ? args.jobs[0] : args.jobs[1];
    const int64_t packs_per_row = job.pitch_bytes / 16, all_rows = job.matrices * job.rows;

    // Neighbouring threads write a group of a row's packs. If they transpose, the next group is in
    // the next row, so that their reads are close together too.
    constexpr int group = 4;
    const int64_t slots =
        job.transposes ? (packs_per_row + group - 1) / group * group : packs_per_row;
    for (int64_t i = global_x(at); i < all_rows * slots; i += threads_along_x(at)) {
        const int64_t row = job.transposes ? i / group % all_rows : i / packs_per_row,
                      nth_pack = job.transposes ? i / group / all_rows * group + i % group
                                                : i % packs_per_row;
        if (nth_pack >= packs_per_row)
            continue;
        const int64_t column = nth_pack * pack<Bits>::length, step = job.transposes ? job.rows : 1,
                      within = job.transposes ? row % job.rows : 0;
        const Bits *from = static_cast<const Bits *>(job.from) + (row - within) * job.columns +
                           within + column * step;
        pack<Bits> gathered;
        for (int j = 0; j < pack<Bits>::length; j++)
            gathered.at[j] = column + j < job.columns ? from[j * step] : 0;
        static_cast<pack<Bits> *>(job.to)[row * packs_per_row + nth_pack] = gathered;
    }
}

template <typename Bits>
__global__ void matmul_repack(repack_args args) {
    ptx::grid_dependency_sync();
    repack_rows<Bits>(args, this_thread());
}

kernel_entry matmul_repack_entry(element_type type) {
    return for_product_type(type, [](auto zero) {
        constexpr int bytes = sizeof zero; // no kernel needs f64 repacked
        using Bits = std::conditional_t<bytes == 1, uint8_t,
                                        std::conditional_t<bytes == 2, uint16_t, uint32_t>>;
        return per_thread_entry<repack_rows<Bits>>(matmul_repack<Bits>);
    });
}
