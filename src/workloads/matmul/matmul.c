#include "workloads/matmul/matmul.h"

#include "kernels/matmul/residue.h"
#include "measure/peaks.h"
#include "workloads/matmul/inputs.h"
#include "workloads/matmul/job.h"
#include "workloads/matmul/verify.h"
#include "workloads/user/kernel.h"

#define HALF_TYPES (TYPE_BIT(TYPE_F16) | TYPE_BIT(TYPE_BF16))
#define BYTE_TYPES (TYPE_BIT(TYPE_F8) | TYPE_BIT(TYPE_I8))

/* `emulated` is one method in f32, and another in f64. */
static bool plan_either(struct matmul_job *job, struct failure *failure) {
    return (job->product.type == TYPE_F64 ? plan_ozaki : plan_emulated)(job, failure);
}

static bool set_up_either(struct matmul_job *job, const struct run *run, struct failure *failure) {
    return (job->product.type == TYPE_F64 ? set_up_ozaki : set_up_emulated)(job, run, failure);
}

static bool enqueue_either(void *context, struct failure *failure) {
    const struct matmul_job *job = context;
    return (job->product.type == TYPE_F64 ? enqueue_ozaki : enqueue_emulated)(context, failure);
}

static const struct matmul_kernel kernels[] = {
    {.info = {"naive", "one thread for each element", PRODUCT_TYPES,
              .settings = SETTING_BIT(SETTING_BLOCK)},
     .plan = plan_naive,
     .enqueue = enqueue_one_launch},
    {.info = {"tiled", "a block shares its loads through shared memory", PRODUCT_TYPES,
              .settings = SETTING_BIT(SETTING_BLOCK)},
     .plan = plan_tiled,
     .enqueue = enqueue_one_launch},
    {.info = {"simt", "each thread computes a tile in registers (f32, f64)",
              .types = TYPE_BIT(TYPE_F32) | TYPE_BIT(TYPE_F64)},
     .plan = plan_simt,
     .enqueue = enqueue_simt},
    {.info = {"mma", "tensor cores, a warp at a time (f16, bf16, tf32, f8, i8, f64)",
              .types = HALF_TYPES | TYPE_BIT(TYPE_TF32) | BYTE_TYPES | TYPE_BIT(TYPE_F64)},
     .instruction = INSTRUCTION_MMA,
     .plan = plan_pipelined,
     .enqueue = enqueue_pipelined},
    {.info = {"tma", "Hopper's TMA and wgmma at their plainest (f16, bf16)", .types = HALF_TYPES},
     .instruction = INSTRUCTION_WGMMA,
     .never_best = true,
     .plan = plan_tma,
     .enqueue = enqueue_tma},
    {.info = {"wgmma", "Hopper's tensor cores, fed by TMA (f16, bf16, tf32, f8, i8)",
              .types = HALF_TYPES | TYPE_BIT(TYPE_TF32) | BYTE_TYPES},
     .instruction = INSTRUCTION_WGMMA,
     .plan = plan_wgmma,
     .enqueue = enqueue_wgmma},
    {.info = {"emulated", "f32 on f16 tensor cores, f64 on int8 ones; not IEEE arithmetic",
              .types = TYPE_BIT(TYPE_F32) | TYPE_BIT(TYPE_F64)},
     .instruction = INSTRUCTION_WGMMA,
     .is_emulated = true,
     .never_best = true,
     .plan = plan_either,
     .set_up = set_up_either,
     .enqueue = enqueue_either},
    {.info = {"cublas", "NVIDIA's cuBLASLt, if it is installed", .types = PRODUCT_TYPES},
     .instruction = INSTRUCTION_UNKNOWN,
     .never_best = true,
     .plan = plan_cublas,
     .set_up = set_up_cublas,
     .enqueue = enqueue_cublas},
};

/* It needs no plan, and user_kernels_try gives it its work. */
static const struct matmul_kernel users_kernel = {.instruction = INSTRUCTION_UNKNOWN};

const struct kernel_info *matmul_kernels(int index) {
    return index < LENGTH_OF(kernels) ? &kernels[index].info : NULL;
}

int64_t matmul_default_side(const struct device_facts *facts) {
    if (!facts->is_gpu)
        return 128;
    return facts->memory_bytes >= 2 * GIB ? 4096 : 2048;
}

