/* Launches. A kernel is recognised by a part of its mangled name: mostly, that of its argument. */
#include "base/clock.h"
#include "data/dtype.h"
#include "device/cpu.h"
#include "fake.h"
#include "kernels/average.h"
#include "kernels/hello.h"
#include "kernels/index.h"
#include "kernels/inspect.h"
#include "kernels/matmul/gemv.h"
#include "kernels/matmul/ozaki.h"
#include "kernels/matmul/pipelined.h"
#include "kernels/matmul/reduce.h"
#include "kernels/matmul/reference.h"
#include "kernels/matmul/tma.h"
#include "kernels/pause.h"
#include "kernels/tensor_rate.h"
#include "kernels/vecadd.h"

#include <stdlib.h>
#include <unistd.h>

#define ARGS(type) ((const struct type *)(const void *)launch->args.bytes)

static struct registration {
    const void *function;
    const char *name;
    int max_dynamic_shared;
} registrations[512];
static int registration_count;

static struct registration *registration_of(const void *function) {
    for (int i = 0; i < registration_count; i++)
        if (registrations[i].function == function)
            return &registrations[i];
    abort();
}

const char *fake_kernel_name(const void *function) {
    return function ? registration_of(function)->name : "cublas_matmul_args";
}

/* The entry of a kernel that has a body for the host, and its type; or an empty one. */
static struct kernel_entry per_thread_entry(const void *function, enum element_type *type) {
    for (*type = 0; *type < TYPE_COUNT; ++*type) {
        const struct kernel_entry entries[] = {
            hello_entry(),
            index_entry(),
            vecadd_naive_entry(*type),
            vecadd_grid_stride_entry(*type),
            vecadd_vector_entry(*type),
            average_entry(),
            pattern_entry(),
            compare_entry(),
            matmul_repack_entry(*type),
            matmul_find_range_entry(),
            matmul_split_entry(),
            ozaki_norms_entry(),
            ozaki_scales_entry(),
            ozaki_residues_entry(),
            ozaki_reconstruct_entry(),
        };
        for (int i = 0; i < LENGTH_OF(entries); i++)
            if (function && entries[i].function == function)
                return entries[i];
    }
    return (struct kernel_entry){0};
}

static void run_threads(const struct fake_launch *launch) {
    enum element_type type;
    struct launch on_host = {.entry = per_thread_entry(launch->function, &type),
                             .grid = {launch->grid.x, launch->grid.y, launch->grid.z},
                             .block = {launch->block.x, launch->block.y, launch->block.z}};
    struct failure interrupted;
    cpu_backend.launch(NULL, &on_host, launch->args.bytes, &interrupted);
}

static double stress_start = INFINITY;
static _Atomic int64_t skew_seconds;

int64_t fake_skew_seconds(void) {
    return skew_seconds;
}

/* A soak runs this once in each batch. */
static void run_pause(const struct fake_launch *launch) {
    int64_t megahertz, seconds;
    if (isfinite(stress_start) && fake_fault("skew", fake_current_gpu(), "", &seconds))
        skew_seconds += seconds;
    *ARGS(pause_args)->clock_hz =
        fake_is_later() && fake_fault("clock", fake_current_gpu(), "", &megahertz)
            ? 1e6 * (double)megahertz
            : 1.5e9;
}

/* What a kernel writes, and how long it takes at 3000 GB/s or 50 TFLOP/s. */
struct effect {
    void *output;
    int64_t count, width;
    double seconds;
};

static struct effect vecadd_effect(const struct fake_launch *launch) {
    enum element_type type;
    per_thread_entry(launch->function, &type);
    int64_t count = ARGS(vecadd_args)->count, width = dtypes[type].bytes;
    return (struct effect){ARGS(vecadd_args)->c, count, width,
                           (double)(3 * count * width) / MEMORY_BYTES_PER_S};
}

static struct effect average_effect(const struct fake_launch *launch) {
    int64_t count = ARGS(average_args)->count;
    /* Zero-copy loads over PCIe are a little slower than a copy. */
    return (struct effect){ARGS(average_args)->c, count, 4,
                           fake_is_pinned(ARGS(average_args)->a)
                               ? (double)(9 * count) / LINK_BYTES_PER_S
                               : (double)(12 * count) / MEMORY_BYTES_PER_S};
}

static struct effect effect_of_product(const struct matmul_args *product) {
    return (struct effect){product->c, product->batch * product->m * product->n,
                           dtypes[result_type(product->type)].bytes,
                           (double)(2 * product->batch * product->m * product->n * product->k) /
                               50e12};
}

static struct effect matmul_effect(const struct fake_launch *launch) {
    return effect_of_product(ARGS(matmul_args));
}

