// What warp specialisation needs (sm_90): electing a lane, barriers for warps that run different
// code, and moving registers between them.
#pragma once

namespace ptx {

// True in one lane of the warp. Unlike a test of the lane index, this tells the compiler that only
// one thread continues, so it emits no loop over the lanes around each TMA instruction.
__device__ inline bool elect_one() {
    unsigned elected;
    asm volatile("{\n"
                 ".reg .pred chosen;\n"
                 "elect.sync _|chosen, 0xffffffff;\n"
                 "selp.u32 %0, 1, 0, chosen;\n"
                 "}"
                 : "=r"(elected));
    return elected;
}

// Broadcasts lane 0's value. The compiler then knows that it is warp-uniform, and can keep it in a
// uniform register.
template <typename T>
__device__ T warp_uniform(T value) {
    return __shfl_sync(~0u, value, 0);
}

__device__ inline unsigned cluster_rank() {
    unsigned rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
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

// A named barrier for one warpgroup. Barrier 0 is the whole block's.
__device__ inline void sync_warpgroup(int id) {
    asm volatile("bar.sync %0, 128;" ::"r"(id) : "memory");
}

// Reallocates registers between the warpgroups of a block. Counts are per thread.
template <int registers>
__device__ void setmaxnreg_dec() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(registers));
}

template <int registers>
__device__ void setmaxnreg_inc() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(registers));
}

} // namespace ptx
