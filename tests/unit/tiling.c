#include "workloads/matmul/tiling.h"

#include "base/count.h"
#include "check.h"
#include "data/source.h"

#include <stdlib.h>

/* Every step of every tile is done exactly once, in order, and no two units share partial sums. */
static void check_coverage(const struct tile_schedule *schedule, int64_t m, int64_t n,
                           int64_t steps) {
    const struct tile_shape tile = schedule->tile;
    const int64_t down = (int64_t)schedule->stacks.down * schedule->cluster,
                  across = schedule->stacks.across;
    unsigned *done = calloc((size_t)(down * across), sizeof *done);
    int partials = 0;
    bool sound = down * tile.rows >= m && across * tile.columns >= n;
    for (unsigned i = 0; i < schedule_units(schedule); i++) {
        for (unsigned rank = 0; rank < schedule->cluster; rank++) {
            struct work_unit unit = schedule_unit(schedule, i, rank);
            unsigned *of_tile = &done[unit.top / tile.rows * across + unit.left / tile.columns];
            sound &= unit.first_step == *of_tile && unit.end_step > unit.first_step;
            sound &= unit.partial < 0 ? unit.end_step - unit.first_step == steps
                                      : unit.partial == partials++;
            *of_tile = unit.end_step;
        }
    }
    for (int64_t i = 0; i < down * across; i++)
        sound &= done[i] == steps;
    CHECK(sound);
    free(done);
}

static int64_t random_side(uint64_t round, uint64_t which, int most_bits) {
    uint64_t bits = random_bits(round, which);
    return 1 + (int64_t)(bits >> 8) % ((int64_t)2 << bits % (uint64_t)most_bits);
}

static void any_shape_is_covered(void) {
    static const int64_t cards[] = {1, 16, 78, 114, 132};
    for (uint64_t round = 0; round < 3000; round++) {
        int64_t m = random_side(round, 0, 14), n = random_side(round, 1, 14),
                steps = random_side(round, 2, 12);
        struct tile_schedule schedule =
            choose_wgmma_schedule(m, n, steps, cards[round % LENGTH_OF(cards)]);
        check_coverage(&schedule, m, n, steps);
    }
}

static void choices_suit_the_shape(void) {
    struct tile_schedule large = choose_wgmma_schedule(10000, 12000, 150, 132);
    CHECK(large.tile.rows == 128 && large.tile.columns == 256 && large.cluster == 2);
    struct tile_schedule deep = choose_wgmma_schedule(200, 300, 2000, 132);
    CHECK(deep.splits > 1 && schedule_units(&deep) * deep.cluster > 132 * 3 / 4);
    struct tile_schedule flat = choose_wgmma_schedule(8, 20000, 100, 132);
    CHECK(flat.tile.rows == 64 && flat.cluster == 1);
    CHECK(choose_simt_tile(6000, 6000, 132).columns > choose_simt_tile(300, 300, 132).columns);
}

int main(void) {
    any_shape_is_covered();
    choices_suit_the_shape();
    return checks_finish();
}
