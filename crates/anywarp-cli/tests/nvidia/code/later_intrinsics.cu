// An intrinsic that the target lacks is refused at its line, and compiles for one that has it. One
// with a portable meaning is done in software.
//
// compile: --target sm_75 --kernel reduces
// lacks: redux
//
// compile: --target sm_80+ptx70 --kernel reduces
// has: redux.sync.add
//
// compile: --target sm_89 --kernel in_cluster
// error: later_intrinsics.cu:25:
// error: needs `sm_90` or later
//
// compile: --target sm_90 --kernel in_cluster
// has: %cluster_ctarank
//
// compile: --target sm_90 --kernel fences_matrices
// error: needs a target such as `sm_90a`
//
// compile: --target sm_90a --kernel fences_matrices
// has: wgmma.fence

__global__ void reduces(int *p) { *p = __nvvm_redux_sync_add(p[threadIdx.x], ~0u); }

__global__ void in_cluster(int *p) { *p = __nvvm_read_ptx_sreg_cluster_ctarank(); }

__device__ void fence_matrices() __asm__("llvm.nvvm.wgmma.fence.sync.aligned");
__global__ void fences_matrices() { fence_matrices(); }
