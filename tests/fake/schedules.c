/* The kernels that follow a tile schedule, unit by unit, and fake TMA tensor maps. */
#include "base/count.h"
#include "data/dtype.h"
#include "kernels/matmul/pipelined.h"
#include "kernels/matmul/reduce.h"
#include "kernels/matmul/residue.h"
#include "products.h"

#include <cuda.h>
#include <stdlib.h>

struct scheduled {
    const struct matmul_args *product;
    const struct tile_schedule *schedule;
    void *partials;
    int64_t tile_k;
    const struct wgmma_args *wgmma; /* NULL in simt and mma */
};

static enum element_type accumulator_of(enum element_type type) {
    if (type == TYPE_I8)
        return TYPE_I32;
    return type == TYPE_F64 ? TYPE_F64 : TYPE_F32;
}

/* A fake tensor map starts with the matrices that it describes. */
static struct aligned_matrix mapped(const struct tensor_map *map, int64_t index) {
    struct aligned_matrix matrix;
    memcpy(&matrix, map, sizeof matrix);
    matrix.start =
        (const char *)matrix.start + index % matrix.matrices * matrix.rows * matrix.pitch_bytes;
    return matrix;
}

static struct operands inputs_of(const struct fake_launch *launch, const struct scheduled *kernel,
                                 int64_t index) {
    const struct matmul_args product = product_at(*kernel->product, index);
    struct operands operands = operands_of(launch, &product);
    if (kernel->wgmma) {
        operands.a = mapped(&kernel->wgmma->a, index);
        operands.b = mapped(&kernel->wgmma->b, index);
        operands.b_k_major |= dtypes[product.type].bytes == 1;
        operands.ranges = product.type == TYPE_F32 ? kernel->wgmma->ranges : NULL;
    }
    unpack_operands(&operands);
    return operands;
}

static int64_t partial_element(const struct tile_schedule *schedule, struct work_unit unit,
                               int64_t row, int64_t column) {
    return ((int64_t)unit.partial_index * schedule->tile.rows + row - unit.top) *
               schedule->tile.columns +
           column - unit.left;
}

static void run_unit(const struct scheduled *kernel, const struct operands *operands,
                     struct work_unit unit) {
    const struct matmul_args product = product_at(*kernel->product, unit.batch);
    const struct tile_shape tile = kernel->schedule->tile;
    const int64_t columns = count_min(tile.columns, product.n - unit.left);
    if (columns <= 0)
        return;
    for (int64_t row = unit.top; row < count_min(unit.top + tile.rows, product.m); row++) {
        const double *sums =
            sum_row(operands, row, unit.left, columns, unit.k_tile_begin * kernel->tile_k,
                    unit.k_tile_end * kernel->tile_k);
        for (int64_t column = unit.left; column < unit.left + columns; column++) {
            const double sum = sums[column - unit.left];
            if (product.type == TYPE_RESIDUE)
                ((int16_t *)product.c)[row * product.n + column] =
                    (int16_t)reduce_modulo((int32_t)sum, modulus_of_matrix((unsigned)unit.batch));
            else if (unit.partial_index < 0)
                store_real(result_type(product.type), product.c,
                           kernel->wgmma && kernel->wgmma->transposes_c ? column * product.m + row
                                                                        : row * product.n + column,
                           sum);
            else
                store_real(accumulator_of(product.type), kernel->partials,
                           partial_element(kernel->schedule, unit, row, column), sum);
        }
    }
}

static void run_schedule(const struct fake_launch *launch, const struct scheduled *kernel) {
    const struct tile_schedule *schedule = kernel->schedule;
    const unsigned tiles = schedule_tiles_per_cluster(schedule),
                   last_split = schedule_cluster_blocks(schedule) - tiles;
    struct operands operands = inputs_of(launch, kernel, 0);
    int unpacked = 0;
    for (unsigned i = 0; i < schedule_units(schedule) * tiles; i++) {
        struct work_unit unit = schedule_unit(schedule, i / tiles, i % tiles);
        unit.k_tile_end = schedule_unit(schedule, i / tiles, last_split + i % tiles).k_tile_end;
        if (unit.batch != unpacked) {
            free_operands(&operands);
            operands = inputs_of(launch, kernel, unpacked = unit.batch);
        }
        run_unit(kernel, &operands, unit);
    }
    free_operands(&operands);
}

static bool first_units_are_right(const struct wgmma_args *args, unsigned grid) {
    const unsigned blocks = schedule_cluster_blocks(&args->schedule);
    bool right = grid <= WGMMA_MAX_BLOCKS;
    for (unsigned i = 0; right && i < grid; i++) {
        const struct work_unit unit = schedule_unit(&args->schedule, i / blocks, i % blocks);
        const struct first_unit first = args->first_units[i];
        right = first.batch == unit.batch && first.top == unit.top && first.left == unit.left &&
                first.k_tile_begin == unit.k_tile_begin && first.k_tile_end == unit.k_tile_end &&
                first.partial_index == unit.partial_index;
    }
    return right;
}

