#include "workloads/matmul/tiling.h"

#include "data/dtype.h"
#include "kernels/matmul/wgmma.h"
#include "measure/peaks.h"
#include "workloads/matmul/cost_model.h"

static int64_t known_or(int64_t value, int64_t typical) {
    return value > 0 ? value : typical;
}

/* Near enough to rank tiles, also on a card whose peak is unknown. Only the data-centre chips,
 * whose minor version is 0, have fast f64 units, and from Hopper on mma.sync reaches only a part of
 * the tensor cores' peak. */
static int64_t typical_multiply_adds(int64_t capability, enum instruction instruction,
                                     enum element_type type) {
    const int64_t f32 = capability < 86 ? 64 : 128;
    const bool is_data_centre = capability % 10 == 0 && capability <= 100;
    if (type == TYPE_F64 && instruction == INSTRUCTION_FMA)
        return is_data_centre ? f32 / 2 : 2;
    if (type == TYPE_F64)
        return is_data_centre ? f32 : 1;
    if (instruction == INSTRUCTION_FMA)
        return f32;
    const int64_t of_16_bit = capability == 80 ? 1024 : is_data_centre ? 1280 : 512;
    return of_16_bit * 2 / dtypes[type].bytes;
}

struct gpu_resources gpu_resources_of(const struct device_facts *facts,
                                      enum instruction instruction, enum element_type type) {
    enum {
        TYPICAL_DRAM_BYTES_PER_SM_CYCLE = 6
    };
    const int64_t multiprocessors = known_or(facts->multiprocessors, 1),
                  shared = known_or(facts->shared_bytes_per_block_optin, 48 * KIB);
    const double dram = peak_bytes_per_s(facts) / (double)facts->clock_hz;
    return (struct gpu_resources){
        .capability = facts->capability,
        .multiprocessors = multiprocessors,
        .l2_bytes = known_or(facts->l2_bytes, MIB),
        .shared_bytes_per_block = shared,
        .shared_bytes_per_sm = known_or(facts->shared_bytes_per_multiprocessor, shared + KIB),
        .threads_per_sm = known_or(facts->max_threads_per_multiprocessor, 1024),
        .dram_bytes_per_cycle =
            dram >= 1 ? (int64_t)dram : TYPICAL_DRAM_BYTES_PER_SM_CYCLE * multiprocessors,
        .multiply_adds = typical_multiply_adds(facts->capability, instruction, type)};
}

int64_t pipelined_stages(const struct gpu_resources *gpu, const struct tile_kernel *kernel) {
    return gpu->capability < 80 ? 2 : kernel->stages;
}

int64_t pipelined_shared_bytes(const struct gpu_resources *gpu, const struct tile_kernel *kernel) {
    return count_max(pipelined_stages(gpu, kernel) * kernel->stage_bytes, kernel->epilogue_bytes);
}

int64_t pipelined_resident_blocks(const struct gpu_resources *gpu,
                                  const struct tile_kernel *kernel) {
    const int64_t shared = pipelined_shared_bytes(gpu, kernel),
                  reserved = gpu->capability < 80 ? 0 : KIB; /* by CUDA, for each block */
    if (shared > gpu->shared_bytes_per_block)
        return 0;
    return count_min(count_min(kernel->max_blocks, gpu->threads_per_sm / kernel->threads),
                     gpu->shared_bytes_per_sm / (shared + reserved));
}

bool pipelined_through_l1(const struct tiling_problem *problem, const struct tile_kernel *kernel,
                          bool is_b) {
    const int64_t pitch = is_b ? problem->b_pitch : problem->a_pitch,
                  row = is_b && !problem->b_transposed ? kernel->tile.columns : kernel->tile_k;
    return kernel->chooses_cache &&
           (pitch % SECTOR_BYTES != 0 || pitch < row * dtypes[problem->type].bytes);
}

struct listing {
    const struct tiling_problem *problem;
    tiling_visitor *visit;
    void *context;
};

/* Completes a schedule that has its tile and cluster, without split-K. False if it has too many
 * tiles to count. */
