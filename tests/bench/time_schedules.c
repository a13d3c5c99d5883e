/* Runs the tilings that the cost model thinks best, and a sample of the rest, for each line on
 * standard input: KERNEL TYPE nn|nt warm|cold|rotate BATCH M N K COUNT. Every result must equal the
 * tiled kernel's, on small integers, bit for bit. The times that it prints are for fit_costs.
 *
 * Usage: time_schedules [ROUNDS]. The tilings take turns on random data without a pause, so that
 * all see the clock that the card sustains. Each time is the median of so many rounds. */
#include "data/source.h"
#include "first_gpu.h"
#include "kernels/inspect.h"
#include "tiling_text.h"
#include "workloads/matmul/cost_model.h"
#include "workloads/matmul/job.h"
#include "workloads/matmul/matmul.h"

#include <stdlib.h>

#define ARRAY_BYTES (512 * MIB)
#define RUN_SECONDS 150e-6

enum {
    MAX_CANDIDATES = 1 << 17,
    MAX_SPREAD = 600,
    MAX_LAUNCHES = 32,
    MAX_COPIES = 96,
    MAX_TIMED = 128,
    MAX_ROUNDS = 32,
};

static struct tiling_problem problem;
static struct candidate {
    struct tiling tiling;
    double cycles;
} candidates[MAX_CANDIDATES];
static int candidate_count, forced;

struct timed_tiling {
    struct tiling tiling;
    struct matmul_job job;
    struct graph *graph; /* NULL for single launches */
    bool is_exact;
    double seconds[MAX_ROUNDS];
};

static struct {
    struct device device;
    struct stream stream;
    struct event *starts[MAX_TIMED], *ends[MAX_TIMED];
    char *integers, *reals; /* each holds A and then B */
    char *c, *expected, *workspace;
    struct mismatches *mismatches;
    enum element_type type; /* of the inputs */
    enum cache_state cache;
    int64_t rounds;
    int64_t launches, copies, copy_bytes[3]; /* in a graph; of A, B and C */
} bench = {.type = TYPE_COUNT};

static void keep(void *context, const struct tiling *tiling) {
    (void)context;
    if (candidate_count < MAX_CANDIDATES)
        candidates[candidate_count++] =
            (struct candidate){*tiling, estimate_cycles(&problem, tiling, &fitted_costs)};
}

static int by_cycles(const void *one, const void *other) {
    const double difference =
        ((const struct candidate *)one)->cycles - ((const struct candidate *)other)->cycles;
    return (difference > 0) - (difference < 0);
}

static bool are_alike(const struct tiling *one, const struct tiling *other) {
    const struct tile_schedule *a = &one->schedule, *b = &other->schedule;
    return one->index == other->index && one->transposed == other->transposed &&
           a->tile.columns == b->tile.columns &&
           schedule_tiles_per_cluster(a) == schedule_tiles_per_cluster(b) &&
           a->cluster_splits == b->cluster_splits && (a->splits > 1) == (b->splits > 1);
}

/* Moves back each candidate that has better ones of its kind, so that a kind that the model
 * underrates is timed too. */
static void spread_candidates(void) {
    candidate_count = (int)count_min(candidate_count, MAX_SPREAD);
    for (int i = 0; i < candidate_count; i++)
        for (int j = 0; j < i; j++)
            candidates[i].cycles *=
                are_alike(&candidates[i].tiling, &candidates[j].tiling) ? 1.04 : 1;
    qsort(candidates, (size_t)candidate_count, sizeof *candidates, by_cycles);
}

/* The linker sends the planners' calls here. */
// NOLINTBEGIN(bugprone-reserved-identifier)
struct tiling __wrap_choose_tiling(const struct tiling_problem *asked);
struct tiling __wrap_choose_tiling(const struct tiling_problem *asked) {
    if (candidate_count == 0) {
        problem = *asked;
        list_tilings(&problem, keep, NULL);
        qsort(candidates, (size_t)candidate_count, sizeof *candidates, by_cycles);
        spread_candidates();
    }
    return candidates[forced].tiling;
}
// NOLINTEND(bugprone-reserved-identifier)

/* The integers are as large as the sums keep exact. The period is odd, so no two rows that a kernel
 * might confuse agree. */
