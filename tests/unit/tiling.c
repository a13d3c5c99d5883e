#include "workloads/matmul/tiling.h"

#include "base/count.h"
#include "check.h"
#include "data/dtype.h"
#include "data/source.h"
#include "kernels/matmul/gemv.h"
#include "kernels/matmul/wgmma.h"

#include <stdlib.h>

/* Every k-tile of every tile is computed exactly once, in order, and no two units share a partial
 * tile. */
static void check_coverage(const struct tiling_problem *problem, struct tiling tiling) {
    complete_schedule(&tiling.schedule);
    const struct tile_schedule *schedule = &tiling.schedule;
    const int64_t m = tiling.transposed ? problem->n : problem->m,
                  n = tiling.transposed ? problem->m : problem->n,
                  k_tile_bytes = problem->instruction == INSTRUCTION_WGMMA
                                     ? SWIZZLE_BYTES
                                     : tiling.kernel.tile_k * dtypes[problem->type].bytes;
    const struct tile_shape tile = schedule->tile;
    const int64_t grid_rows = (int64_t)schedule->cluster_tiles.rows * schedule->cluster.rows;
    const int64_t grid_columns =
        (int64_t)schedule->cluster_tiles.columns * schedule->cluster.columns;
    unsigned *done = calloc((size_t)(problem->batch * grid_rows * grid_columns), sizeof *done);
    int partials = 0;
    bool valid = grid_rows * tile.rows >= m && grid_columns * tile.columns >= n;
    for (unsigned i = 0; i < schedule_units(schedule); i++) {
        for (unsigned rank = 0; rank < schedule_cluster_blocks(schedule); rank++) {
            struct work_unit unit = schedule_unit(schedule, i, rank);
            unsigned *of_tile =
                &done[(unit.batch * grid_rows + unit.top / tile.rows) * grid_columns +
                      unit.left / tile.columns];
            valid &= unit.k_tile_begin == *of_tile && unit.k_tile_end > unit.k_tile_begin;
            valid &= (unit.partial_index < 0) == (i < schedule->unsplit_cluster_tiles);
            if (unit.partial_index >= 0 && schedule_split_rank(schedule, rank) == 0)
                valid &= unit.partial_index == partials++;
            *of_tile = unit.k_tile_end;
        }
    }
    for (int64_t i = 0; i < problem->batch * grid_rows * grid_columns; i++)
        valid &= done[i] == ceil_div(problem->k_bytes, k_tile_bytes);
    CHECK(valid);
    free(done);
}

static int64_t random_side(uint64_t round, uint64_t which, int max_bits) {
    uint64_t bits = random_bits(round, which);
    return 1 + (int64_t)(bits >> 8) % ((int64_t)2 << bits % (uint64_t)max_bits);
}

// clang-format off
#define CARD(version, sms, megahertz, memory_megahertz, bus, l2_mib, shared_kib, threads) \
    {.capability = (version), .multiprocessors = (sms), \
     .clock_hz = (megahertz) * INT64_C(1000000), \
     .memory_clock_hz = (memory_megahertz) * INT64_C(1000000), .memory_bus_bits = (bus), \
     .l2_bytes = (l2_mib) * MIB, .shared_bytes_per_multiprocessor = (shared_kib) * KIB, \
     .shared_bytes_per_block_optin = ((shared_kib) - ((version) >= 80)) * KIB, \
     .max_threads_per_multiprocessor = (threads)}
static const struct device_facts
    t4        = CARD(75,  40, 1590,  5001,  256,  4,  64, 1024),
    a100      = CARD(80, 108, 1410,  1215, 5120, 40, 164, 2048),
    rtx_4090  = CARD(89, 128, 2520, 10501,  384, 72, 100, 1536),
    h100      = CARD(90, 132, 1980,  2619, 5120, 50, 228, 2048),
    h100_mig  = CARD(90,  16, 1980,  2619,  640,  6, 228, 2048);
// clang-format on