/* Given first units that are not the schedule's, it writes nothing. */
void fake_wgmma(const struct fake_launch *launch) {
    const struct wgmma_args *args = &launch->args.largest;
    const int width = dtypes[args->product.type == TYPE_F32 ? TYPE_F16 : args->product.type].bytes;
    if (first_units_are_right(args, launch->grid.x))
        run_schedule(launch, &(struct scheduled){&args->product, &args->schedule, args->partials,
                                                 SWIZZLE_BYTES / width, args});
}

static struct tile_kernel instantiation_of(const void *function,
                                           const struct matmul_args *product) {
    for (int i = 0;; i++) {
        const struct tile_kernel simt = matmul_simt_kernel(product->type, i),
                                 mma = matmul_mma_kernel(product->type, product->b_transposed, i);
        if (simt.entry.function == function || mma.entry.function == function)
            return simt.entry.function == function ? simt : mma;
        if (!simt.entry.function && !mma.entry.function)
            abort();
    }
}

/* Given inputs that the real kernel could not read, it writes nothing. */
void fake_pipelined(const struct fake_launch *launch) {
    const struct pipelined_args *args = (const void *)launch->args.bytes;
    const struct matmul_args *product = &args->product;
    const struct tile_kernel kernel = instantiation_of(launch->function, product);
    const int64_t aligned_ld = product->ldb | (kernel.a_k_major ? product->lda : 0);
    if (kernel.any_layout || (kernel.b_k_major == product->b_transposed &&
                              aligned_ld * dtypes[product->type].bytes % ROW_ALIGNMENT == 0))
        run_schedule(launch, &(struct scheduled){product, &args->schedule, args->partials,
                                                 kernel.tile_k, NULL});
}

void fake_reduce(const struct fake_launch *launch) {
    const struct reduce_args *args = (const void *)launch->args.bytes;
    const struct tile_schedule *schedule = &args->schedule;
    const unsigned tiles = schedule_tiles_per_cluster(schedule);
    const int64_t tile_elements = (int64_t)schedule->tile.rows * schedule->tile.columns,
                  covered = (int64_t)launch->grid.x * launch->block.x * REDUCE_PER_THREAD;
    for (unsigned y = 0; y < launch->grid.y; y++) {
        const struct work_unit unit =
            schedule_unit(schedule, schedule->unsplit_cluster_tiles + y / tiles, y % tiles);
        const struct matmul_args product = product_at(args->product, unit.batch);
        for (int64_t i = 0; i < count_min(tile_elements, covered); i++) {
            const int64_t row = unit.top + i / schedule->tile.columns,
                          column = unit.left + i % schedule->tile.columns;
            if (row >= product.m || column >= product.n)
                continue;
            double sum = 0;
            for (int64_t split = 0; split < schedule->splits; split++)
                sum += load_real(accumulator_of(product.type), args->partials,
                                 partial_element(schedule, unit, row, column) +
                                     split * schedule->split_cluster_tiles * tiles * tile_elements);
            store_real(result_type(product.type), product.c, row * product.n + column, sum);
        }
    }
}

/* The first parameters of cuTensorMapEncodeTiled, with the driver's rules for them. */
static CUresult encode(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *start,
                       const cuuint64_t *sides, const cuuint64_t *pitch, const cuuint32_t *box) {
    (void)type;
    const cudaError_t injected = fake_enter("cuTensorMapEncodeTiled", fake_current_gpu());
    if (injected != cudaSuccess)
        return (CUresult)injected;
    if (rank != 3 || (uintptr_t)start % 16 != 0 || (pitch[0] | pitch[1]) % 16 != 0 ||
        box[1] > 256 || sides[0] == 0 || sides[1] == 0 || !fake_is_on_device(start))
        return CUDA_ERROR_INVALID_VALUE;
    struct aligned_matrix view = {start, (int64_t)sides[1], (int64_t)sides[0], (int64_t)*pitch,
                                  (int64_t)sides[2]};
    memcpy(map, &view, sizeof view);
    return CUDA_SUCCESS;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr,
                                             unsigned cudaVersion, unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *driverStatus) {
    (void)cudaVersion;
#else
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *driverStatus) {
#endif
    (void)symbol, (void)flags;
    ENTER();
    void (*function)(void) = (void (*)(void))encode;
    memcpy((void *)funcPtr, (const void *)&function, sizeof function);
    *driverStatus = cudaDriverEntryPointSuccess;
    return cudaSuccess;
}
