// A single-pass scan of a whole array on CUB's own look-back. -D gives the element type `ELEMENT`.

#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_scan.cuh>

using Value = ELEMENT;
using State = cub::ScanTileState<Value>;
using Plus = cuda::std::plus<>;

__device__ State state_in(void *words)
{
    State state;
    state.d_tile_descriptors = (State::TxnWord *)words;
    return state;
}

extern "C" __global__ void prepare(void *words, int tiles)
{
    state_in(words).InitializeStatus(tiles);
}

extern "C" __global__ void scan(void *words, Value *values)
{
    using Scan = cub::BlockScan<Value, 64>;
    using Prefix = cub::TilePrefixCallbackOp<Value, Plus, State>;
    __shared__ Scan::TempStorage scanning;
    __shared__ Prefix::TempStorage looking;
    State state = state_in(words);
    Value &own = values[blockIdx.x * 64 + threadIdx.x], total;
    if (blockIdx.x == 0) {
        Scan(scanning).InclusiveSum(own, own, total);
        if (threadIdx.x == 0)
            state.SetInclusive(0, total);
    } else {
        Prefix prefix(state, looking, Plus());
        Scan(scanning).InclusiveSum(own, own, prefix);
    }
}
