; AMDGPU IR keeps its wave operations, whatever code object version it was written for.
;
; skip: cpu: it has no waves
; run: --kernel reverse --grid 1 --block 8 -- zeros:int32:8
; expect: out = 70 60 50 40 30 20 10 0

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @reverse(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %source = sub i32 7, %lane
  %address = shl i32 %source, 2
  %own = mul i32 %lane, 10
  %value = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %own)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %value, ptr addrspace(1) %place
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