static bool cover_with_tiles(const struct tiling_problem *problem, struct tile_schedule *schedule,
                             int64_t k_tile_bytes) {
    enum {
        RASTER_GROUP_C_ROWS = 2048
    };
    const int64_t height = (int64_t)schedule->tile.rows * schedule->cluster.rows,
                  rows = ceil_div(problem->m, height),
                  columns = ceil_div(problem->n,
                                     (int64_t)schedule->tile.columns * schedule->cluster.columns);
    const int64_t tiles = count_mul(rows * columns, problem->batch);
    /* If B stays in L2 anyway, whole rows of tiles write C in the order that suits DRAM. */
    const bool by_rows = problem->instruction != INSTRUCTION_WGMMA &&
                         count_mul(problem->n, problem->k_bytes) < problem->gpu.l2_bytes / 8;
    schedule->cluster_tiles = (struct tile_grid){
        .rows = (unsigned)rows,
        .columns = (unsigned)columns,
        .group_rows = by_rows ? 1 : (unsigned)count_min(rows, RASTER_GROUP_C_ROWS / height)};
    schedule->batch = (unsigned)problem->batch;
    schedule->k_tiles = (unsigned)ceil_div(problem->k_bytes, k_tile_bytes);
    schedule->unsplit_cluster_tiles = (unsigned)tiles;
    return tiles <= INT32_MAX / 2;
}

/* Visits the candidate, with split-K in its last `tail` cluster tiles. */
static void visit_split(const struct listing *listing, struct tiling candidate, int64_t tail,
                        int64_t splits) {
    /* Residues are reduced by the block that sums them. */
    if (listing->problem->type == TYPE_RESIDUE && splits * candidate.schedule.cluster_splits > 1)
        return;
    candidate.schedule.unsplit_cluster_tiles -= (unsigned)tail;
    candidate.schedule.split_cluster_tiles = (unsigned)tail;
    candidate.schedule.splits = (unsigned)splits;
    candidate.cycles = estimate_cycles(listing->problem, &candidate, &fitted_costs);
    /* A long run on tensor cores is power-limited, and SMs that idle in the last wave leave their
     * power to the rest, so filling it may gain less than estimated. This margin is not fitted. */
    if (listing->problem->instruction != INSTRUCTION_FMA && tail > 0 &&
        candidate.schedule.unsplit_cluster_tiles > 0)
        candidate.cycles *= 1.025;
    listing->visit(listing->context, &candidate);
}

static bool reads_inputs(const struct tiling_problem *problem, const struct tile_kernel *kernel) {
    return kernel->any_layout ||
           ((!kernel->a_k_major || problem->a_pitch % ROW_ALIGNMENT == 0) &&
            kernel->b_k_major == problem->b_transposed && problem->b_pitch % ROW_ALIGNMENT == 0);
}

/* The factors that give every SM a whole number of the tail's units, or leave some SMs out. */
static void list_pipelined_splits(const struct listing *listing, const struct tiling *candidate,
                                  int64_t tail) {
    static const double units_per_sm[] = {0.25, 0.5, 1, 2, 3, 4, 6, 8};
    int64_t previous = 1;
    for (int i = 0; tail > 0 && i < LENGTH_OF(units_per_sm); i++) {
        const double units = units_per_sm[i] * (double)listing->problem->gpu.multiprocessors;
        const int64_t splits = count_min((int64_t)units / tail, candidate->schedule.k_tiles);
        if (splits > previous)
            visit_split(listing, *candidate, tail, previous = splits);
    }
}

static void list_pipelined(const struct listing *listing) {
    const struct tiling_problem *problem = listing->problem;
    const int64_t multiprocessors = problem->gpu.multiprocessors;
    for (struct tiling candidate = {0};; candidate.index++) {
        const struct tile_kernel *kernel = &candidate.kernel;
        candidate.kernel =
            problem->instruction == INSTRUCTION_FMA
                ? matmul_simt_kernel(problem->type, candidate.index)
                : matmul_mma_kernel(problem->type, problem->b_transposed, candidate.index);
        if (!kernel->entry.function)
            return;
        const int64_t resident = pipelined_resident_blocks(&problem->gpu, kernel);
        candidate.schedule =
            (struct tile_schedule){.tile = kernel->tile, .cluster = {1, 1}, .cluster_splits = 1};
        if (resident == 0 || !reads_inputs(problem, kernel) ||
            !cover_with_tiles(problem, &candidate.schedule,
                              (int64_t)kernel->tile_k * dtypes[problem->type].bytes))
            continue;
        const int64_t tail =
            candidate.schedule.unsplit_cluster_tiles % (resident * multiprocessors);
        visit_split(listing, candidate, 0, 1);
        list_pipelined_splits(listing, &candidate, tail);
        if (tail > multiprocessors)
            list_pipelined_splits(listing, &candidate, tail % multiprocessors);
    }
}

