/* The host's side of the wgmma kernel: repack what is not aligned, multiply, add up split tiles. */
#include "kernels/matmul/wgmma.h"
#include "workloads/matmul/parts.h"
#include "workloads/matmul/tiling.h"
#include "workloads/operands.h"

enum {
    SMALL_KERNEL_THREADS = 256
};

/* An input as the copy engine reads it: in place, or repacked into the workspace. */
struct input_layout {
    int64_t rows, columns, pitch_bytes;
    int64_t offset; /* in the workspace; COUNT_UNKNOWN for in place */
};

struct layout {
    struct tile_schedule schedule;
    struct input_layout a, b;
    int64_t partials_offset, workspace_bytes;
};

static int64_t reserve(struct layout *layout, int64_t bytes) {
    int64_t offset = layout->workspace_bytes;
    layout->workspace_bytes = count_plus(offset, count_round_up(bytes, KIB));
    return offset;
}

static struct input_layout place_input(struct layout *layout, const struct problem *problem,
                                       int64_t rows, int64_t columns) {
    struct input_layout input = {rows, columns, bytes_of(problem, columns), COUNT_UNKNOWN};
    if (input.pitch_bytes % TMA_ALIGNMENT != 0) {
        input.pitch_bytes = count_round_up(input.pitch_bytes,
                                           input.pitch_bytes > KIB ? SWIZZLE_BYTES : TMA_ALIGNMENT);
        input.offset = reserve(layout, count_times(rows, input.pitch_bytes));
    }
    return input;
}

static struct layout lay_out(const struct device *device, const struct problem *problem) {
    int64_t steps = count_pieces(bytes_of(problem, problem->k), SWIZZLE_BYTES);
    struct layout layout = {.schedule = choose_wgmma_schedule(problem->m, problem->n, steps,
                                                              device->facts.multiprocessors)};
    const struct tile_schedule *schedule = &layout.schedule;
    layout.a = place_input(&layout, problem, problem->m, problem->k);
    layout.b = place_input(&layout, problem, problem->k, problem->n);
    int64_t partials = (int64_t)schedule->split_stacks * schedule->splits * schedule->cluster;
    layout.partials_offset = reserve(&layout, partials * schedule->tile.rows *
                                                  schedule->tile.columns * (int64_t)sizeof(float));
    return layout;
}

bool plan_wgmma(const struct device *device, const struct problem *problem,
                const struct request *request, struct plan *plan, struct failure *failure) {
    (void)request;
    if (device->facts.capability != 90) {
        failure_set(failure, &cause_unsupported,
                    "wgmma needs a Hopper GPU (compute capability 9.0)");
        return WITH_FIX(failure, "Use --kernel best.");
    }
    if (!suits_tuned_kernel("wgmma", problem, failure))
        return false;
    struct layout layout = lay_out(device, problem);
    const struct tile_schedule *schedule = &layout.schedule;
    int64_t clusters =
        count_min(schedule_units(schedule), device->facts.multiprocessors / schedule->cluster);
    plan->workspace_bytes = layout.workspace_bytes;
    plan->launch =
        (struct launch){.name = "wgmma",
                        .entry = matmul_wgmma_entry(problem->type, schedule->tile),
                        .grid = shape_line(clusters * schedule->cluster),
                        .block = shape_line((int64_t)(1 + schedule->tile.rows / WARPGROUP_ROWS) *
                                            WARPGROUP_THREADS),
                        .shared_bytes = WGMMA_SHARED_BYTES,
                        .cluster = (int)schedule->cluster,
                        .starts_early = true};
    return device_admit(device, &plan->launch, &plan->resident_blocks, failure);
}

