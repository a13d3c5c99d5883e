// Barriers in shared memory that count arrivals and bytes, and clusters of blocks (sm_90).
#pragma once

#include "address.cuh"

namespace ptx {

// A phase completes when all arrivals and all expected bytes are in; the next then begins.
struct mbarrier {
    uint64_t state;

    __device__ void start(unsigned arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                     "r"(arrivals)
                     : "memory");
    }

    __device__ void arrive_expecting(unsigned bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }

    // Arrives at this barrier's twin in the cluster's block of that rank, which may be this block.
    __device__ void arrive_in_block(unsigned rank) {
        uint32_t twin;
        asm("mapa.shared::cluster.u32 %0, %1, %2;"
            : "=r"(twin)
            : "r"(shared_address(this)), "r"(rank));
        asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(twin) : "memory");
    }

    // Returns once the phase of that parity has completed.
    __device__ void wait(unsigned parity) {
        asm volatile("{\n"
                     ".reg .pred done;\n"
                     "again:\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                     "@!done bra again;\n"
                     "}" ::"r"(shared_address(this)),
                     "r"(parity)
                     : "memory");
    }
};

// Makes started barriers visible to the cluster and the copy engine, ahead of a sync.
__device__ inline void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void sync_cluster() {
    asm volatile("barrier.cluster.arrive.relaxed;\n"
                 "barrier.cluster.wait;" ::
                     : "memory");
}

} // namespace ptx
