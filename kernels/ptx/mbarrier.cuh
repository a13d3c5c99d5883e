// mbarriers, which live in shared memory and count arrivals and transferred bytes, and distributed
// shared memory, by which the blocks of a cluster access each other's (sm_90).
#pragma once

#include "address.cuh"

namespace ptx {

// Maps a shared-memory address to the same offset in the block of that cluster rank, which may be
// this block.
__device__ inline uint32_t mapa(const void *local, unsigned rank) {
    uint32_t remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(remote)
        : "r"(shared_address(local)), "r"(rank));
    return remote;
}

// A phase completes when all arrivals and all expected transaction (tx) bytes are in; the next
// phase then begins.
struct mbarrier {
    uint64_t state;

    __device__ void init(unsigned arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                     "r"(arrivals)
                     : "memory");
    }

    __device__ void arrive_expect_tx(unsigned bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }

    // Returns once the phase of that parity has completed.
    __device__ void wait(unsigned parity) {
        asm volatile("{\n"
                     ".reg .pred done;\n"
                     "retry:\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                     "@!done bra retry;\n"
                     "}" ::"r"(shared_address(this)),
                     "r"(parity)
                     : "memory");
    }
};

// Arrives on an mbarrier at an address from `mapa`, if `condition` holds. Predication is cheaper
// than a branch.
__device__ inline void mbarrier_arrive_cluster(uint32_t barrier, bool condition) {
    asm volatile("{\n"
                 ".reg .pred p;\n"
                 "setp.ne.u32 p, %1, 0;\n"
                 "@p mbarrier.arrive.shared::cluster.b64 _, [%0];\n"
                 "}" ::"r"(barrier),
                 "r"(unsigned(condition))
                 : "memory");
}

// Stores four values into another block, and counts their bytes on its `barrier`. Both addresses
// are from `mapa`.
#define ST_ASYNC(type, constraint)                                                                 \
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4." type             \
                 " [%0], {%2, %3, %4, %5}, [%1];" ::"r"(to),                                       \
                 "r"(barrier), constraint(values[0]), constraint(values[1]),                       \
                 constraint(values[2]), constraint(values[3])                                      \
                 : "memory")

__device__ inline void st_async(uint32_t to, const float *values, uint32_t barrier) {
    ST_ASYNC("f32", "f");
}

__device__ inline void st_async(uint32_t to, const int32_t *values, uint32_t barrier) {
    ST_ASYNC("s32", "r");
}

// Makes initialised mbarriers visible to the cluster and to TMA. A sync must follow.
__device__ inline void fence_mbarrier_init() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

} // namespace ptx