static bool fill_inputs(enum element_type type, char *to, struct failure *failure) {
    enum {
        PERIOD = 1000003
    };
    static double period[PERIOD];
    const uint64_t largest = type == TYPE_F8 ? 3 : 31;
    const int64_t bytes = (int64_t)PERIOD * dtypes[type].bytes;
    for (int64_t i = 0; i < PERIOD; i++)
        store_real(type, period, i,
                   (double)(random_bits(0, (uint64_t)i) % (2 * largest + 1)) - (double)largest);
    bool ok = (to == bench.integers || input_read(&(struct input_data){.fill = FILL_RANDOM}, false,
                                                  type, PERIOD, period, failure)) &&
              stream_copy_sync(bench.stream, to, period, bytes, failure);
    for (int64_t at = bytes; ok && at < 2 * ARRAY_BYTES; at *= 2)
        ok = stream_copy(bench.stream, to + at, to, count_min(at, 2 * ARRAY_BYTES - at), failure);
    bench.type = type;
    return ok;
}

static bool plan(const char *name, const struct matmul_args *product, struct matmul_job *job,
                 struct failure *failure) {
    const struct kernel_info *info;
    for (int i = 0; (info = matmul_kernels(i)) && strcmp(info->name, name) != 0;)
        i++;
    *job = (struct matmul_job){.kernel = (const void *)info,
                               .device = &bench.device,
                               .cache = bench.cache,
                               .product = *product,
                               .stream = bench.stream,
                               .workspace = bench.workspace};
    if (!info)
        return FAIL(failure, &cause_usage, "%s is not a kernel", name);
    return job->kernel->plan(job, failure) &&
           (job->plan.workspace_bytes <= 4 * ARRAY_BYTES ||
            FAIL(failure, &cause_usage, "the workspace is too small"));
}

/* In rotation each launch has other operands, and the last has the job's own. */
static bool enqueue_launches(void *context, struct failure *failure) {
    struct matmul_job job = *(const struct matmul_job *)context;
    const struct matmul_args first = job.product;
    bool ok = true;
    for (int64_t left = bench.launches - 1; ok && left >= 0; left--) {
        job.product.a = (const char *)first.a + left % bench.copies * bench.copy_bytes[0];
        job.product.b = (const char *)first.b + left % bench.copies * bench.copy_bytes[1];
        job.product.c = (char *)first.c + left % bench.copies * bench.copy_bytes[2];
        ok = job.kernel->enqueue(&job, failure);
    }
    return ok;
}

static bool enqueue_run(struct timed_tiling *timed, struct failure *failure) {
    return timed->graph ? gpu_launch_graph(bench.stream, timed->graph, failure)
                        : enqueue_launches(&timed->job, failure);
}

/* A single launch has its code in the instruction cache, as in cudakit, and nothing in L2. */
static bool make_cold(struct timed_tiling *timed, struct failure *failure) {
    return enqueue_run(timed, failure) && stream_memset(bench.stream, bench.workspace, 0,
                                                        2 * bench.device.facts.l2_bytes, failure);
}

/* The host gets ahead of the GPU during a first run that is not timed. Each round starts with
 * another tiling, so that a drifting clock favours none. */
static bool time_round(struct timed_tiling *timed, int count, int64_t round,
                       struct failure *failure) {
    const struct stream stream = bench.stream;
    bool ok = enqueue_run(timed, failure);
    for (int turn = 0; ok && turn < count; turn++) {
        const int64_t i = (turn + round * count / bench.rounds) % count;
        ok = (bench.cache != CACHE_COLD || make_cold(&timed[i], failure)) &&
             stream_record(stream, bench.starts[i], failure) && enqueue_run(&timed[i], failure) &&
             stream_record(stream, bench.ends[i], failure);
    }
    ok = ok && stream_synchronize(stream, failure);
    for (int i = 0; ok && i < count; i++) {
        ok = stream_elapsed(stream, bench.starts[i], bench.ends[i], &timed[i].seconds[round],
                            failure);
        timed[i].seconds[round] /= (double)bench.launches;
    }
    return ok;
}

