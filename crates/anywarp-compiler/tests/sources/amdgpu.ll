target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

;! run: sizes grid=3,2 block=5,7
;! has: fence syncscope("block") release
;! has: fence syncscope("device") acquire
define amdgpu_kernel void @sizes(ptr addrspace(1) %done) "target-cpu"="gfx942" {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at_block = getelementptr i8, ptr addrspace(4) %packet, i64 4
  %at_threads = getelementptr i32, ptr addrspace(4) %packet, i64 4
  %block_xy = load i32, ptr addrspace(4) %at_block
  %threads_y = load i32, ptr addrspace(4) %at_threads
  %blocks_x = load i32, ptr addrspace(4) %hidden
  %block_y = call i64 @__ockl_get_local_size(i32 1)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("agent") acquire
  %t = call i32 @llvm.amdgcn.workitem.id.y()
  %g = call i32 @llvm.amdgcn.workgroup.id.x()
  %place = mul i32 %t, %g
  %a = icmp eq i32 %block_xy, u0x70005
  %b = icmp eq i32 %threads_y, 14
  %c = icmp eq i32 %blocks_x, 3
  %d = icmp eq i64 %block_y, 7
  %e = icmp eq i32 %place, 12
  %ab = and i1 %a, %b
  %cd = and i1 %c, %d
  %abcd = and i1 %ab, %cd
  %all = and i1 %abcd, %e
  %result = zext i1 %all to i32
  atomicrmw or ptr addrspace(1) %done, i32 %result syncscope("agent-one-as") monotonic
  ret void
}

;! refuse: wave llvm.amdgcn.ballot
define amdgpu_kernel void @wave(ptr addrspace(1) %out) {
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  store i64 %lanes, ptr addrspace(1) %out
  ret void
}

;! refuse: unknown_field llvm.amdgcn.dispatch.ptr
define amdgpu_kernel void @unknown_field(ptr addrspace(1) %out) {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %header = load i16, ptr addrspace(4) %packet
  store i16 %header, ptr addrspace(1) %out
  ret void
}

;! refuse: narrow a 32-bit pointer
define amdgpu_kernel void @narrow(i32 %address) {
  %pointer = inttoptr i32 %address to ptr addrspace(3)
  store i32 0, ptr addrspace(3) %pointer
  ret void
}

declare i64 @__ockl_get_local_size(i32)