static struct effect wgmma_effect(const struct fake_launch *launch) {
    return effect_of_product(&ARGS(wgmma_args)->product);
}

static struct effect pattern_effect(const struct fake_launch *launch) {
    return (struct effect){ARGS(pattern_args)->words, ARGS(pattern_args)->count, sizeof(uint64_t),
                           0};
}

static struct effect index_effect(const struct fake_launch *launch) {
    return (struct effect){ARGS(index_args)->records, 1, sizeof(struct index_record), 0};
}

static const struct family {
    const char *in_name;
    size_t args_bytes;
    void (*run)(const struct fake_launch *launch);
    struct effect (*effect)(const struct fake_launch *launch);
} families[] = {
#define FAMILY(args) #args, sizeof(struct args)
    {"hello", sizeof(struct hello_args), run_threads, NULL},
    {"index_array", sizeof(struct index_args), run_threads, index_effect},
    {"vecadd", sizeof(struct vecadd_args), run_threads, vecadd_effect},
    {"average", sizeof(struct average_args), run_threads, average_effect},
    {FAMILY(pattern_args), run_threads, pattern_effect},
    {FAMILY(compare_args), run_threads, NULL},
    {FAMILY(repack_args), run_threads, NULL},
    {FAMILY(split_args), run_threads, NULL},
    {FAMILY(ozaki_args), run_threads, NULL},
    {FAMILY(reduce_args), fake_reduce, NULL},
    {FAMILY(pause_args), run_pause, NULL},
    {FAMILY(tensor_rate_args), fake_count_tensor_cycles, NULL},
    {FAMILY(matmul_args), fake_multiply, matmul_effect},
    {FAMILY(wgmma_args), fake_wgmma, wgmma_effect},
    {FAMILY(pipelined_args), fake_pipelined, matmul_effect},
    {FAMILY(gemv_args), fake_multiply, matmul_effect},
    {FAMILY(tma_args), fake_multiply, matmul_effect},
    {FAMILY(reference_args), fake_reference, NULL},
};

static const struct family *family_of(const void *function) {
    for (int i = 0; i < LENGTH_OF(families); i++)
        if (strstr(fake_kernel_name(function), families[i].in_name))
            return &families[i];
    abort();
}

static struct effect effect_of(const struct fake_launch *launch) {
    const struct family *family = family_of(launch->function);
    return family->effect ? family->effect(launch) : (struct effect){0};
}

bool fake_is_later(void) {
    int64_t delay;
    return !fake_fault("later", fake_current_gpu(), "", &delay) ||
           clock_now() - stress_start >= (double)delay;
}

static bool has_fault(const char *action, const struct fake_launch *launch, int64_t *number) {
    return fake_is_later() &&
           fake_fault(action, fake_current_gpu(), fake_kernel_name(launch->function), number);
}

size_t fake_args_bytes(const void *function) {
    return family_of(function)->args_bytes;
}

static double tensor_seconds(const struct fake_launch *launch) {
    const bool is_wgmma = family_of(launch->function)->effect == wgmma_effect;
    if (launch->function && !is_wgmma)
        return INFINITY;
    const struct matmul_args *product = is_wgmma ? &ARGS(wgmma_args)->product : ARGS(matmul_args);
    return fake_tensor_seconds((double)(2 * product->batch * product->m * product->n * product->k));
}

double fake_kernel_seconds(const struct fake_launch *launch) {
    int64_t factor;
    static _Atomic int launches;
    if (has_fault("vary", launch, &factor))
        return 1e-3 * (1 + (double)(launches++ % 3 * factor) / 100);
    return fmin(2e-6 + effect_of(launch).seconds, tensor_seconds(launch)) *
           (has_fault("slow", launch, &factor) ? (double)factor : 1);
}

struct fake_access fake_kernel_access(const struct fake_launch *launch) {
    const struct average_args *args = ARGS(average_args);
    const struct family *family = family_of(launch->function);
    if (family->effect == vecadd_effect)
        return (struct fake_access){
            ARGS(vecadd_args)->c, {ARGS(vecadd_args)->a, ARGS(vecadd_args)->b}, 0};
    if (family->effect == matmul_effect)
        return (struct fake_access){
            ARGS(matmul_args)->c, {ARGS(matmul_args)->a, ARGS(matmul_args)->b}, 0};
    if (family->effect != average_effect)
        return (struct fake_access){0};
    return (struct fake_access){args->c, {args->a, args->b}, (size_t)args->count * sizeof *args->c};
}

