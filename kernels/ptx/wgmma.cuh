// Warpgroup matrix instructions (sm_90a). The order is: begin, some wgmmas, commit, wait.
#pragma once

#include "address.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

namespace ptx {

// A descriptor tells wgmma where an operand lies in shared memory, in units of 16 bytes. These are
// its low 32 bits. The high ones never change: 1024 bytes to the next 8 rows, and 128-byte swizzle.
#define DESCRIPTOR_HIGH_BITS "0x40000040"

// The operand is one box, so the distance to the next, in bits 16 and up, is not used.
__device__ inline uint32_t describe(const void *box) {
    return (shared_address(box) & 0x3ffff) >> 4 | 1 << 16;
}

__device__ inline uint32_t advanced(uint32_t descriptor, unsigned bytes) {
    return descriptor + (bytes >> 4);
}

// The tensor cores write the sums behind the compiler's back. This stops it from moving its own
// reads and writes of them across this point.
template <int count>
__device__ void pin(float (&sums)[count]) {
#pragma unroll
    for (int i = 0; i < count; i++)
        asm volatile("" : "+f"(sums[i])::"memory");
}

template <int count>
__device__ void wgmma_begin(float (&sums)[count]) {
    pin(sums);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Returns when at most `pending` committed groups are unfinished.
template <int pending, int count>
__device__ void wgmma_wait(float (&sums)[count]) {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
    pin(sums);
}

// The instruction names each of its up to 128 sums, so the lists are built by macros. The other
// operands pose as outputs only to be numbers 0 to 5, whatever the length of the list.
// clang-format off
#define NAMES_16 "%6, %7, %8, %9, %10, %11, %12, %13"
#define NAMES_32 NAMES_16 ", %14, %15, %16, %17, %18, %19, %20, %21"
#define NAMES_48 NAMES_32 ", %22, %23, %24, %25, %26, %27, %28, %29"
#define NAMES_64 NAMES_48 ", %30, %31, %32, %33, %34, %35, %36, %37"
#define NAMES_80 NAMES_64 ", %38, %39, %40, %41, %42, %43, %44, %45"
#define NAMES_96 NAMES_80 ", %46, %47, %48, %49, %50, %51, %52, %53"
#define NAMES_112 NAMES_96 ", %54, %55, %56, %57, %58, %59, %60, %61"
#define NAMES_128 NAMES_112 ", %62, %63, %64, %65, %66, %67, %68, %69"
#define NAMES_144 NAMES_128 ", %70, %71, %72, %73, %74, %75, %76, %77"
#define NAMES_160 NAMES_144 ", %78, %79, %80, %81, %82, %83, %84, %85"
#define NAMES_176 NAMES_160 ", %86, %87, %88, %89, %90, %91, %92, %93"
#define NAMES_192 NAMES_176 ", %94, %95, %96, %97, %98, %99, %100, %101"
#define NAMES_208 NAMES_192 ", %102, %103, %104, %105, %106, %107, %108, %109"
#define NAMES_224 NAMES_208 ", %110, %111, %112, %113, %114, %115, %116, %117"
#define NAMES_240 NAMES_224 ", %118, %119, %120, %121, %122, %123, %124, %125"
#define NAMES_256 NAMES_240 ", %126, %127, %128, %129, %130, %131, %132, %133"
#define TWO(i) "+f"(sums[i]), "+f"(sums[(i) + 1])
#define SUMS_16(i) TWO(i), TWO((i) + 2), TWO((i) + 4), TWO((i) + 6)
#define SUMS_32(i) SUMS_16(i), SUMS_16((i) + 8)
#define SUMS_48(i) SUMS_32(i), SUMS_16((i) + 16)
#define SUMS_64(i) SUMS_32(i), SUMS_32((i) + 16)
#define SUMS_128 SUMS_64(0), SUMS_64(32)
#define SUMS_192 SUMS_128, SUMS_64(64)

#define WGMMA_OF(n, kind, operands, ...) \
    if constexpr (2 * count == (n)) \
        asm volatile("{\n" \
                     ".reg .pred keep;\n" \
                     ".reg .b64 x, y;\n" \
                     "setp.ne.u32 keep, %5, 0;\n" \
                     "mov.b64 x, {%0, " DESCRIPTOR_HIGH_BITS "};\n" \
                     "mov.b64 y, {%4, " DESCRIPTOR_HIGH_BITS "};\n" \
                     "wgmma.mma_async.sync.aligned.m64n" #n kind \
                     " {" NAMES_##n "}, " operands ";\n" \
                     "}" : "+r"(x.x), "+r"(x.y), "+r"(x.z), "+r"(x.w), "+r"(y), "+r"(accumulate), \
                           __VA_ARGS__)
#define WGMMA(kind, operands) \
    WGMMA_OF(16, kind, operands, SUMS_16(0)); \
    WGMMA_OF(32, kind, operands, SUMS_32(0)); \
    WGMMA_OF(48, kind, operands, SUMS_48(0)); \
    WGMMA_OF(64, kind, operands, SUMS_64(0)); \
    WGMMA_OF(80, kind, operands, SUMS_64(0), SUMS_16(32)); \
    WGMMA_OF(96, kind, operands, SUMS_64(0), SUMS_32(32)); \
    WGMMA_OF(112, kind, operands, SUMS_64(0), SUMS_48(32)); \
    WGMMA_OF(128, kind, operands, SUMS_128); \
    WGMMA_OF(144, kind, operands, SUMS_128, SUMS_16(64)); \
    WGMMA_OF(160, kind, operands, SUMS_128, SUMS_32(64)); \
    WGMMA_OF(176, kind, operands, SUMS_128, SUMS_48(64)); \
    WGMMA_OF(192, kind, operands, SUMS_192); \
    WGMMA_OF(208, kind, operands, SUMS_192, SUMS_16(96)); \
    WGMMA_OF(224, kind, operands, SUMS_192, SUMS_32(96)); \
    WGMMA_OF(240, kind, operands, SUMS_192, SUMS_48(96)); \
    WGMMA_OF(256, kind, operands, SUMS_192, SUMS_64(96))
#define X_ALONG_K "x, y, keep, 1, 1"
#define X_ACROSS_K X_ALONG_K ", 1, 0"
#define X_IN_REGISTERS "{%0, %1, %2, %3}, y, keep, 1, 1"
// clang-format on

// Starts sums = x y, or sums += x y, over 32 bytes of k: 64 of x's vectors by 2 x count of y's.
// y is a descriptor of a box whose rows run along k. So is x.x in f8. In the 16-bit types the rows
// of x's box run across k, and in tf32, which cannot do that, x is this thread's four elements.
template <typename T, int count>
__device__ void wgmma(float (&sums)[count], uint4 x, uint32_t y, unsigned accumulate) {
    if constexpr (std::is_same_v<T, __half>) {
        WGMMA("k16.f32.f16.f16", X_ACROSS_K);
    } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
        WGMMA("k16.f32.bf16.bf16", X_ACROSS_K);
    } else if constexpr (std::is_same_v<T, float>) {
        WGMMA("k8.f32.tf32.tf32", X_IN_REGISTERS);
    } else {
        WGMMA("k32.f32.e4m3.e4m3", X_ALONG_K);
    }
}

// A barrier for one warpgroup's threads. Number 0 is the whole block's.
__device__ inline void sync_warpgroup(int number) {
    asm volatile("bar.sync %0, 128;" ::"r"(number) : "memory");
}

// Warpgroups of one block can pass registers to each other. Counts are for each thread.
template <int keep>
__device__ void give_up_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(keep));
}

template <int total>
__device__ void take_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(total));
}

} // namespace ptx
