#include "workloads/matmul/matmul.h"

#include "kernels/matmul/reference.h"
#include "measure/peaks.h"
#include "workloads/matmul/parts.h"
#include "workloads/operands.h"

#define HALF_TYPES (TYPE_BIT(TYPE_F16) | TYPE_BIT(TYPE_BF16))

static const struct kernel_row kernels[] = {
    {.name = "naive",
     .idea = "one thread for each element",
     .types = PRODUCT_TYPES,
     .settings = SETTING_BLOCK,
     .plan = plan_naive,
     .enqueue = enqueue_one_launch},
    {.name = "tiled",
     .idea = "a block shares its loads through shared memory",
     .types = PRODUCT_TYPES,
     .settings = SETTING_BLOCK,
     .plan = plan_tiled,
     .enqueue = enqueue_one_launch},
    {.name = "simt",
     .idea = "each thread computes a patch from registers (f32)",
     .types = TYPE_BIT(TYPE_F32),
     .plan = plan_simt,
     .enqueue = enqueue_one_launch},
    {.name = "mma",
     .idea = "tensor cores, a warp at a time (f16, bf16, tf32, f64)",
     .types = HALF_TYPES | TYPE_BIT(TYPE_TF32) | TYPE_BIT(TYPE_F64),
     .plan = plan_mma,
     .enqueue = enqueue_mma},
    {.name = "wgmma",
     .idea = "Hopper's tensor cores and copy engine (f16, bf16, tf32, f8)",
     .types = HALF_TYPES | TYPE_BIT(TYPE_TF32) | TYPE_BIT(TYPE_F8),
     .plan = plan_wgmma,
     .enqueue = enqueue_wgmma},
    {.name = "emulated",
     .idea = "f32's accuracy from Hopper's f16 tensor cores; not IEEE arithmetic",
     .types = TYPE_BIT(TYPE_F32),
     .never_best = true,
     .plan = plan_emulated,
     .set_up = set_up_emulated,
     .enqueue = enqueue_emulated},
    {.name = "cublas",
     .idea = "NVIDIA's cuBLASLt, if it is installed",
     .types = PRODUCT_TYPES,
     .never_best = true,
     .plan = plan_cublas,
     .set_up = set_up_cublas,
     .enqueue = enqueue_cublas},
    {0},
};

static double flop(const struct problem *problem) {
    return 2.0 * (double)problem->m * (double)problem->n * (double)problem->k;
}

static double peak(const struct device_facts *facts, const struct problem *problem) {
    return peak_flop_per_s(facts, problem->type);
}

static struct memory_need memory_need(const struct problem *problem) {
    int64_t window = count_min(problem->count, WINDOW_ELEMENTS) * (int64_t)sizeof(struct exact_sum);
    int64_t each_side = count_plus(operands_bytes(problem), window);
    int64_t signs = count_times(count_plus(problem->m, problem->n), sizeof(uint64_t));
    int64_t turned = problem->b_transposed ? bytes_of(problem, problem->b.count) : 0;
    return (struct memory_need){.device = each_side,
                                .host = count_plus(each_side, count_plus(signs, turned))};
}

static bool prepare(struct trial *trial, struct failure *failure) {
    return verify_prepare(trial, failure) && operands_place_on_device(trial, failure);
}

const struct workload matmul_workload = {
    .kernels = kernels,
    .work = flop,
    .peak = peak,
    .memory_need = memory_need,
    .prepare = prepare,
    .verify = verify_product,
    .cross_examine = examine_on_integers,
};

int64_t matmul_default_side(const struct device_facts *facts) {
    if (!facts->is_gpu)
        return 128;
    return facts->memory_bytes >= 2 * GIB ? 4096 : 2048;
}

void matmul_set_shape(struct problem *problem, int64_t m, int64_t n, int64_t k) {
    problem->m = m;
    problem->n = n;
    problem->k = k;
    problem->b_transposed = holds_b_transposed(problem->type);
    problem->count = count_times(m, n);
    problem->a.count = count_times(m, k);
    problem->b.count = count_times(k, n);
}
