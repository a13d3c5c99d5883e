/* The host's side of simt.cu and mma.cu. */
#include "workloads/matmul/packing.h"

/* The oldest architecture with an mma instruction for the type. */
static int first_with_mma(enum element_type type) {
    if (type == TYPE_F8)
        return 89;
    return type == TYPE_F16 || dtypes[type].is_integer ? 75 : 80;
}

/* Hopper has wgmma and the data-centre Blackwells tcgen05, and neither takes f64. */
static bool has_faster_than_mma(const struct device_facts *facts, enum element_type type) {
    return facts->capability >= 90 && facts->capability / 10 != 12 && type != TYPE_F64;
}

/* Blocks that are launched while the previous kernel runs go to whichever SM has room, so one SM
 * may get several while another gets none. Unless they are so short that this costs less than the
 * launch latency that it hides, each asks for enough shared memory to keep that from happening. */
static bool balance_blocks(struct matmul_job *job, const struct gpu_resources *gpu,
                           const struct tiling *tiling, struct failure *failure) {
    enum {
        SHORT_CYCLES = 13000
    };
    struct matmul_plan *plan = &job->plan;
    const int64_t blocks = plan->launch.grid.x, unsplit = tiling->schedule.unsplit_cluster_tiles,
                  per_sm = ceil_div(unsplit > 0 ? unsplit : blocks, gpu->multiprocessors);
    const bool follows_repack = plan->inputs[0].offset >= 0 || plan->inputs[1].offset >= 0;
    plan->triggers_early =
        blocks <= gpu->multiprocessors && tiling->cycles < SHORT_CYCLES && !follows_repack;
    int64_t resident_blocks;
    if (!plan->launch.dependent_launch || plan->triggers_early)
        return true;
    if (!device_prepare_launch(job->device, &plan->launch, &resident_blocks, failure))
        return false;
    if (per_sm >= resident_blocks) /* more would only take room from L1 */
        return true;
    plan->launch.shared_bytes =
        count_max(plan->launch.shared_bytes, gpu->shared_bytes_per_sm / (per_sm + 1));
    return prepare_main_launch(job, failure);
}

bool plan_pipelined(struct matmul_job *job, struct failure *failure) {
    const struct device_facts *facts = &job->device->facts;
    const enum element_type type = job->product.type;
    const bool is_mma = job->kernel->instruction == INSTRUCTION_MMA;
    if (!suits_tuned_kernel(job, failure))
        return false;
    if (is_mma && type == TYPE_F8 && gpu_runtime_version() < 12040) {
        failure_set(failure, &cause_unsupported, "mma in f8 needs a build with CUDA 12.4 or newer");
        return WITH_FIX(failure, "Use --kernel best.");
    }
    /* cp.async cannot copy a single element of under 4 bytes. */
    plan_packing(job, dtypes[type].bytes < 4);
    const struct tiling_problem problem = tiling_problem_of(job, dtypes[type].bytes);
    struct tiling tiling;
    if (!plan_tiling(job, &problem, &tiling, failure))
        return false;
    job->plan.launch =
        (struct launch){.name = job->kernel->info.name,
                        .entry = tiling.kernel.entry,
                        .grid = shape_1d(schedule_units(&tiling.schedule)),
                        .block = shape_1d(tiling.kernel.threads),
                        .shared_bytes = pipelined_shared_bytes(&problem.gpu, &tiling.kernel)};
    for (int input = 0; input < 2; input++)
        job->plan.through_l1[input] = pipelined_through_l1(&problem, &tiling.kernel, input == 1);
    const bool f64_prefers_fma = gpu_resources_of(facts, INSTRUCTION_FMA, TYPE_F64).multiply_adds >
                                 gpu_resources_of(facts, INSTRUCTION_MMA, TYPE_F64).multiply_adds;
    job->plan.is_slower_than_fma =
        is_mma && type == TYPE_F64 &&
        (f64_prefers_fma || choose_gemv_tiling(&problem, depends_on_placement(job)).tiles > 0);
    job->plan.below_card_limit = is_mma && has_faster_than_mma(facts, type);
    return prepare_dependent_launch(job, is_mma ? first_with_mma(type) : 0, failure) &&
           balance_blocks(job, &problem.gpu, &tiling, failure);
}

bool enqueue_pipelined(void *context, struct failure *failure) {
    const struct matmul_job *job = context;
    const struct matmul_plan *plan = &job->plan;
    const struct pipelined_args args = {.product = packed_product(job),
                                        .schedule = plan->schedule,
                                        .partials = job->workspace + plan->partials_offset,
                                        .triggers_early = plan->triggers_early,
                                        .through_l1 = {plan->through_l1[0], plan->through_l1[1]}};
    return enqueue_packing(job, failure) &&
           stream_launch(job->stream, &plan->launch, &args, failure) &&
           enqueue_reduce(job, failure);
}