static bool plan_kernel(struct matmul_job *job, const struct matmul_kernel *kernel,
                        struct failure *failure) {
    job->kernel = kernel;
    job->plan = (struct matmul_plan){0};
    return kernel_takes_type(&kernel->info, job->product.type, failure) &&
           (job->product.stride_c == 0 || job->product.batch == 0 || kernel->plan(job, failure));
}

/* `best` is the last row that can run. */
static bool plan_best(struct matmul_job *job, struct failure *failure) {
    for (int i = LENGTH_OF(kernels) - 1; i >= 0; i--) {
        if (kernels[i].never_best)
            continue;
        const bool planned = plan_kernel(job, &kernels[i], failure);
        if (planned && !job->plan.is_slower_than_fma)
            return true;
        if (!planned && failure->cause != &cause_unsupported)
            break;
    }
    return false;
}

static bool plan(struct matmul_job *job, const struct kernel_info *asked, struct failure *failure) {
    if (!asked)
        return plan_best(job, failure);
    if (!plan_kernel(job, (const void *)asked, failure))
        return false;
    /* It may have to fall back, when the workspace has been allocated. */
    struct matmul_job native = *job;
    if (job->kernel->is_emulated && !plan_best(&native, failure))
        return false;
    job->plan.workspace_bytes = count_max(job->plan.workspace_bytes, native.plan.workspace_bytes);
    return true;
}

/* An emulated product is held to the units that it uses, which do several operations for each of
 * its own. */
static double peak_of(const struct matmul_job *job) {
    enum {
        F16_PRODUCTS = 3
    };
    const struct device_facts *facts = &job->device->facts;
    if (!job->kernel->is_emulated)
        return peak_flop_per_s(facts, job->product.type);
    return job->product.type == TYPE_F64 ? peak_flop_per_s(facts, TYPE_I8) / MODULUS_COUNT
                                         : peak_flop_per_s(facts, TYPE_F16) / F16_PRODUCTS;
}

/* Enters the job's kernel, needs and work in the run. */
static void register_job(const struct run *run, int index, struct matmul_job *job) {
    struct result *result = &run->results[index];
    if (job->kernel != &users_kernel)
        result_set_kernel(result, &job->kernel->info);
    result->grid = job->plan.launch.grid;
    result->block = job->plan.launch.block;
    result->work =
        2.0 * (double)job->product.batch * (double)job->product.stride_c * (double)job->product.k;
    result->peak = peak_of(job);
    result->matmul = (struct matmul_result){.rel_error = NAN,
                                            .instruction = job->kernel->instruction,
                                            .below_card_limit = job->plan.below_card_limit,
                                            .is_emulated = job->kernel->is_emulated};
    run->reserved[index].device = job->plan.workspace_bytes;
    run->works[index] = (struct work){.enqueue = job->kernel->enqueue, .context = job};
}

static bool set_up(const struct run *run, int index, struct matmul_job *job,
                   struct failure *failure) {
    if (!job->kernel->set_up || job->kernel->set_up(job, run, failure))
        return true;
    if (failure->cause != &cause_bad_input || !plan_best(job, failure))
        return false;
    register_job(run, index, job);
    run->results[index].matmul.fell_back = true;
    return true;
}

static struct operand_sizes sizes_of(const struct matmul_problem *problem) {
    const int64_t m = problem->m, n = problem->n, k = problem->k;
    return (struct operand_sizes){problem->type,
                                  count_mul(stored_matrices(problem, false), count_mul(m, k)),
                                  count_mul(stored_matrices(problem, true), count_mul(k, n)),
                                  count_mul(matmul_batch(problem), count_mul(m, n))};
}

int64_t matmul_bytes(const struct matmul_problem *problem) {
    return operands_bytes(sizes_of(problem));
}

static int64_t window_bytes(const struct matmul_problem *problem) {
    return count_min(sizes_of(problem).c, WINDOW_ELEMENTS) * (int64_t)sizeof(struct exact_sum);
}

struct memory_need matmul_memory(const struct matmul_problem *problem) {
    const int64_t each_side = count_add(matmul_bytes(problem), window_bytes(problem)),
                  scratch = count_add(exact_test_bytes(problem), reading_bytes(problem));
    return (struct memory_need){.device = each_side, .host = count_add(each_side, scratch)};
}

