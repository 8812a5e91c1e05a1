// A kernel for each algorithm of CUB's blocks and warps. -D gives the element type `ELEMENT`, and the
// block's `COLUMNS` and `ROWS`. Each thread has four items, which follow each other in `in`.

#include <cub/cub.cuh>

using Value = ELEMENT;
constexpr int items = 4, threads = COLUMNS * ROWS;

struct Greatest {
    __device__ Value operator()(Value a, Value b) const { return a < b ? b : a; }
};
// It is not commutative, so it shows the order of a scan's operands.
struct LastOdd {
    __device__ Value operator()(Value a, Value b) const { return (long long)b % 2 ? b : a; }
};

__device__ int rank() { return threadIdx.y * COLUMNS + threadIdx.x; }

struct Items {
    Value at[items];
    __device__ Items(const Value *in) { cub::LoadDirectBlocked(rank(), in, at); }
    __device__ void store(Value *out) { cub::StoreDirectBlocked(rank(), out, at); }
};

template <class Collective> __device__ Collective fresh()
{
    __shared__ typename Collective::TempStorage storage;
    __syncthreads();
    return Collective(storage);
}

template <cub::BlockReduceAlgorithm Algorithm> __device__ void reduce(const Value *in, Value *out)
{
    using Reduce = cub::BlockReduce<Value, COLUMNS, Algorithm, ROWS>;
    Items items(in);
    Value all = fresh<Reduce>().Sum(items.at);
    Value some = fresh<Reduce>().Sum(in[rank()], threads - 7);
    Value greatest = fresh<Reduce>().Reduce(in[rank()], Greatest());
    if (rank() == 0)
        out[0] = all, out[1] = some, out[2] = greatest;
}

template <cub::BlockScanAlgorithm Algorithm> __device__ void scan(const Value *in, Value *out)
{
    using Scan = cub::BlockScan<Value, COLUMNS, Algorithm, ROWS>;
    Items sums(in), odd(in);
    Value total, exclusive;
    fresh<Scan>().InclusiveSum(sums.at, sums.at);
    fresh<Scan>().InclusiveScan(odd.at, odd.at, LastOdd());
    fresh<Scan>().ExclusiveSum(in[rank()], exclusive, total);
    sums.store(out);
    odd.store(out + items * threads);
    out[2 * items * threads + rank()] = exclusive;
    out[(2 * items + 1) * threads + rank()] = total;
}

// One block of `Lanes`, or of several such warps if that is a power of two.
template <int Lanes> __device__ void warps(const Value *in, Value *out)
{
    __shared__ typename cub::WarpReduce<Value, Lanes>::TempStorage reducing[threads];
    __shared__ typename cub::WarpScan<Value, Lanes>::TempStorage scanning[threads / Lanes];
    int warp = rank() / Lanes;
    Value own = in[rank()], inclusive, exclusive;
    cub::WarpReduce<Value, Lanes> reduce(reducing[warp]);
    cub::WarpScan<Value, Lanes> scan(scanning[warp]);
    Value sum = reduce.Sum(own);
    __syncwarp();
    Value segment = reduce.HeadSegmentedSum(own, rank() % 4 == 0);
    scan.InclusiveSum(own, inclusive);
    __syncwarp();
    scan.ExclusiveScan(own, exclusive, Value(0), Greatest());
    out[rank()] = rank() % Lanes == 0 ? sum : Value(0);
    out[threads + rank()] = rank() % 4 == 0 ? segment : Value(0);
    out[2 * threads + rank()] = inclusive;
    out[3 * threads + rank()] = exclusive;
}

template <cub::BlockLoadAlgorithm Load, cub::BlockStoreAlgorithm Store>
__device__ void move(const Value *in, Value *out)
{
    Items own(out);
    fresh<cub::BlockLoad<Value, COLUMNS, items, Load, ROWS>>().Load(in, own.at);
    own.store(out);
    fresh<cub::BlockStore<Value, COLUMNS, items, Store, ROWS>>().Store(out + items * threads, own.at,
                                                                       items * threads - 5);
}

#define KERNEL(name) extern "C" __global__ void name(const Value *in, Value *out)

KERNEL(reduce_raking) { reduce<cub::BLOCK_REDUCE_RAKING>(in, out); }
KERNEL(reduce_commutative) { reduce<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(in, out); }
KERNEL(reduce_warps) { reduce<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(in, out); }
KERNEL(scan_raking) { scan<cub::BLOCK_SCAN_RAKING>(in, out); }
KERNEL(scan_memoize) { scan<cub::BLOCK_SCAN_RAKING_MEMOIZE>(in, out); }
KERNEL(scan_warps) { scan<cub::BLOCK_SCAN_WARP_SCANS>(in, out); }
KERNEL(move_direct) { move<cub::BLOCK_LOAD_DIRECT, cub::BLOCK_STORE_TRANSPOSE>(in, out); }
KERNEL(move_vectors) { move<cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_VECTORIZE>(in, out); }
KERNEL(move_transpose) { move<cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_DIRECT>(in, out); }

#if COLUMNS * ROWS % 32 == 0
KERNEL(warps_32) { warps<32>(in, out); }
KERNEL(warps_8) { warps<8>(in, out); }
KERNEL(move_warps)
{
    move<cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED, cub::BLOCK_STORE_WARP_TRANSPOSE>(in, out);
}
#elif COLUMNS * ROWS < 32
KERNEL(warps_whole) { warps<threads>(in, out); }
#endif

KERNEL(exchange)
{
    Items own(in);
    fresh<cub::BlockExchange<Value, COLUMNS, items, false, ROWS>>().BlockedToStriped(own.at, own.at);
    own.store(out);
}

KERNEL(sort_radix)
{
    Items own(in);
    fresh<cub::BlockRadixSort<Value, COLUMNS, items, cub::NullType, 4, true,
                              cub::BLOCK_SCAN_WARP_SCANS, cudaSharedMemBankSizeFourByte, ROWS>>()
        .Sort(own.at);
    own.store(out);
}

#if (COLUMNS * ROWS & (COLUMNS * ROWS - 1)) == 0
KERNEL(sort_merge)
{
    Items own(in);
    fresh<cub::BlockMergeSort<Value, COLUMNS, items, cub::NullType, ROWS>>().Sort(
        own.at, [](Value a, Value b) { return a < b; });
    own.store(out);
}
#endif

KERNEL(differences)
{
    Items own(in), result(in);
    fresh<cub::BlockAdjacentDifference<Value, COLUMNS, ROWS>>().SubtractLeft(
        own.at, result.at, [](Value a, Value b) { return Value(a - b); });
    result.store(out);
}
