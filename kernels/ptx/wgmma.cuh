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

__device__ inline uint32_t describe(const void *start, unsigned leading_bytes) {
    return (shared_address(start) & 0x3ffff) >> 4 | leading_bytes >> 4 << 16;
}

// One box whose rows run along k. The leading distance is not used.
__device__ inline uint32_t describe_k_major(const void *box) {
    return describe(box, 16);
}

// Boxes side by side whose rows run along n, `box_bytes` apart.
__device__ inline uint32_t describe_n_major(const void *boxes, unsigned box_bytes) {
    return describe(boxes, box_bytes);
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

// The instruction names each of its up to 128 sums, so the lists are built by macros. The
// descriptors pose as outputs only to be operands 0 and 1, whatever the length of the list.
// clang-format off
#define NAMES_64 \
    "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, " \
    "%14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, " \
    "%25, %26, %27, %28, %29, %30, %31, %32, %33, %34"
#define NAMES_128 NAMES_64 \
    ", %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, " \
    "%46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, " \
    "%57, %58, %59, %60, %61, %62, %63, %64, %65, %66"
#define NAMES_192 NAMES_128 \
    ", %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, " \
    "%78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, " \
    "%89, %90, %91, %92, %93, %94, %95, %96, %97, %98"
#define NAMES_256 NAMES_192 \
    ", %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, " \
    "%110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, " \
    "%121, %122, %123, %124, %125, %126, %127, %128, %129, %130"
#define FOUR(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define SIXTEEN(i) FOUR(i), FOUR((i) + 4), FOUR((i) + 8), FOUR((i) + 12)
#define SUMS_64 SIXTEEN(0), SIXTEEN(16)
#define SUMS_128 SUMS_64, SIXTEEN(32), SIXTEEN(48)
#define SUMS_192 SUMS_128, SIXTEEN(64), SIXTEEN(80)
#define SUMS_256 SUMS_192, SIXTEEN(96), SIXTEEN(112)

#define WGMMA_OF_WIDTH(columns, kind, layout) \
    if constexpr (2 * count == (columns)) \
        asm volatile("{\n" \
                     ".reg .pred keep;\n" \
                     ".reg .b64 a, b;\n" \
                     "setp.ne.u32 keep, %2, 0;\n" \
                     "mov.b64 a, {%0, " DESCRIPTOR_HIGH_BITS "};\n" \
                     "mov.b64 b, {%1, " DESCRIPTOR_HIGH_BITS "};\n" \
                     "wgmma.mma_async.sync.aligned.m64n" #columns kind \
                     " {" NAMES_##columns "}, a, b, keep, 1, 1" layout ";\n" \
                     "}" : "+r"(a), "+r"(b), "+r"(accumulate), SUMS_##columns)
#define WGMMA(kind, layout) \
    WGMMA_OF_WIDTH(64, kind, layout); \
    WGMMA_OF_WIDTH(128, kind, layout); \
    WGMMA_OF_WIDTH(192, kind, layout); \
    WGMMA_OF_WIDTH(256, kind, layout)
#define B_IS_N_MAJOR ", 0, 1"
#define B_IS_K_MAJOR "" // the other types have no choice
// clang-format on

// Starts sums = a b, or sums += a b, over 32 bytes of k, for 64 rows and 2 x count columns.
template <typename T, int count>
__device__ void wgmma(float (&sums)[count], uint32_t a, uint32_t b, unsigned accumulate) {
    if constexpr (std::is_same_v<T, __half>) {
        WGMMA("k16.f32.f16.f16", B_IS_N_MAJOR);
    } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
        WGMMA("k16.f32.bf16.bf16", B_IS_N_MAJOR);
    } else if constexpr (std::is_same_v<T, float>) {
        WGMMA("k8.f32.tf32.tf32", B_IS_K_MAJOR);
    } else {
        WGMMA("k32.f32.e4m3.e4m3", B_IS_K_MAJOR);
    }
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
