/* The arguments and the launch of the wgmma kernel, for a plan from wgmma.c. */
#include "workloads/matmul/packing.h"

/* TMA is slow to write the zeros past a matrix's end, and nothing is stored of what they add up to.
 * So a box is no wider than a B that has few columns. */
static int box_bytes(const struct matmul_job *job, int input) {
    const int64_t row_bytes =
        job->plan.inputs[input].columns * wgmma_input_width(job->product.type);
    return input == 0 || job->plan.b_k_major
               ? SWIZZLE_BYTES
               : (int)count_min(round_up(row_bytes, ROW_ALIGNMENT), SWIZZLE_BYTES);
}

/* Blocks that need the same boxes each load some of them and multicast. If the boxes do not divide
 * evenly, each block loads some rows of every box instead; fewer, larger loads are faster. Returns
 * the rows in one load. */
static int share_loads(const struct matmul_job *job, int input, struct wgmma_args *args) {
    const struct tile_schedule *schedule = &job->plan.schedule;
    const int peers = input ? schedule->cluster.rows : schedule->cluster.columns,
              rank_stride = input ? 1 : schedule->cluster.rows;
    int rows = input ? schedule->tile.columns : schedule->tile.rows,
        box_rows = input ? WGMMA_B_BOX_ROWS(job->product.type, job->plan.b_k_major) : rows;
    /* Nor is a box higher than a matrix of few rows. */
    if (peers == 1 && rows == box_rows && (input == 0 || job->plan.b_k_major))
        rows = (int)count_min(rows, job->plan.inputs[input].rows);
    const bool whole_boxes = ceil_div(rows, box_rows) % peers == 0;
    for (int rank = 0; rank < (int)schedule_cluster_blocks(schedule); rank++) {
        const int position = rank / rank_stride % peers;
        struct tma_share *share = &args->shares[rank][input];
        *share = (struct tma_share){.first = (uint8_t)(whole_boxes ? position * box_rows : 0),
                                    .row_offset =
                                        (uint8_t)(whole_boxes ? 0 : position * box_rows / peers),
                                    .stride = (uint16_t)(whole_boxes ? peers * box_rows : box_rows),
                                    .arriving_bytes = (uint16_t)(rows * box_bytes(job, input))};
        for (int peer = 0; peers > 1 && peer < peers; peer++)
            share->multicast_mask |= (uint8_t)(1 << (rank + (peer - position) * rank_stride));
    }
    return whole_boxes ? (int)count_min(rows, box_rows) : box_rows / peers;
}

static bool map_matrices(const struct matmul_job *job, struct wgmma_args *args,
                         struct failure *failure) {
    const struct matmul_args *product = &job->product;
    const int width = wgmma_input_width(product->type),
              result_width = dtypes[result_type(product->type)].bytes;
    const int a_rows = share_loads(job, 0, args), b_rows = share_loads(job, 1, args);
    struct aligned_matrix c = {product->c, product->m, product->n, product->n * result_width,
                               product->batch};
    args->c_uses_tma = !args->transposes_c && c.pitch_bytes % ROW_ALIGNMENT == 0;
    return gpu_tensor_map(packed_matrix(job, 0), width, a_rows, box_bytes(job, 0), &args->a,
                          failure) &&
           gpu_tensor_map(packed_matrix(job, 1), width, b_rows, box_bytes(job, 1), &args->b,
                          failure) &&
           (!args->c_uses_tma ||
            gpu_tensor_map(c, result_width, SUBTILE_ROWS, SWIZZLE_BYTES, &args->c, failure));
}

static bool is_broadcast(const struct matmul_args *product, int input) {
    return (input ? product->stride_b : product->stride_a) == 0;
}

/* An input that is most of the data, and that few clusters read: a model's weights, at a few
 * tokens. */
static bool is_streamed(const struct matmul_job *job, int input) {
    enum {
        MAX_READS = 2
    };
    const struct matmul_args *product = &job->product;
    const struct tile_grid grid = job->plan.schedule.cluster_tiles;
    const int64_t own = input ? product->n : product->m, other = input ? product->m : product->n;
    return !(product->batch > 1 && is_broadcast(product, input)) &&
           (input ? grid.rows : grid.columns) <= MAX_READS && own > other &&
           product->k * dtypes[product->type].bytes >
               other * dtypes[result_type(product->type)].bytes;
}

/* A streamed input should not push the rest out of L2. But a product that L2 only just holds would
 * lose data that its next call needs. */
static bool evicts_first(const struct matmul_job *job, int input) {
    const int64_t bytes = product_bytes(&job->product), l2_bytes = job->device->facts.l2_bytes;
    return is_streamed(job, input) &&
           (job->cache != CACHE_WARM || bytes < l2_bytes / 3 || bytes > l2_bytes);
}

/* It pays only for data in DRAM, just before the previous kernel ends. A grid that fits beside that
 * kernel starts long before. */
