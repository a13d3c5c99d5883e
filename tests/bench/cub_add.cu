#include "cub_add.h"

#include <cub/device/device_transform.cuh>
#include <cuda/std/functional>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <typename T>
static int add(const vecadd_args *args, void *stream) {
    auto inputs =
        cuda::std::make_tuple(static_cast<const T *>(args->a), static_cast<const T *>(args->b));
    return cub::DeviceTransform::Transform(inputs, static_cast<T *>(args->c), args->count,
                                           cuda::std::plus<T>{}, static_cast<cudaStream_t>(stream));
}

int cub_add(const vecadd_args *args, element_type type, void *stream) {
    switch (type) {
    case TYPE_I32:
        return add<uint32_t>(args, stream);
    case TYPE_I64:
        return add<uint64_t>(args, stream);
    case TYPE_F16:
        return add<__half>(args, stream);
    case TYPE_BF16:
        return add<__nv_bfloat16>(args, stream);
    case TYPE_F32:
        return add<float>(args, stream);
    case TYPE_F64:
        return add<double>(args, stream);
    default:
        return cudaErrorInvalidValue;
    }
}
