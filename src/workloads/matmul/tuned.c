/* What the plans of simt, mma and wgmma share: limits, tiling, dependent launch and split-K. */
#include "kernels/matmul/reduce.h"
#include "workloads/matmul/job.h"

bool suits_tuned_kernel(struct matmul_job *job, struct failure *failure) {
    const struct matmul_args *product = &job->product;
    const int64_t width = count_max(dtypes[product->type].bytes,
                                    dtypes[result_type(product->type)].bytes),
                  longest = (INT32_MAX - 4 * KIB) / width; /* room to round up */
    if (product->k > 0 && count_max(product->k, count_max(product->m, product->n)) <= longest &&
        count_mul(product->batch, count_mul(product->m, product->n)) <= 1024 * GIB)
        return true;
    failure_set(failure, &cause_unsupported,
                "%s takes sides from one element to just under 2 GiB, and up to 2^40 results",
                job->kernel->info.name);
    return WITH_FIX(failure, "Use --kernel best.");
}

struct tiling_problem tiling_problem_of(const struct matmul_job *job, int width) {
    const struct matmul_args *product = &job->product;
    const struct packed_input *inputs = job->plan.inputs;
    return (struct tiling_problem){
        .instruction = job->kernel->instruction,
        .type = product->type,
        .m = product->m,
        .n = product->n,
        .k = product->k,
        .batch = product->batch,
        .k_bytes = inputs[0].columns * width,
        .a_pitch = inputs[0].pitch_bytes,
        .b_pitch = inputs[1].pitch_bytes,
        .b_transposed = job->plan.b_k_major,
        .cache = job->cache,
        .gpu = gpu_resources_of(&job->device->facts, job->kernel->instruction, product->type)};
}

bool plan_tiling(struct matmul_job *job, const struct tiling_problem *problem,
                 struct tiling *tiling, struct failure *failure) {
    *tiling = choose_tiling(problem);
    const struct tile_schedule *schedule = &tiling->schedule;
    if (schedule->tile.rows == 0) {
        failure_set(failure, &cause_unsupported, "%s has no tile for this product on this device",
                    job->kernel->info.name);
        return WITH_FIX(failure, "Use --kernel best.");
    }
    const int64_t partials = (int64_t)schedule->split_cluster_tiles * schedule->splits *
                             schedule_tiles_per_cluster(schedule);
    job->plan.schedule = *schedule;
    job->plan.transposed = tiling->transposed;
    complete_schedule(&job->plan.schedule);
    job->plan.partials_offset =
        reserve_workspace(&job->plan, partials * schedule->tile.rows * schedule->tile.columns *
                                          accumulator_bytes(problem->type));
    return true;
}

/* Dependent launch needs code for sm_90, which a newer GPU lacks if it runs older PTX. */
bool prepare_dependent_launch(struct matmul_job *job, int min_capability, struct failure *failure) {
    struct launch *launch = &job->plan.launch;
    if (job->device->facts.capability >= 90) {
        launch->dependent_launch = true;
        launch->min_capability = 90;
        struct failure too_old;
        if (prepare_main_launch(job, &too_old))
            return true;
        if (too_old.cause != &cause_unsupported) {
            *failure = too_old;
            return false;
        }
    }
    launch->dependent_launch = false;
    launch->min_capability = min_capability;
    return prepare_main_launch(job, failure);
}

int64_t product_bytes(const struct matmul_args *product) {
    return product->batch * ((product->m + product->n) * product->k * dtypes[product->type].bytes +
                             product->m * product->n * dtypes[result_type(product->type)].bytes);
}

bool depends_on_placement(const struct matmul_job *job) {
    const int64_t bytes = product_bytes(&job->product), l2_bytes = job->device->facts.l2_bytes;
    return job->cache == CACHE_WARM && bytes > l2_bytes * 3 / 5 && bytes < l2_bytes * 5 / 6;
}

bool enqueue_reduce(const struct matmul_job *job, struct failure *failure) {
    const struct tile_schedule *schedule = &job->plan.schedule;
    if (schedule->split_cluster_tiles == 0)
        return true;
    const struct reduce_args args = {job->product, *schedule,
                                     job->workspace + job->plan.partials_offset};
    /* With many splits, several threads share each element's, so that each loads one batch. */
    int64_t sharing = 1;
    while (sharing * REDUCE_BATCH < schedule->splits && sharing < REDUCE_THREADS / 4)
        sharing *= 2;
    const int64_t across = REDUCE_THREADS / sharing,
                  threads = schedule->tile.rows * schedule->tile.columns / REDUCE_PER_THREAD;
    const struct launch launch = {
        .name = "reduce",
        .entry = matmul_reduce_entry(result_type(job->product.type)),
        .grid = {ceil_div(threads, across),
                 (int64_t)schedule->split_cluster_tiles * schedule_tiles_per_cluster(schedule), 1},
        .block = {across, sharing, 1},
        .dependent_launch = job->plan.launch.dependent_launch};
    return stream_launch(job->stream, &launch, &args, failure);
}