static void list_wgmma_splits(const struct listing *listing, struct tile_schedule schedule,
                              bool transposed) {
    const struct tiling_problem oriented = transposed ? transposed_problem(listing->problem)
                                                      : *listing->problem,
                                *problem = &oriented;
    const unsigned blocks = schedule_cluster_blocks(&schedule);
    const int64_t resident =
        blocks > MAX_CLUSTER_BLOCKS ? 0 : problem->gpu.resident_clusters[blocks];
    if (resident == 0 || schedule.tile.rows / schedule.cluster.columns % SWIZZLE_ROWS != 0 ||
        !cover_with_tiles(problem, &schedule, SWIZZLE_BYTES) ||
        schedule.k_tiles < schedule.cluster_splits)
        return;
    if (schedule.cluster_splits > 1 &&
        (schedule.unsplit_cluster_tiles > resident ||
         !wgmma_pipeline_holds_accumulators(schedule.tile, (int)schedule.cluster_splits)))
        return;
    const struct tiling candidate = {.schedule = schedule, .transposed = transposed};
    visit_split(listing, candidate, 0, 1);
    if (transposed) /* reduce.cu does not transpose */
        return;
    /* Without cluster split-K, the splits of a nearly full last wave may take several waves. */
    const int64_t tail = schedule.unsplit_cluster_tiles % resident;
    const int64_t max_splits =
        count_min(tail ? count_max(resident / tail, schedule.cluster_splits == 1 ? 4 : 1) : 1,
                  schedule.k_tiles / schedule.cluster_splits);
    for (int64_t splits = 2; splits <= max_splits; splits++)
        visit_split(listing, candidate, tail, splits);
}

static void list_wgmma(const struct listing *listing, bool transposed) {
    static const struct tile_shape cluster_shapes[] = {{1, 1}, {2, 1}, {1, 2}, {2, 2},
                                                       {4, 1}, {1, 4}, {4, 2}, {2, 4}};
    const enum element_type type = listing->problem->type;
    for (int rows = WGMMA_MAX_ROWS(type); rows > 0; rows -= WGMMA_ROW_STEP(type))
        for (int consumers = WGMMA_MAX_CONSUMERS(type, rows); consumers > 0; consumers--)
            for (int i = 0; i < LENGTH_OF(cluster_shapes); i++)
                for (unsigned splits = 1; splits <= MAX_CLUSTER_BLOCKS; splits *= 2)
                    list_wgmma_splits(
                        listing,
                        (struct tile_schedule){.tile = {rows, consumers * CONSUMER_COLUMNS},
                                               .cluster = cluster_shapes[i],
                                               .cluster_splits = splits},
                        transposed);
}

void list_tilings(const struct tiling_problem *problem, tiling_visitor *visit, void *context) {
    const struct listing listing = {problem, visit, context};
    if (problem->instruction != INSTRUCTION_WGMMA) {
        list_pipelined(&listing);
        return;
    }
    list_wgmma(&listing, false);
    if (WGMMA_TRANSPOSES(problem->type, problem->b_transposed) && problem->n % 4 == 0)
        list_wgmma(&listing, true);
}

static void keep_fastest(void *context, const struct tiling *tiling) {
    struct tiling *fastest = context;
    if (tiling->cycles < fastest->cycles)
        *fastest = *tiling;
}

struct tiling choose_tiling(const struct tiling_problem *problem) {
    struct tiling fastest = {.cycles = INFINITY};
    list_tilings(problem, keep_fastest, &fastest);
    return fastest;
}
