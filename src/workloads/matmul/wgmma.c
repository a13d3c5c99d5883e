/* The plan of the wgmma kernel. */
#include "workloads/matmul/packing.h"

bool suits_hopper(struct matmul_job *job, struct failure *failure) {
    if (job->device->facts.capability == 90)
        return suits_tuned_kernel(job, failure);
    failure_set(failure, &cause_unsupported, "%s needs a Hopper GPU (compute capability 9.0)",
                job->kernel->info.name);
    return WITH_FIX(failure, "Use --kernel best.");
}

static struct launch launch_of(const struct tiling_problem *problem, struct tile_shape tile,
                               int64_t cluster, int64_t clusters) {
    return (struct launch){
        .name = "wgmma",
        .entry = matmul_wgmma_entry(problem->type, problem->b_transposed, tile.rows),
        .grid = shape_1d(clusters * cluster),
        .block = shape_1d((int64_t)(1 + tile.columns / CONSUMER_COLUMNS) * WARPGROUP_THREADS),
        .shared_bytes = wgmma_shared_bytes(tile),
        .cluster = (int)cluster,
        .dependent_launch = true};
}

/* Every tile takes a whole multiprocessor, so any will do for the occupancy query. */
static bool count_clusters(const struct device *device, struct tiling_problem *problem,
                           struct failure *failure) {
    for (int blocks = 1; blocks <= MAX_CLUSTER_BLOCKS; blocks *= 2) {
        struct launch launch = launch_of(problem, (struct tile_shape){64, 64}, blocks, 1);
        launch.dependent_launch = false;
        int64_t resident_blocks;
        int64_t clusters = device->facts.multiprocessors / blocks;
        if (blocks > 2 && !(device_prepare_launch(device, &launch, &resident_blocks, failure) &&
                            gpu_resident_clusters(&launch, &clusters, failure)))
            return false;
        problem->gpu.resident_clusters[blocks] = count_min(clusters, WGMMA_MAX_BLOCKS / blocks);
    }
    return true;
}

bool plan_packed_wgmma(struct matmul_job *job, struct failure *failure) {
    const struct matmul_args *product = &job->product;
    struct tiling_problem problem = tiling_problem_of(job, wgmma_input_width(product->type));
    struct tiling tiling;
    if (!count_clusters(job->device, &problem, failure) ||
        !plan_tiling(job, &problem, &tiling, failure))
        return false;
    const struct tile_schedule *schedule = &tiling.schedule;
    const int64_t blocks = schedule_cluster_blocks(schedule);
    const int64_t units = schedule_units(schedule),
                  resident = problem.gpu.resident_clusters[blocks];
    /* Of the grids that take as many waves, the smallest uses the least power. */
    const int64_t clusters = schedule->split_cluster_tiles > 0
                                 ? count_min(units, resident)
                                 : ceil_div(units, ceil_div(units, resident));
    job->plan.launch = launch_of(&problem, schedule->tile, blocks, clusters);
    return prepare_main_launch(job, failure);
}

bool plan_wgmma(struct matmul_job *job, struct failure *failure) {
    if (!suits_hopper(job, failure))
        return false;
    plan_packing(job, true);
    return plan_packed_wgmma(job, failure);
}

bool enqueue_wgmma(void *context, struct failure *failure) {
    return enqueue_packing(context, failure) && enqueue_packed_wgmma(context, failure);
}