static bool prefetches(const struct matmul_job *job, int input) {
    const struct device_facts *facts = &job->device->facts;
    return is_streamed(job, input) && 2 * job->plan.launch.grid.x > facts->multiprocessors &&
           (job->cache == CACHE_ROTATE ||
            (job->cache == CACHE_WARM && product_bytes(&job->product) > facts->l2_bytes));
}

/* A grid with a block for every SM mostly keeps its placement with dependent launch too. */
static bool needs_same_placement(const struct matmul_job *job) {
    return (is_streamed(job, 0) || is_streamed(job, 1)) && depends_on_placement(job) &&
           job->plan.launch.grid.x < job->device->facts.multiprocessors;
}

/* All blocks finish their tiles at about the same time, and a burst of stores would hold up their
 * loads. So the deferred ones are spread over the shortest main loop. */
static void spread_stores(const struct matmul_job *job, struct wgmma_args *args) {
    const struct tile_schedule *schedule = &job->plan.schedule;
    const unsigned k_tiles = schedule->k_tiles / schedule->splits;
    args->deferred_buffers =
        (int)count_min(WGMMA_DEFERRED_BUFFERS(job->product.type, schedule->tile.rows), k_tiles);
    args->store_interval = k_tiles / (unsigned)count_max(args->deferred_buffers, 1);
}

/* The job with A and B in each other's places, if its plan says so. */
static struct matmul_job orient(const struct matmul_job *job) {
    struct matmul_job oriented = *job;
    const struct matmul_args *from = &job->product;
    struct matmul_args *to = &oriented.product;
    if (job->plan.transposed) {
        to->a = from->b, to->m = from->n, to->stride_a = from->stride_b;
        to->b = from->a, to->n = from->m, to->stride_b = from->stride_a;
        oriented.plan.inputs[0] = job->plan.inputs[1];
        oriented.plan.inputs[1] = job->plan.inputs[0];
    }
    return oriented;
}

static struct wgmma_pipeline pipeline_of(const struct matmul_job *job) {
    const struct tile_schedule *schedule = &job->plan.schedule;
    const struct tile_shape tile = schedule->tile, cluster = schedule->cluster;
    const unsigned blocks = schedule_cluster_blocks(schedule), units = schedule_units(schedule),
                   clusters = (unsigned)job->plan.launch.grid.x / blocks;
    const int64_t last_top = count_max(round_up(job->product.m, SUBTILE_ROWS) - tile.rows, 0),
                  box_columns = WGMMA_B_BOX_ROWS(job->product.type, job->plan.b_k_major),
                  last_box = round_up(job->product.n, box_columns) - box_columns;
    return (struct wgmma_pipeline){
        .columns = tile.columns,
        .epilogue_buffers = wgmma_epilogue_buffers(tile),
        .epilogue_rows = wgmma_epilogue_rows(tile),
        .stage_rows = tile.rows + tile.columns,
        .stages = wgmma_stages(tile),
        .releases =
            (unsigned)(tile.columns / CONSUMER_COLUMNS * (cluster.rows + cluster.columns - 1)),
        .units = units,
        .clusters = clusters,
        .cluster_blocks_log2 = small_log2(blocks),
        .last_wave = (units - 1) / clusters * clusters,
        .last_start = {(int)last_top, (int)last_box},
        .multicasts = schedule_tiles_per_cluster(schedule) > 1,
        .is_broadcast = {is_broadcast(&job->product, 0), is_broadcast(&job->product, 1)},
        .evict_first = {evicts_first(job, 0), evicts_first(job, 1)},
        .prefetches = {prefetches(job, 0), prefetches(job, 1)}};
}

static void list_first_units(const struct matmul_plan *plan, struct first_unit *units) {
    const unsigned blocks = schedule_cluster_blocks(&plan->schedule);
    for (unsigned block = 0; block < plan->launch.grid.x; block++) {
        const struct work_unit unit =
            schedule_unit(&plan->schedule, block / blocks, block % blocks);
        units[block] = (struct first_unit){(uint16_t)unit.batch, (uint16_t)unit.top,
                                           (uint16_t)unit.left,  (int16_t)unit.partial_index,
                                           unit.k_tile_begin,    unit.k_tile_end};
    }
}

bool enqueue_packed_wgmma(void *context, struct failure *failure) {
    struct matmul_job oriented = orient(context);
    const struct matmul_job *job = &oriented;
    oriented.plan.launch.dependent_launch &= !needs_same_placement(job);
    const struct matmul_plan *plan = &job->plan;
    struct wgmma_args args = {.product = job->product,
                              .schedule = plan->schedule,
                              .pipeline = pipeline_of(job),
                              .transposes_c = plan->transposed,
                              .partials = (void *)(job->workspace + plan->partials_offset),
                              .ranges = (void *)(job->workspace + plan->ranges_offset)};
    spread_stores(job, &args);
    list_first_units(plan, args.first_units);
    return map_matrices(job, &args, failure) &&
           stream_launch(job->stream, &plan->launch, &args, failure) &&
           enqueue_reduce(job, failure);
}
