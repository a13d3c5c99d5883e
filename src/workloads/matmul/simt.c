/* `simt` is gemv.cu for the products that suit it, and simt.cu for the rest. */
#include "kernels/matmul/gemv.h"
#include "workloads/matmul/packing.h"

bool plan_simt(struct matmul_job *job, struct failure *failure) {
    if (!suits_tuned_kernel(job, failure))
        return false;
    plan_packing(job, false);
    const struct tiling_problem problem = tiling_problem_of(job, dtypes[job->product.type].bytes);
    const struct gemv_tiling tiling = choose_gemv_tiling(&problem, depends_on_placement(job));
    if (tiling.tiles == 0)
        return plan_pipelined(job, failure);
    job->plan.gemv_tiles = tiling.tiles;
    job->plan.launch =
        (struct launch){.name = job->kernel->info.name,
                        .entry = matmul_gemv_entry(problem.type, tiling.k_major, tiling.is_aligned),
                        .grid = shape_1d(tiling.tiles * problem.batch),
                        .block = tiling.k_major ? (struct shape){tiling.slices, tiling.groups, 1}
                                                : (struct shape){tiling.groups, tiling.slices, 1}};
    if (!prepare_dependent_launch(job, 0, failure))
        return false;
    job->plan.launch.dependent_launch &= !depends_on_placement(job);
    return true;
}

bool enqueue_simt(void *context, struct failure *failure) {
    const struct matmul_job *job = context;
    if (job->plan.gemv_tiles == 0)
        return enqueue_pipelined(context, failure);
    const struct gemv_args args = {job->product, (unsigned)job->plan.gemv_tiles};
    return stream_launch(job->stream, &job->plan.launch, &args, failure);
}