static void count_copies(const struct matmul_args *product, int64_t c_bytes) {
    const int64_t width = dtypes[product->type].bytes,
                  a = round_up(product->batch * product->stride_a * width, KIB),
                  b = round_up(product->batch * product->stride_b * width, KIB),
                  c = round_up(c_bytes, KIB);
    const int64_t wanted =
        count_min(ceil_div(3 * bench.device.facts.l2_bytes, a + b + c), MAX_COPIES);
    bench.copy_bytes[0] = a, bench.copy_bytes[1] = b, bench.copy_bytes[2] = c;
    bench.launches = bench.copies = bench.cache == CACHE_ROTATE ? wanted : 1;
}

/* Compares C and the guard that follows it, and poisons both for the next tiling. */
static bool is_exact(int64_t bytes, bool *exact, struct failure *failure) {
    const struct compare_args args = {(void *)bench.c, (void *)bench.expected, bytes / 16 * 2,
                                      bench.mismatches};
    const struct launch launch = {.name = "compare",
                                  .entry = compare_entry(),
                                  .grid = shape_1d(1024),
                                  .block = shape_1d(256)};
    struct mismatches found = {0};
    const bool ok = stream_memset(bench.stream, bench.mismatches, 0, sizeof found, failure) &&
                    stream_launch(bench.stream, &launch, &args, failure) &&
                    stream_memset(bench.stream, bench.c, 0xff, bytes, failure) &&
                    stream_copy_sync(bench.stream, &found, bench.mismatches, sizeof found, failure);
    *exact = found.wrong == 0;
    return ok;
}

static bool compute_expected(const struct matmul_args *product, int64_t c_bytes,
                             struct failure *failure) {
    const int64_t width = dtypes[product->type].bytes;
    bool ok = stream_memset(bench.stream, bench.expected, 0xff, c_bytes, failure);
    for (int64_t i = 0; ok && i < product->batch; i++) {
        struct matmul_job job;
        struct matmul_args one = *product;
        one.batch = 1;
        one.a = (const char *)product->a + i * product->stride_a * width;
        one.b = (const char *)product->b + i * product->stride_b * width;
        one.c = bench.expected + i * product->stride_c * dtypes[result_type(product->type)].bytes;
        ok = plan("tiled", &one, &job, failure) && job.kernel->enqueue(&job, failure);
    }
    return ok;
}

/* Plans the forced tiling, checks it on the integers, and points it at the random data. */
static bool prepare_tiling(const char *kernel, const struct matmul_args *product, int64_t c_bytes,
                           struct timed_tiling *timed, struct failure *failure) {
    struct matmul_job *job = &timed->job;
    const bool ok = plan(kernel, product, job, failure) && job->kernel->enqueue(job, failure) &&
                    is_exact(c_bytes, &timed->is_exact, failure);
    timed->tiling = candidates[forced].tiling;
    timed->graph = NULL;
    job->product.a = bench.reals;
    job->product.b = bench.reals + ARRAY_BYTES;
    return ok;
}

static bool time_tilings(struct timed_tiling *timed, int count, struct failure *failure) {
    struct scope scope = {.device = &bench.device};
    bool ok = time_round(timed, 1, 0, failure);
    if (ok && bench.cache != CACHE_COLD)
        bench.launches =
            round_up(count_clamp((int64_t)(RUN_SECONDS / timed->seconds[0] * 2), 2, MAX_LAUNCHES),
                     bench.copies);
    for (int i = 0; ok && bench.cache != CACHE_COLD && i < count; i++)
        ok = (timed[i].graph = gpu_capture_graph(&scope, bench.stream, enqueue_launches,
                                                 &timed[i].job, 1, failure));
    /* The clock settles during the first half of the rounds, whose times are overwritten. */
    for (int64_t round = 1; ok && round < 2 * bench.rounds; round++)
        ok = time_round(timed, count, round % bench.rounds, failure);
    return scope_close(&scope, ok, failure);
}