/* The GPU whose memory a pattern kernel works on. No other kernel is given a peer's. */
static int operand_owner(const struct fake_launch *launch) {
    return launch->function == pattern_entry().function ? fake_owner(ARGS(pattern_args)->words)
                                                        : fake_current_gpu();
}

bool fake_can_reach_operands(const struct fake_launch *launch) {
    return fake_reaches(fake_current_gpu(), operand_owner(launch));
}

static void run_on_peer(const struct fake_launch *launch) {
    const struct pattern_args *args = ARGS(pattern_args);
    const struct label subject =
        fake_peer_subject(args->mismatches ? "load" : "store", operand_owner(launch));
    int64_t word = 0;
    if (fake_fault("skip", fake_current_gpu(), subject.text, &word))
        return;
    const uint64_t flip = fake_fault("corrupt", fake_current_gpu(), subject.text, &word);
    args->words[word % args->count] ^= args->mismatches ? flip : 0;
    run_threads(launch);
    args->words[word % args->count] ^= flip;
}

void fake_run_kernel(const struct fake_launch *launch) {
    int64_t element;
    if (operand_owner(launch) != fake_current_gpu()) {
        run_on_peer(launch);
        return;
    }
    if (has_fault("skip", launch, &element))
        return;
    while (has_fault("hang", launch, &element))
        pause();
    if (launch->function == compare_entry().function)
        stress_start = fmin(stress_start, clock_now());
    family_of(launch->function)->run(launch);
    struct effect effect = effect_of(launch);
    if (effect.output && has_fault("corrupt", launch, &element) && element < effect.count)
        ((char *)effect.output)[(element + 1) * effect.width - 1] ^= 0x40;
    if (effect.output && has_fault("trespass", launch, &element))
        ((char *)effect.output)[effect.count * effect.width + element] = 0;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    ENTER();
    *attr = (struct cudaFuncAttributes){
        .ptxVersion = 10 * fake_attribute(fake_current_gpu(), cudaDevAttrComputeCapabilityMajor) +
                      fake_attribute(fake_current_gpu(), cudaDevAttrComputeCapabilityMinor),
        .maxDynamicSharedSizeBytes = registration_of(func)->max_dynamic_shared};
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    (void)attr;
    ENTER();
    if (value > fake_attribute(fake_current_gpu(), cudaDevAttrMaxSharedMemoryPerBlockOptin))
        return cudaErrorInvalidValue;
    registration_of(func)->max_dynamic_shared = value;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize) {
    ENTER();
    int gpu = fake_current_gpu();
    int64_t by_threads = fake_attribute(gpu, cudaDevAttrMaxThreadsPerMultiProcessor) /
                         round_up(blockSize, WARP_THREADS);
    int64_t by_shared = fake_attribute(gpu, cudaDevAttrMaxSharedMemoryPerMultiprocessor) /
                        ((int64_t)dynamicSMemSize + KIB);
    *numBlocks = (int)count_min(count_min(by_threads, by_shared),
                                fake_attribute(gpu, cudaDevAttrMaxBlocksPerMultiprocessor));
    if (dynamicSMemSize > (size_t)registration_of(func)->max_dynamic_shared)
        *numBlocks = 0;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveClusters(int *numClusters, const void *func,
                                           const cudaLaunchConfig_t *launchConfig) {
    (void)func;
    ENTER();
    *numClusters = fake_attribute(fake_current_gpu(), cudaDevAttrMultiProcessorCount) * 10 / 11 /
                   (int)launchConfig->attrs[0].val.clusterDim.x;
    return cudaSuccess;
}

/* What nvcc's objects call by themselves. Only the registration of names matters here. */
// NOLINTBEGIN(bugprone-reserved-identifier)
#define NEVER_CALLED(name)                                                                         \
    void name(void);                                                                               \
    void name(void) {                                                                              \
        abort();                                                                                   \
    }
#define IGNORED(name)                                                                              \
    void *name(void);                                                                              \
    void *name(void) {                                                                             \
        return registrations;                                                                      \
    }

IGNORED(__cudaRegisterFatBinary)
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaUnregisterFatBinary)
IGNORED(__cudaRegisterVar)
NEVER_CALLED(__cudaInitModule)
NEVER_CALLED(__cudaGetKernel)
NEVER_CALLED(__cudaLaunchKernel)
NEVER_CALLED(__cudaPopCallConfiguration)

void __cudaRegisterFunction(void **module, const char *function, const char *name);
void __cudaRegisterFunction(void **module, const char *function, const char *name) {
    (void)module;
    registrations[registration_count++] = (struct registration){function, name, 48 * 1024};
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
    (void)func, (void)gridDim, (void)blockDim, (void)args, (void)sharedMem, (void)stream;
    abort();
}
