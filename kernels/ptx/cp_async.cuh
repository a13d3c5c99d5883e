// cp.async (sm_80): asynchronous copies from global to shared memory that bypass the registers.
// Before sm_80 they are plain loads and stores.
#pragma once

#include "address.cuh"

#include <type_traits>

namespace ptx {

#if __CUDA_ARCH__ >= 800
constexpr bool has_cp_async = true;
#else
constexpr bool has_cp_async = false;
#endif

// Copies 4, 8 or 16 bytes if `enabled`. Unless `inside`, it writes zeros and reads nothing. Only 16
// bytes can bypass L1. `enabled` is a predicate, as a branch would break up a main loop.
template <int bytes, bool bypasses_l1>
__device__ void cp_async(void *to, const void *from, bool enabled, bool inside) {
#if __CUDA_ARCH__ >= 800
#define CP_ASYNC(cache)                                                                            \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %4, 0;"                                           \
                 "@p cp.async." cache ".shared.global.L2::128B [%0], [%1], %2, %3; }"              \
                 :                                                                                 \
                 : "r"(shared_address(to)), "l"(from), "n"(bytes), "r"(inside ? bytes : 0),        \
                   "r"(int(enabled))                                                               \
                 : "memory")
    if constexpr (bypasses_l1)
        CP_ASYNC("cg");
    else
        CP_ASYNC("ca");
#undef CP_ASYNC
#else
    using Bits =
        std::conditional_t<bytes == 16, uint4, std::conditional_t<bytes == 8, uint2, unsigned>>;
    if (enabled)
        *static_cast<Bits *>(to) = inside ? *static_cast<const Bits *>(from) : Bits{};
#endif
}

// from + rows x pitch in one instruction. Written in C++, the compiler would keep the product for
// every pass of a loader in registers.
__device__ inline const char *advance_rows(const char *from, unsigned pitch, unsigned rows) {
    if (rows > 0)
        asm volatile("mad.wide.u32 %0, %1, %2, %0;" : "+l"(from) : "r"(pitch), "r"(rows));
    return from;
}

// Commits this thread's copies since the last commit as one group.
__device__ inline void cp_async_commit_group() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Returns when at most `pending` groups are unfinished.
template <int pending>
__device__ void cp_async_wait_group() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
#endif
}

} // namespace ptx