static bool time_product(const char *kernel, struct matmul_args product, int count, int *wrong,
                         struct failure *failure) {
    static struct timed_tiling timed[MAX_TIMED];
    const int64_t width = dtypes[product.type].bytes,
                  c_bytes =
                      product.batch * product.stride_c * dtypes[result_type(product.type)].bytes +
                      4 * KIB;
    if (count_max(product.batch * width * count_max(product.stride_a, product.stride_b), c_bytes) >
        ARRAY_BYTES)
        return FAIL(failure, &cause_usage, "a matrix is over %s", label_bytes(ARRAY_BYTES).text);
    product.a = bench.integers;
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): it forgets what open_bench stored
    product.b = bench.integers + ARRAY_BYTES;
    product.c = bench.c;
    bool ok = (bench.type == product.type || (fill_inputs(product.type, bench.integers, failure) &&
                                              fill_inputs(product.type, bench.reals, failure))) &&
              compute_expected(&product, c_bytes, failure) &&
              stream_memset(bench.stream, bench.c, 0xff, c_bytes, failure);
    count_copies(&product, c_bytes);
    for (candidate_count = forced = 0; ok && forced < count; forced++) {
        ok = prepare_tiling(kernel, &product, c_bytes, &timed[forced], failure);
        count = (int)count_min(count_min(count, MAX_TIMED), candidate_count);
    }
    if (!ok || !time_tilings(timed, count, failure))
        return false;
    print_problem(&problem);
    for (struct timed_tiling *each = timed; each < timed + count; each++) {
        print_tiling(&each->tiling,
                     each->is_exact ? summarize(each->seconds, bench.rounds).median : NAN);
        *wrong += !each->is_exact;
    }
    return true;
}

static bool open_bench(struct scope *scope, struct failure *failure) {
    bool ok = open_first_gpu(&bench.device, failure) && scope_stream(scope, &bench.stream, failure);
    for (int i = 0; ok && i < MAX_TIMED; i++)
        ok = (bench.starts[i] = scope_event(scope, failure)) &&
             (bench.ends[i] = scope_event(scope, failure));
    return ok &&
           (bench.integers = scope_allocate(scope, MEMORY_DEVICE, 2 * ARRAY_BYTES, failure)) &&
           (bench.reals = scope_allocate(scope, MEMORY_DEVICE, 2 * ARRAY_BYTES, failure)) &&
           (bench.c = scope_allocate(scope, MEMORY_DEVICE, ARRAY_BYTES, failure)) &&
           (bench.expected = scope_allocate(scope, MEMORY_DEVICE, ARRAY_BYTES, failure)) &&
           (bench.workspace = scope_allocate(scope, MEMORY_DEVICE, 4 * ARRAY_BYTES, failure)) &&
           (bench.mismatches =
                scope_allocate(scope, MEMORY_DEVICE, sizeof *bench.mismatches, failure));
}

static void read_numbers(char *text, int64_t *const *numbers, int count) {
    for (int i = 0; i < count; i++)
        *numbers[i] = strtoll(text, &text, 10);
}

int main(int argc, char **argv) {
    bench.rounds = argc > 1 ? count_clamp(strtol(argv[1], NULL, 10), 1, MAX_ROUNDS) : 1;
    struct failure failure = {0};
    struct scope scope = {.device = &bench.device};
    int wrong = 0;
    bool ok = open_bench(&scope, &failure);
    for (char kernel[16], type[16], layout[16], cache[16], rest[256];
         ok && scanf("%15s %15s %15s %15s %255[^\n]", kernel, type, layout, cache, rest) == 5;) {
        struct matmul_args product = {.b_transposed = strcmp(layout, "nt") == 0};
        bench.cache = strcmp(cache, "cold") == 0     ? CACHE_COLD
                      : strcmp(cache, "rotate") == 0 ? CACHE_ROTATE
                                                     : CACHE_WARM;
        int64_t count;
        int64_t *const numbers[] = {&product.batch, &product.m, &product.n, &product.k, &count};
        read_numbers(rest, numbers, LENGTH_OF(numbers));
        while (product.type < TYPE_COUNT && strcmp(dtypes[product.type].name, type) != 0)
            product.type++;
        product.lda = product.k;
        product.ldb = product.b_transposed ? product.k : product.n;
        product.stride_a = product.m * product.k;
        product.stride_b = product.k * product.n;
        product.stride_c = product.m * product.n;
        ok = product.type < TYPE_COUNT ? time_product(kernel, product, (int)count, &wrong, &failure)
                                       : FAIL(&failure, &cause_usage, "%s is not a type", type);
    }
    if (!scope_close(&scope, ok, &failure))
        fprintf(stderr, "%s\n", failure.message);
    if (wrong > 0)
        fprintf(stderr, "%d results are wrong; their times read nan\n", wrong);
    return !ok || wrong > 0;
}
