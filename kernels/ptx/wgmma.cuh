// Warpgroup MMA instructions (sm_90a). The sequence is: fence, some wgmmas, commit, wait.
#pragma once

#include "address.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

namespace ptx {

// A matrix descriptor locates a wgmma operand in shared memory, in units of 16 bytes. Only its low
// 32 bits are passed around. The high ones are constant: a stride of 1024 bytes per 8 rows, and the
// 128-byte swizzle.
#define DESCRIPTOR_HIGH_BITS "0x40000040"

// The operand is one TMA box, so the leading-dimension offset, in bits 16 and up, is unused.
__device__ inline uint32_t make_descriptor(const void *box) {
    return (shared_address(box) & 0x3ffff) >> 4 | 1 << 16;
}

__device__ inline uint32_t advance_descriptor(uint32_t descriptor, unsigned bytes) {
    return descriptor + (bytes >> 4);
}

// wgmma writes the accumulators asynchronously. This compiler fence stops other reads and writes of
// them from being moved across this point.
template <typename Accum, int count>
__device__ void fence_accumulators(Accum (&accum)[count]) {
#pragma unroll
    for (int i = 0; i < count; i++) {
        if constexpr (std::is_same_v<Accum, float>)
            asm volatile("" : "+f"(accum[i]));
        else
            asm volatile("" : "+r"(accum[i]));
    }
}

template <typename Accum, int count>
__device__ void wgmma_fence(Accum (&accum)[count]) {
    fence_accumulators(accum);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Returns when at most `pending` committed groups are unfinished.
template <int pending, typename Accum, int count>
__device__ void wgmma_wait(Accum (&accum)[count]) {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
    fence_accumulators(accum);
}

// The instruction names each of up to 128 accumulator registers, so macros build the lists. The
// other operands are declared as outputs only so that they are always %0 to %5.
// clang-format off
#define REGS_16 "%6, %7, %8, %9, %10, %11, %12, %13"
#define REGS_32 REGS_16 ", %14, %15, %16, %17, %18, %19, %20, %21"
#define REGS_48 REGS_32 ", %22, %23, %24, %25, %26, %27, %28, %29"
#define REGS_64 REGS_48 ", %30, %31, %32, %33, %34, %35, %36, %37"
#define REGS_80 REGS_64 ", %38, %39, %40, %41, %42, %43, %44, %45"
#define REGS_96 REGS_80 ", %46, %47, %48, %49, %50, %51, %52, %53"
#define REGS_112 REGS_96 ", %54, %55, %56, %57, %58, %59, %60, %61"
#define REGS_128 REGS_112 ", %62, %63, %64, %65, %66, %67, %68, %69"
#define REGS_144 REGS_128 ", %70, %71, %72, %73, %74, %75, %76, %77"
#define REGS_160 REGS_144 ", %78, %79, %80, %81, %82, %83, %84, %85"
#define REGS_176 REGS_160 ", %86, %87, %88, %89, %90, %91, %92, %93"
#define REGS_192 REGS_176 ", %94, %95, %96, %97, %98, %99, %100, %101"
#define REGS_208 REGS_192 ", %102, %103, %104, %105, %106, %107, %108, %109"
#define REGS_224 REGS_208 ", %110, %111, %112, %113, %114, %115, %116, %117"
#define REGS_240 REGS_224 ", %118, %119, %120, %121, %122, %123, %124, %125"
#define REGS_256 REGS_240 ", %126, %127, %128, %129, %130, %131, %132, %133"
#define ACCUM_PAIR(i) CONSTRAINT(accum[i]), CONSTRAINT(accum[(i) + 1])
#define ACCUM_16(i) ACCUM_PAIR(i), ACCUM_PAIR((i) + 2), ACCUM_PAIR((i) + 4), ACCUM_PAIR((i) + 6)
#define ACCUM_32(i) ACCUM_16(i), ACCUM_16((i) + 8)
#define ACCUM_48(i) ACCUM_32(i), ACCUM_16((i) + 16)
#define ACCUM_64(i) ACCUM_32(i), ACCUM_32((i) + 16)
#define ACCUM_128 ACCUM_64(0), ACCUM_64(32)
#define ACCUM_192 ACCUM_128, ACCUM_64(64)

#define WGMMA_OF(n, kind, operands, ...) \
    if constexpr (2 * count == (n)) \
        asm volatile("{\n" \
                     ".reg .pred scale_d;\n" \
                     ".reg .b64 x, y;\n" \
                     "setp.ne.u32 scale_d, %5, 0;\n" \
                     "mov.b64 x, {%0, " DESCRIPTOR_HIGH_BITS "};\n" \
                     "mov.b64 y, {%4, " DESCRIPTOR_HIGH_BITS "};\n" \
                     "wgmma.mma_async.sync.aligned.m64n" #n kind \
                     " {" REGS_##n "}, " operands ";\n" \
                     "}" : "+r"(x.x), "+r"(x.y), "+r"(x.z), "+r"(x.w), "+r"(y), "+r"(accumulate), \
                           __VA_ARGS__)
#define WGMMA(kind, operands) \
    WGMMA_OF(16, kind, operands, ACCUM_16(0)); \
    WGMMA_OF(32, kind, operands, ACCUM_32(0)); \
    WGMMA_OF(48, kind, operands, ACCUM_48(0)); \
    WGMMA_OF(64, kind, operands, ACCUM_64(0)); \
    WGMMA_OF(80, kind, operands, ACCUM_64(0), ACCUM_16(32)); \
    WGMMA_OF(96, kind, operands, ACCUM_64(0), ACCUM_32(32)); \
    WGMMA_OF(112, kind, operands, ACCUM_64(0), ACCUM_48(32)); \
    WGMMA_OF(128, kind, operands, ACCUM_128); \
    WGMMA_OF(144, kind, operands, ACCUM_128, ACCUM_16(64)); \
    WGMMA_OF(160, kind, operands, ACCUM_128, ACCUM_32(64)); \
    WGMMA_OF(176, kind, operands, ACCUM_128, ACCUM_48(64)); \
    WGMMA_OF(192, kind, operands, ACCUM_192); \
    WGMMA_OF(208, kind, operands, ACCUM_192, ACCUM_16(96)); \
    WGMMA_OF(224, kind, operands, ACCUM_192, ACCUM_32(96)); \
    WGMMA_OF(240, kind, operands, ACCUM_192, ACCUM_48(96)); \
    WGMMA_OF(256, kind, operands, ACCUM_192, ACCUM_64(96))
#define X_K_MAJOR "x, y, scale_d, 1, 1"
#define X_MN_MAJOR X_K_MAJOR ", 1, 0"
#define X_K_MAJOR_16_BIT X_K_MAJOR ", 0, 0"
#define X_IN_REGISTERS "{%0, %1, %2, %3}, y, scale_d, 1, 1"
// clang-format on

// Issues accum = x y, or accum += x y, over 32 bytes of k, with M = 64 from x and N = 2 count from
// y. y is the descriptor of a k-major box, and x.x that of a k-major or MN-major one. Only the
// 16-bit types support the latter; in tf32, x is then this thread's register fragment instead.
template <typename T, bool x_is_k_major, int count>
__device__ void wgmma(float (&accum)[count], uint4 x, uint32_t y, unsigned accumulate) {
#define CONSTRAINT "+f"
    if constexpr (std::is_same_v<T, __half> && x_is_k_major) {
        WGMMA("k16.f32.f16.f16", X_K_MAJOR_16_BIT);
    } else if constexpr (std::is_same_v<T, __half>) {
        WGMMA("k16.f32.f16.f16", X_MN_MAJOR);
    } else if constexpr (std::is_same_v<T, __nv_bfloat16> && x_is_k_major) {
        WGMMA("k16.f32.bf16.bf16", X_K_MAJOR_16_BIT);
    } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
        WGMMA("k16.f32.bf16.bf16", X_MN_MAJOR);
    } else if constexpr (std::is_same_v<T, float> && x_is_k_major) {
        WGMMA("k8.f32.tf32.tf32", X_K_MAJOR);
    } else if constexpr (std::is_same_v<T, float>) {
        WGMMA("k8.f32.tf32.tf32", X_IN_REGISTERS);
    } else {
        WGMMA("k32.f32.e4m3.e4m3", X_K_MAJOR);
    }
#undef CONSTRAINT
}

// Likewise in int8.
template <typename T, bool x_is_k_major, int count>
__device__ void wgmma(int32_t (&accum)[count], uint4 x, uint32_t y, unsigned accumulate) {
#define CONSTRAINT "+r"
    WGMMA("k32.s32.s8.s8", "x, y, scale_d");
#undef CONSTRAINT
}

} // namespace ptx
