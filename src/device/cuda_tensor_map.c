/* TMA tensor maps. Only the driver can encode one, and it is called through the runtime, so that
 * the binary does not depend on libcuda at load time. */
#include "device/cuda_call.h"
#include "device/gpu.h"

#include <cudaTypedefs.h>
#include <string.h>

_Static_assert(sizeof(struct tensor_map) == sizeof(CUtensorMap), "the kernels' copy of the type");

static bool find_encoder(PFN_cuTensorMapEncodeTiled_v12000 *encode, struct failure *failure) {
    static const char name[] = "cuTensorMapEncodeTiled";
    void *symbol = NULL;
    enum cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
    cudaError_t error =
        cudaGetDriverEntryPointByVersion(name, &symbol, 12000, cudaEnableDefault, &found);
#else
    cudaError_t error = cudaGetDriverEntryPoint(name, &symbol, cudaEnableDefault, &found);
#endif
    memcpy((void *)encode, (const void *)&symbol, sizeof symbol);
    return cuda_ok(error == cudaSuccess && !symbol ? cudaErrorSymbolNotFound : error, failure,
                   "find %s in the driver", name);
}

/* TMA only moves bytes, so any type of the right width will do. */
static CUtensorMapDataType data_type(int bytes) {
    if (bytes == 1)
        return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    return bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
}

bool gpu_tensor_map(struct aligned_matrix matrix, int element_bytes, int box_rows, int box_bytes,
                    struct tensor_map *map, struct failure *failure) {
    static PFN_cuTensorMapEncodeTiled_v12000 encode;
    if (!encode && !find_encoder(&encode, failure))
        return false;
    const cuuint64_t dims[] = {(cuuint64_t)matrix.columns, (cuuint64_t)matrix.rows,
                               (cuuint64_t)matrix.matrices};
    const cuuint64_t strides[] = {(cuuint64_t)matrix.pitch_bytes,
                                  (cuuint64_t)(matrix.rows * matrix.pitch_bytes)};
    const cuuint32_t box[] = {(cuuint32_t)(box_bytes / element_bytes), (cuuint32_t)box_rows, 1};
    const cuuint32_t element_strides[] = {1, 1, 1};
    CUresult result =
        encode((CUtensorMap *)map, data_type(element_bytes), 3, (void *)matrix.start, dims, strides,
               box, element_strides, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
               CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return cuda_ok((cudaError_t)result, failure, "encode a TMA tensor map");
}