static struct tiling_problem problem_on(const struct device_facts *card,
                                        enum instruction instruction, enum element_type type,
                                        int64_t m, int64_t n, int64_t k, bool b_transposed) {
    const int64_t width = dtypes[type].bytes, sms = card->multiprocessors;
    struct tiling_problem problem = {.instruction = instruction,
                                     .type = type,
                                     .m = m,
                                     .n = n,
                                     .k = k,
                                     .batch = 1,
                                     .k_bytes = k * width,
                                     .a_pitch = round_up(k * width, ROW_ALIGNMENT),
                                     .b_pitch =
                                         round_up((b_transposed ? k : n) * width, ROW_ALIGNMENT),
                                     .b_transposed = b_transposed,
                                     .gpu = gpu_resources_of(card, instruction, type)};
    for (int blocks = 1; blocks <= MAX_CLUSTER_BLOCKS; blocks *= 2)
        problem.gpu.resident_clusters[blocks] =
            blocks <= 2 ? sms / blocks : sms * 10 / (11 * (int64_t)blocks);
    return problem;
}

static struct tiling tiling_on(const struct device_facts *card, enum instruction instruction,
                               enum element_type type, int64_t m, int64_t n, int64_t k) {
    const struct tiling_problem problem = problem_on(card, instruction, type, m, n, k, false);
    return choose_tiling(&problem);
}

static struct tiling_problem random_problem(const struct device_facts *card,
                                            enum instruction instruction, enum element_type type,
                                            uint64_t round) {
    struct tiling_problem problem =
        problem_on(card, instruction, type, random_side(round, 0, 12), random_side(round, 1, 12),
                   random_side(round, 2, 17), dtypes[type].bytes == 1 || random_bits(round, 3) % 2);
    problem.batch = random_side(round, 4, 2);
    problem.cache = (enum cache_state)(random_bits(round, 5) % CACHE_STATES);
    return problem;
}

static void wgmma_covers_any_shape(void) {
    static const enum element_type types[] = {TYPE_BF16, TYPE_TF32, TYPE_F8, TYPE_I8, TYPE_F32};
    for (uint64_t round = 0; round < 500; round++) {
        const struct device_facts *card = round % 3 ? &h100 : &h100_mig;
        const enum element_type type = types[round % LENGTH_OF(types)];
        const struct tiling_problem problem = random_problem(card, INSTRUCTION_WGMMA, type, round);
        const struct tiling tiling = choose_tiling(&problem);
        const struct tile_schedule *schedule = &tiling.schedule;
        check_coverage(&problem, tiling);
        CHECK(matmul_wgmma_entry(type, problem.b_transposed, schedule->tile.rows).function ||
              !matmul_wgmma_entry(TYPE_BF16, false, 64).function);
        CHECK(wgmma_stages(schedule->tile) >= 3);
        CHECK(schedule->cluster_splits == 1 ||
              schedule_units(schedule) * schedule_cluster_blocks(schedule) <=
                  card->multiprocessors);
    }
}

static void covers_any_shape(const struct device_facts *card, enum instruction instruction,
                             enum element_type type) {
    for (uint64_t round = 0; round < 100; round++) {
        const struct tiling_problem problem = random_problem(card, instruction, type, round);
        const struct tiling tiling = choose_tiling(&problem);
        check_coverage(&problem, tiling);
        CHECK(pipelined_shared_bytes(&problem.gpu, &tiling.kernel) <=
              card->shared_bytes_per_block_optin);
    }
}

static int64_t blocks_of(struct tiling tiling) {
    return (int64_t)schedule_units(&tiling.schedule) * schedule_cluster_blocks(&tiling.schedule);
}

static void choices_suit_the_shape(const struct device_facts *card, enum instruction instruction,
                                   enum element_type type) {
    const struct tiling large = tiling_on(card, instruction, type, 10240, 12288, 9600),
                        deep = tiling_on(card, instruction, type, 64, 96, 500000),
                        few_rows = tiling_on(card, instruction, type, 4, 20480, 6400),
                        few_columns = tiling_on(card, instruction, type, 20480, 8, 6400),
                        small = tiling_on(card, instruction, type, 384, 384, 384);
    /* With a GeForce's few f64 units, any tile keeps them busy. */
    CHECK(large.schedule.tile.rows * large.schedule.tile.columns >=
              (type == TYPE_F64 ? 2048 : 8192) ||
          gpu_resources_of(card, instruction, type).multiply_adds <= 2);
    CHECK(large.schedule.split_cluster_tiles < large.schedule.unsplit_cluster_tiles / 4);
    CHECK(deep.schedule.splits > 1 && blocks_of(deep) > card->multiprocessors / 2);
    CHECK(few_rows.schedule.tile.rows <= 32 && blocks_of(few_rows) > card->multiprocessors / 2);
    CHECK(few_columns.schedule.tile.columns <= 64 &&
          blocks_of(few_columns) > card->multiprocessors / 2);
    CHECK(blocks_of(small) > card->multiprocessors / 4);
}

