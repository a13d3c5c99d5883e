/* The host's side of the tma kernel. */
#include "kernels/matmul/tma.h"
#include "kernels/matmul/wgmma.h"
#include "workloads/matmul/packing.h"

bool plan_tma(struct matmul_job *job, struct failure *failure) {
    const struct matmul_args *product = &job->product;
    if (!suits_hopper(job, failure))
        return false;
    plan_packing(job, true);
    job->plan.launch =
        (struct launch){.name = "tma",
                        .entry = matmul_tma_entry(product->type, product->b_transposed),
                        .grid = shape_1d(product->batch * ceil_div(product->m, TMA_TILE) *
                                         ceil_div(product->n, TMA_TILE)),
                        .block = shape_1d(TMA_THREADS),
                        .shared_bytes = TMA_SHARED_BYTES};
    return prepare_main_launch(job, failure);
}

bool enqueue_tma(void *context, struct failure *failure) {
    const struct matmul_job *job = context;
    const int width = dtypes[job->product.type].bytes;
    struct tma_args args = {.product = job->product};
    return gpu_tensor_map(packed_matrix(job, 0), width, TMA_BOX_ROWS, SWIZZLE_BYTES, &args.a,
                          failure) &&
           gpu_tensor_map(packed_matrix(job, 1), width, TMA_BOX_ROWS, SWIZZLE_BYTES, &args.b,
                          failure) &&
           enqueue_packing(job, failure) &&
           stream_launch(job->stream, &job->plan.launch, &args, failure);
}