/* Dense matrices, with no pointers yet. */
static struct matmul_args layout_of(const struct matmul_problem *problem) {
    const bool shares_a = stored_matrices(problem, false) == 1,
               shares_b = stored_matrices(problem, true) == 1;
    return (struct matmul_args){.m = problem->m,
                                .n = problem->n,
                                .k = problem->k,
                                .lda = problem->k,
                                .ldb = problem->b_transposed ? problem->k : problem->n,
                                .batch = matmul_batch(problem),
                                .stride_a = shares_a ? 0 : count_mul(problem->m, problem->k),
                                .stride_b = shares_b ? 0 : count_mul(problem->k, problem->n),
                                .stride_c = count_mul(problem->m, problem->n),
                                .b_transposed = problem->b_transposed,
                                .type = problem->type};
}

static bool prepare(struct run *run, struct matmul_buffers *buffers, struct failure *failure) {
    const struct matmul_problem *problem = buffers->problem;
    struct operands *operands = &buffers->operands;
    if (!(buffers->device_window =
              scope_allocate(run->scope, MEMORY_DEVICE, window_bytes(problem), failure)) ||
        !(buffers->host_window =
              scope_allocate(run->scope, MEMORY_PAGEABLE, window_bytes(problem), failure)) ||
        !operands_allocate(run, sizes_of(problem), operands, failure))
        return false;
    buffers->on_device = buffers->on_host = layout_of(problem);
    buffers->on_device.a = operands->device_a;
    buffers->on_device.b = operands->device_b;
    buffers->on_device.c = operands->device_c.data;
    buffers->on_host.a = operands->host_a;
    buffers->on_host.b = operands->host_b;
    buffers->on_host.c = operands->host_c;
    return read_inputs(run->device, problem, operands, failure) &&
           operands_upload(operands, failure) && rotation_open(run, operands, failure);
}

static bool verify_first_run(const void *buffers, struct verification *found,
                             struct failure *failure) {
    return verify_product(buffers, found, &(struct matmul_result){0}, failure);
}

bool matmul_run(struct run *run, const struct matmul_problem *problem, struct failure *failure) {
    const int count = run->output->count;
    run->output->array = (struct output_array){.type = result_type(problem->type),
                                               .count = sizes_of(problem).c,
                                               .columns = problem->n,
                                               .rows = problem->is_batched ? problem->m : 0};
    struct matmul_job *jobs = run_allocate(run, count, sizeof *jobs, failure);
    struct failure refusal;
    for (int i = 0; jobs && i < count; i++) {
        jobs[i] = (struct matmul_job){.kernel = &users_kernel,
                                      .device = run->device,
                                      .block = run->variants[i].block,
                                      .cache = run->timing.cache,
                                      .product = layout_of(problem)};
        const bool planned =
            run->variants[i].user || plan(&jobs[i], run->variants[i].kernel, &refusal);
        register_job(run, i, &jobs[i]);
        if (!planned && !run_drop(run, i, &refusal, failure))
            return false;
    }
    if (!jobs || !run_start(run, failure))
        return false;
    if (run_active(run) == 0)
        return true;

    struct matmul_buffers buffers = {.problem = problem, .device = run->device};
    if (!prepare(run, &buffers, failure))
        return false;
    for (int i = 0; i < count; i++) {
        jobs[i].product = buffers.on_device;
        jobs[i].stream = run->stream;
        jobs[i].workspace = run->workspace;
        if (result_passed(&run->results[i]) && !set_up(run, i, &jobs[i], &refusal) &&
            !run_drop(run, i, &refusal, failure))
            return false;
        if (!rotate_job(run, &jobs[i], &run->works[i], failure))
            return false;
    }
    const struct user_problem for_user = {&buffers.operands, &buffers.on_host, verify_first_run,
                                          &buffers};
    if (!user_kernels_try(run, &for_user, failure) ||
        !run_time(run, &run->timing, run->progress, failure))
        return false;

    for (int i = 0; i < count; i++) {
        struct verification found;
        if (result_passed(&run->results[i]) &&
            !(run_last(run, i, &buffers.operands.device_c, &found, failure) &&
              verify_product(&buffers, &found, &run->results[i].matmul, failure) &&
              run_conclude(run, i, &found, run->output->array.count, failure)))
            return false;
    }
    return problem->skips_exact_test || run_exact_test(run, &buffers, failure);
}
