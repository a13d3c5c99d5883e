// Barriers in shared memory that count arrivals and bytes, and clusters of blocks (sm_90).
#pragma once

#include "address.cuh"

namespace ptx {

// The same place in the shared memory of the cluster's block of that rank, which may be this block.
__device__ inline uint32_t twin_of(const void *place, unsigned rank) {
    uint32_t twin;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(twin)
        : "r"(shared_address(place)), "r"(rank));
    return twin;
}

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

// Arrives at a barrier that `twin_of` has named, if `condition` holds. A branch would cost more.
__device__ inline void arrive_in_cluster(uint32_t barrier, bool condition) {
    asm volatile("{\n"
                 ".reg .pred go;\n"
                 "setp.ne.u32 go, %1, 0;\n"
                 "@go mbarrier.arrive.shared::cluster.b64 _, [%0];\n"
                 "}" ::"r"(barrier),
                 "r"(unsigned(condition))
                 : "memory");
}

// Writes four values into the block of that rank, and counts their bytes on its twin of `landed`.
__device__ inline void send_to_block(unsigned rank, float4 *place, const float *four,
                                     mbarrier &landed) {
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32"
                 " [%0], {%2, %3, %4, %5}, [%1];" ::"r"(twin_of(place, rank)),
                 "r"(twin_of(&landed, rank)), "f"(four[0]), "f"(four[1]), "f"(four[2]), "f"(four[3])
                 : "memory");
}

// Makes started barriers visible to the cluster and the copy engine, ahead of a sync.
__device__ inline void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// Unlike __syncthreads, warps may come to these from different places in the code.
__device__ inline void sync_block() {
    asm volatile("barrier.sync 0;" ::: "memory");
}

__device__ inline void sync_cluster() {
    asm volatile("barrier.cluster.arrive.relaxed;\n"
                 "barrier.cluster.wait;" ::
                     : "memory");
}

} // namespace ptx