/* Maps an input, and adds a job to `repack` if it has to be moved first. */
static bool map_input(const struct trial *trial, const struct input_layout *input,
                      const void *original, int box_rows, struct tensor_map *map,
                      struct repack_job *job, struct failure *failure) {
    struct mapped_matrix matrix = {.start = original,
                                   .type = trial->problem.type,
                                   .rows = input->rows,
                                   .columns = input->columns,
                                   .pitch_bytes = input->pitch_bytes,
                                   .box_rows = box_rows};
    if (input->offset != COUNT_UNKNOWN) {
        *job = (struct repack_job){.from = original,
                                   .to = (char *)trial->workspace + input->offset,
                                   .rows = input->rows,
                                   .row_bytes = bytes_of(&trial->problem, input->columns),
                                   .pitch_bytes = input->pitch_bytes};
        matrix.start = job->to;
    }
    return gpu_map_matrix(&matrix, map, failure);
}

static bool map_output(const struct trial *trial, struct wgmma_args *args,
                       struct failure *failure) {
    struct mapped_matrix c = {.start = trial->output.data,
                              .type = trial->problem.type,
                              .rows = trial->problem.m,
                              .columns = trial->problem.n,
                              .pitch_bytes = bytes_of(&trial->problem, trial->problem.n),
                              .box_rows = WARP_ROWS};
    args->c_is_mapped = c.pitch_bytes % TMA_ALIGNMENT == 0;
    return !args->c_is_mapped || gpu_map_matrix(&c, &args->c, failure);
}

static bool enqueue_repack(const struct trial *trial, const struct repack_args *args,
                           struct failure *failure) {
    int64_t packs = 0;
    for (int i = 0; i < LENGTH_OF(args->jobs); i++)
        packs = count_max(packs, args->jobs[i].rows * args->jobs[i].pitch_bytes / TMA_ALIGNMENT);
    struct launch launch = {
        .name = "repack",
        .entry = matmul_repack_entry(),
        .grid = {count_min(count_pieces(packs, SMALL_KERNEL_THREADS), INT32_MAX),
                 LENGTH_OF(args->jobs), 1},
        .block = shape_line(SMALL_KERNEL_THREADS),
        .starts_early = true};
    return packs == 0 || stream_launch(trial->stream, &launch, args, failure);
}

static bool enqueue_reduce(const struct trial *trial, const struct wgmma_args *product,
                           struct failure *failure) {
    const struct tile_schedule *schedule = &product->schedule;
    struct reduce_args args = {
        .product = product->product, .schedule = *schedule, .partials = product->partials};
    int64_t threads = schedule->tile.rows * schedule->tile.columns / REDUCE_PER_THREAD;
    struct launch launch = {.name = "reduce",
                            .entry = matmul_reduce_entry(trial->problem.type),
                            .grid = {count_pieces(threads, SMALL_KERNEL_THREADS),
                                     (int64_t)schedule->split_stacks * schedule->cluster, 1},
                            .block = shape_line(SMALL_KERNEL_THREADS),
                            .starts_early = true};
    return schedule->split_stacks == 0 || stream_launch(trial->stream, &launch, &args, failure);
}

bool enqueue_wgmma(const struct contender *contender, struct failure *failure) {
    const struct trial *trial = contender->trial;
    const struct layout layout = lay_out(trial->device, &trial->problem);
    const int depth = SWIZZLE_BYTES / dtypes[trial->problem.type].bytes;
    struct repack_args repack = {0};
    struct wgmma_args args = {.product = product_of(trial),
                              .schedule = layout.schedule,
                              .partials =
                                  (void *)((char *)trial->workspace + layout.partials_offset)};
    return map_input(trial, &layout.a, trial->device_a, layout.schedule.tile.rows, &args.a,
                     &repack.jobs[0], failure) &&
           map_input(trial, &layout.b, trial->device_b, depth / (int)layout.schedule.cluster,
                     &args.b, &repack.jobs[1], failure) &&
           map_output(trial, &args, failure) && enqueue_repack(trial, &repack, failure) &&
           stream_launch(trial->stream, &contender->plan.launch, &args, failure) &&
           enqueue_reduce(trial, &args, failure);
}
