#include "data/dtype.h"

#include <float.h>

const struct dtype dtypes[TYPE_COUNT] = {
    [TYPE_I32] = {.name = "i32",
                  .aliases = "int32 int",
                  .bytes = 4,
                  .is_integer = true,
                  .precision = 31,
                  .largest = INT32_MAX,
                  .smallest = 1},
    [TYPE_I64] = {.name = "i64",
                  .aliases = "int64 long",
                  .bytes = 8,
                  .is_integer = true,
                  .precision = 63,
                  .largest = 0x1p63,
                  .smallest = 1},
    [TYPE_F16] = {.name = "f16",
                  .aliases = "fp16 float16 half",
                  .bytes = 2,
                  .precision = 11,
                  .largest = 0x1.ffcp15,
                  .smallest = 0x1p-24},
    [TYPE_BF16] = {.name = "bf16",
                   .aliases = "bfloat16",
                   .bytes = 2,
                   .precision = 8,
                   .largest = 0x1.fep127,
                   .smallest = 0x1p-133},
    [TYPE_F32] = {.name = "f32",
                  .aliases = "fp32 float32 float single",
                  .bytes = 4,
                  .precision = 24,
                  .largest = FLT_MAX,
                  .smallest = 0x1p-149},
    [TYPE_F64] = {.name = "f64",
                  .aliases = "fp64 float64 double",
                  .bytes = 8,
                  .precision = 53,
                  .largest = DBL_MAX,
                  .smallest = 0x1p-1074},
    [TYPE_TF32] = {.name = "tf32",
                   .aliases = "tfloat32",
                   .bytes = 4,
                   .precision = 11,
                   .largest = 0x1.ffcp127,
                   .smallest = 0x1p-136},
    [TYPE_F8] = {.name = "f8",
                 .aliases = "fp8 float8 e4m3",
                 .bytes = 1,
                 .precision = 4,
                 .largest = 448,
                 .smallest = 0x1p-9},
};

bool is_poison(enum element_type type, const void *array, int64_t index) {
    const unsigned char *bytes = (const unsigned char *)array + index * dtypes[type].bytes;
    for (int i = 0; i < dtypes[type].bytes; i++)
        if (bytes[i] != poison_of(type))
            return false;
    return true;
}
