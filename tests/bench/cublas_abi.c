/* The product's own declarations of cuBLASLt against the real header. */
#include "device/cublas_abi.h"

#include <cublasLt.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours " is not " #theirs)

SAME(LT_SUCCESS, CUBLAS_STATUS_SUCCESS);
SAME(LT_NOT_SUPPORTED, CUBLAS_STATUS_NOT_SUPPORTED);
SAME(LT_REAL_F16, CUDA_R_16F);
SAME(LT_REAL_BF16, CUDA_R_16BF);
SAME(LT_REAL_F32, CUDA_R_32F);
SAME(LT_REAL_F64, CUDA_R_64F);
SAME(LT_REAL_F8, CUDA_R_8F_E4M3);
SAME(LT_COMPUTE_TF32, CUBLAS_COMPUTE_32F_FAST_TF32);
SAME(LT_FIRST_OPERATION, CUBLASLT_MATMUL_DESC_TRANSA);
SAME(LT_TRANSPOSE, CUBLAS_OP_T);
SAME(LT_COMPUTE_F32, CUBLAS_COMPUTE_32F);
SAME(LT_COMPUTE_F64, CUBLAS_COMPUTE_64F);
SAME(LT_PREFER_WORKSPACE_BYTES, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
SAME(LT_PREFER_REDUCTIONS, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK);
SAME(LT_REDUCE_IN_COMPUTE_TYPE, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
SAME(sizeof(struct lt_heuristic), sizeof(cublasLtMatmulHeuristicResult_t));
SAME(offsetof(struct lt_heuristic, status), offsetof(cublasLtMatmulHeuristicResult_t, state));

int main(void) {
    return 0;
}