static void gemv_covers_any_shape(const struct device_facts *card) {
    int chosen = 0;
    for (uint64_t round = 0; round < 4000; round++) {
        const int64_t results = random_side(round, 0, 20);
        struct tiling_problem problem = problem_on(
            card, INSTRUCTION_FMA, round % 8 < 4 ? TYPE_F32 : TYPE_F64, round % 2 ? results : 1,
            round % 2 ? 1 : results, random_side(round, 1, 17), round % 4 < 2);
        problem.batch = random_side(round, 2, 6);
        const struct gemv_tiling tiling = choose_gemv_tiling(&problem, round % 3 == 0);
        CHECK(tiling.tiles > 0 || results < 512 * card->multiprocessors);
        if (tiling.tiles == 0)
            continue;
        chosen++;
        CHECK(tiling.tiles == ceil_div(results, tiling.groups * GEMV_THREAD_RESULTS));
        CHECK(tiling.tiles * problem.batch > card->multiprocessors / 3 || problem.k <= 8192);
        CHECK(tiling.slices * tiling.groups <= GEMV_MAX_THREADS);
        CHECK((tiling.slices & (tiling.slices - 1)) == 0 && tiling.slices <= problem.k);
    }
    CHECK(chosen > 1000);
}

static bool copies_through_l1(int64_t n, int64_t k, bool b_transposed, bool is_b) {
    const struct tiling_problem problem =
        problem_on(&a100, INSTRUCTION_MMA, TYPE_F16, 4096, n, k, b_transposed);
    const struct tile_kernel widest = matmul_mma_kernel(TYPE_F16, b_transposed, 0);
    return pipelined_through_l1(&problem, &widest, is_b);
}

static void only_misaligned_or_short_rows_use_l1(void) {
    CHECK(!copies_through_l1(1024, 1040, false, false) &&
          !copies_through_l1(1024, 1032, false, true));
    CHECK(copies_through_l1(1024, 1032, false, false) && copies_through_l1(1024, 1032, true, true));
    CHECK(copies_through_l1(1032, 1024, false, true) && !copies_through_l1(1032, 1024, true, true));
    CHECK(copies_through_l1(16, 1024, false, true) && copies_through_l1(1024, 16, false, false));
}

static void divisors_divide(void) {
    for (uint64_t round = 0; round < 100000; round++) {
        const unsigned by = (unsigned)random_side(round, 0, 30),
                       number = round % 2 ? (unsigned)random_side(round, 1, 30)
                                          : INT32_MAX - (unsigned)(round % 1000);
        const struct division got = divide(number, make_divisor(by));
        CHECK(got.quotient == number / by && got.remainder == number % by);
    }
}

int main(void) {
    const struct device_facts *const cards[] = {&t4, &a100, &rtx_4090, &h100};
    const struct {
        enum instruction instruction;
        enum element_type type;
        int64_t first_capability;
    } kernels[] = {{INSTRUCTION_FMA, TYPE_F32, 0},
                   {INSTRUCTION_FMA, TYPE_F64, 0},
                   {INSTRUCTION_MMA, TYPE_F16, 75},
                   {INSTRUCTION_MMA, TYPE_TF32, 80},
                   {INSTRUCTION_MMA, TYPE_F64, 80}};
    for (int card = 0; card < LENGTH_OF(cards); card++) {
        gemv_covers_any_shape(cards[card]);
        for (int i = 0; i < LENGTH_OF(kernels); i++) {
            if (cards[card]->capability < kernels[i].first_capability)
                continue;
            covers_any_shape(cards[card], kernels[i].instruction, kernels[i].type);
            choices_suit_the_shape(cards[card], kernels[i].instruction, kernels[i].type);
        }
    }
    covers_any_shape(&t4, INSTRUCTION_MMA, TYPE_I8);
    covers_any_shape(&rtx_4090, INSTRUCTION_MMA, TYPE_F8);
    wgmma_covers_any_shape();
    choices_suit_the_shape(&h100, INSTRUCTION_WGMMA, TYPE_BF16);
    only_misaligned_or_short_rows_use_l1();
    divisors_divide();
    return checks_finish();
}
