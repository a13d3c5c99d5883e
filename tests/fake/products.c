/* Plain loops in place of the matmul kernels, and the tensor maps that one of them reads through.
 */
#include "base/count.h"
#include "data/dtype.h"
#include "fake.h"
#include "kernels/matmul/reference.h"

#include <cuda.h>

/* A matrix as a kernel sees it. A tensor map holds one. */
struct view {
    const char *start;
    int64_t rows, columns, pitch_bytes;
};

static struct view dense(const void *start, int64_t rows, int64_t columns, enum element_type type) {
    return (struct view){start, rows, columns, columns * dtypes[type].bytes};
}

static struct view mapped(const struct tensor_map *map) {
    struct view view;
    memcpy(&view, map, sizeof view);
    return view;
}

struct factors {
    struct view a, b;
    enum element_type type;
    int64_t dropped; /* the step of k to leave out of the last element, or -1 */
};

static struct factors factors_of(const struct fake_launch *launch,
                                 const struct matmul_args *product) {
    struct factors factors = {.a = dense(product->a, product->m, product->k, product->type),
                              .b = dense(product->b, product->k, product->n, product->type),
                              .type = product->type};
    if (!fake_fault("drop", fake_current_gpu(), fake_kernel_name(launch->function),
                    &factors.dropped))
        factors.dropped = -1;
    return factors;
}

static struct exact_sum dot(const struct factors *factors, int64_t row, int64_t column,
                            int64_t first, int64_t end) {
    const struct view *a = &factors->a, *b = &factors->b;
    struct exact_sum sum = {0};
    for (int64_t i = first; i < count_min(end, a->columns); i++) {
        double term = load_real(factors->type, a->start + row * a->pitch_bytes, i) *
                      load_real(factors->type, b->start + i * b->pitch_bytes, column);
        if (i != factors->dropped || row != a->rows - 1 || column != b->columns - 1)
            sum.value += term;
        sum.magnitude += fabs(term);
    }
    return sum;
}

void fake_multiply(const struct fake_launch *launch) {
    const struct matmul_args *product = &launch->args.product;
    struct factors factors = factors_of(launch, product);
    for (int64_t at = 0; at < product->m * product->n; at++)
        store_real(product->type, product->c, at,
                   dot(&factors, at / product->n, at % product->n, 0, product->k).value);
}

void fake_reference(const struct fake_launch *launch) {
    const struct reference_args *args = (const void *)launch->args.bytes;
    struct factors factors = factors_of(launch, &args->product);
    int64_t unused;
    bool biased =
        fake_fault("corrupt", fake_current_gpu(), fake_kernel_name(launch->function), &unused);
    for (int64_t at = 0; at < args->rows * args->columns; at++) {
        args->sums[at] = dot(&factors, args->top + at / args->columns,
                             args->left + at % args->columns, 0, args->product.k);
        args->sums[at].value *= biased ? 1 + 1e-9 : 1;
    }
}

static void do_unit(const struct wgmma_args *args, const struct factors *factors,
                    struct work_unit unit) {
    const struct matmul_args *product = &args->product;
    const struct tile_shape tile = args->schedule.tile;
    const int64_t depth = SWIZZLE_BYTES / dtypes[product->type].bytes;
    for (int64_t row = unit.top; row < count_min(unit.top + tile.rows, product->m); row++) {
        for (int64_t column = unit.left; column < count_min(unit.left + tile.columns, product->n);
             column++) {
            double sum =
                dot(factors, row, column, unit.first_step * depth, unit.end_step * depth).value;
            if (unit.partial < 0)
                store_real(product->type, product->c, row * product->n + column, sum);
            else
                args->partials[((int64_t)unit.partial * tile.rows + row - unit.top) * tile.columns +
                               column - unit.left] = (float)sum;
        }
    }
}

void fake_multiply_by_schedule(const struct fake_launch *launch) {
    const struct wgmma_args *args = &launch->args.largest;
    struct factors factors = factors_of(launch, &args->product);
    factors.a = mapped(&args->a);
    factors.b = mapped(&args->b);
    for (unsigned i = 0; i < schedule_units(&args->schedule); i++)
        for (unsigned rank = 0; rank < args->schedule.cluster; rank++)
            do_unit(args, &factors, schedule_unit(&args->schedule, i, rank));
}

/* The first parameters of cuTensorMapEncodeTiled, with the driver's rules for them. */
static CUresult encode(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *start,
                       const cuuint64_t *sides, const cuuint64_t *pitch, const cuuint32_t *box) {
    (void)type;
    if (rank != 2 || (uintptr_t)start % 16 != 0 || *pitch % 16 != 0 || box[1] > 256 ||
        sides[0] == 0 || sides[1] == 0 || !fake_is_on_device(start))
        return CUDA_ERROR_INVALID_VALUE;
    struct view view = {start, (int64_t)sides[1], (int64_t)sides[0], (int64_t)*pitch};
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
