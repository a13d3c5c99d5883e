// Gives a matrix rows that start at multiples of 16 bytes, which the copy engine demands. With odd
// sizes, one extra pass over A and B costs far less than multiplying without that engine.
#include "wgmma.h"

#include "../element.cuh"
#include "../ptx/overlap.cuh"

__host__ __device__ static void repack_rows(const repack_args &args, const thread_place &at) {
    using halves = pack<uint16_t>;
    const repack_job job = at.block_idx.y == 0 ? args.jobs[0] : args.jobs[1];
    const int64_t columns = job.row_bytes / 2, packs_a_row = job.pitch_bytes / 16;

    for (int64_t i = global_x(at); i < job.rows * packs_a_row; i += threads_along_x(at)) {
        int64_t row = i / packs_a_row, column = i % packs_a_row * halves::length;
        const uint16_t *from = static_cast<const uint16_t *>(job.from) + row * columns + column;
        halves gathered;
        for (int j = 0; j < halves::length; j++)
            gathered.at[j] = column + j < columns ? from[j] : 0;
        static_cast<halves *>(job.to)[i] = gathered;
    }
}

__global__ void matmul_repack(repack_args args) {
    ptx::wait_for_previous_kernel();
    repack_rows(args, this_thread());
}

kernel_entry matmul_repack_entry() {
    return per_thread_entry<repack_rows>(matmul_repack);
}
