// What a consumer of wgmma.cu does with accumulators that cover only a part of k (schedule.h).
//
// With cluster split-K, the blocks reduce them through distributed shared memory. Subtiles are
// assigned to the blocks round-robin, so that each reduces and stores an equal share. Splits in
// different clusters go to global memory, for reduce.cu to add up.
#pragma once

#include "wgmma_pipeline.cuh"

template <typename Tile>
class split_k {
    using Accum = typename Tile::accumulator;
    using accum_array = Accum[Tile::accumulators];

    const wgmma_args &args;
    shared_storage &shared;
    const int consumer;
    const unsigned rank = ptx::cluster_rank(), splits = args.schedule.cluster_splits,
                   own_split = schedule_split_rank(&args.schedule, rank);

    // A bit for each subtile that the block of that split reduces and stores.
    __device__ unsigned subtiles_of(unsigned split) const {
        const unsigned of_first_split = splits == 1   ? 0xffff
                                        : splits == 2 ? 0x5555
                                        : splits == 4 ? 0x1111
                                                      : 0x0101;
        return of_first_split << split & ((1 << Tile::subtiles) - 1);
    }

    // A slot holds a consumer's accumulators for one subtile, in the stage buffers of its owner.
    // Each subtile that the owner has takes one slot for each split.
    using slot = pack<Accum>[2][WARPGROUP_THREADS];
    static_assert(Tile::subtile_accumulators == 2 * pack<Accum>::length);

    __device__ pack<Accum> *first_slot(unsigned sender) const {
        const unsigned per_consumer = (Tile::subtiles + splits - 1) & -splits;
        slot *const slots = reinterpret_cast<slot *>(shared.stage_buffers(args.pipeline));
        return &slots[consumer * per_consumer + sender][0][threadIdx.x % WARPGROUP_THREADS];
    }

    __device__ void send(const accum_array &accum, unsigned owner) const {
        const unsigned subtiles = subtiles_of(owner),
                       owner_rank =
                           rank + (owner - own_split) * schedule_tiles_per_cluster(&args.schedule);
        const uint32_t barrier = ptx::mapa(&shared.split_k_full, owner_rank);
        uint32_t to = ptx::mapa(first_slot(own_split), owner_rank);
#pragma unroll
        for (int subtile = 0; subtile < Tile::subtiles; subtile++) {
            if (subtiles >> subtile & 1) {
                ptx::st_async(to, accum + 8 * subtile, barrier);
                ptx::st_async(to + sizeof(slot) / 2, accum + 8 * subtile + 4, barrier);
                to += splits * sizeof(slot);
            }
        }
    }

    __device__ void add_received(accum_array &accum, unsigned sender) const {
        const pack<Accum> *from = first_slot(sender);
#pragma unroll
        for (int subtile = 0; subtile < Tile::subtiles; subtile++) {
            if (owned_subtiles >> subtile & 1) {
                const pack<Accum> halves[] = {from[0], from[WARPGROUP_THREADS]};
#pragma unroll
                for (int i = 0; i < 8; i++)
                    accum[8 * subtile + i] += halves[i / 4].at[i % 4];
                from += splits * 2 * WARPGROUP_THREADS;
            }
        }
    }

  public:
    const unsigned owned_subtiles = subtiles_of(own_split);

    __device__ split_k(const wgmma_args &args, shared_storage &shared, int consumer)
        : args(args), shared(shared), consumer(consumer) {
        if (splits > 1 && threadIdx.x == WARPGROUP_THREADS)
            shared.split_k_full.arrive_expect_tx((splits - 1) * __popc(owned_subtiles) *
                                                 SUBTILE_ROWS * args.pipeline.columns *
                                                 sizeof(Accum));
    }

    // The owned subtiles that are not above the tile's top.
    __device__ unsigned subtiles_to_store(int top) const {
        return owned_subtiles & ~0u << min(unsigned(top - first_row(args, top)) / SUBTILE_ROWS, 16);
    }

    __device__ bool is_in_cluster() const {
        return splits > 1;
    }

    __device__ void reduce_in_cluster(accum_array &accum) const {
        ptx::sync_cluster(); // every block has finished its main loop, so the stages are free
#pragma unroll 1
        for (unsigned other = 1; other < splits; other++)
            send(accum, own_split ^ other);
        shared.split_k_full.wait(0);
#pragma unroll 1
        for (unsigned other = 1; other < splits; other++)
            add_received(accum, own_split ^ other);
    }

    // The producer warpgroup's side of that sync: a cluster barrier counts every thread.
    __device__ static void sync_producers(const wgmma_args &args) {
        if (args.schedule.cluster_splits > 1)
            ptx::sync_cluster();
    }

    __device__ void write_partial(const accum_array &accum, const work_unit &unit) const {
        const int columns = args.pipeline.columns,
                  row = first_row(args, unit.top) - unit.top + Tile::row_of(0);
        const unsigned subtiles = subtiles_to_store(unit.top);
        Accum *to = static_cast<Accum *>(args.partials) +
                    (int64_t(unit.partial_index) * Tile::rows + row) * columns +
                    consumer * CONSUMER_COLUMNS + Tile::column_of(0);
#pragma unroll
        for (int subtile = 0; subtile < Tile::subtiles; subtile++, to += SUBTILE_ROWS * columns)
            if (subtiles >> subtile & 1)
#pragma unroll
                for (int i = 0; i < Tile::subtile_accumulators; i++)
                    to[(Tile::row_of(i) - Tile::row_of(0)) * columns + Tile::column_of(i) -
                       Tile::column_of(0)] = accum[subtile * Tile::subtile_accumulators + i];
    }
};
