; NVIDIA's own intrinsics and assembly pass through, and another vendor's are refused.
;
; compile: --target sm_90 --kernel native
; has: %clock64
; has: match.any.sync.b32
; has: ex2.approx.ftz.f32
; has: retry: @p bra retry;
; has: .reqnctapercluster 2
; has: add.rz.f32
; lacks: __nvvm_reflect
; has: 900;
;
; compile: --target sm_90 --kernel amd_intrinsic
; error: the intrinsic `llvm.amdgcn.s.sleep` is not supported on NVIDIA GPUs
;
; compile: --target sm_90 --kernel amd_constraint
; error: PTX has no constraint `=v`
;
; compile: --target sm_90 --kernel wide_atomic
; error: wider than 64 bits
;
; compile: --target sm_90 --kernel wrong_type
; error: `__nv_sin` has the type `double (double)`, not `float (float)`

target triple = "nvptx64-nvidia-cuda"

@arch = private constant [12 x i8] c"__CUDA_ARCH\00"
declare i32 @__nvvm_reflect(ptr)
declare float @__nv_fadd_rz(float, float)
declare float @__nv_sin(float)

define ptx_kernel void @native(ptr %out, i32 %n, float %x) "nvvm.cluster_dim"="2" {
  %clock = call i64 @llvm.nvvm.read.ptx.sreg.clock64()
  store volatile i64 %clock, ptr %out
  %peers = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 %n)
  store volatile i32 %peers, ptr %out
  %power = call float @llvm.nvvm.ex2.approx.ftz.f32(float %x)
  %sum = call float @__nv_fadd_rz(float %power, float %x)
  store volatile float %sum, ptr %out
  call void asm sideeffect "{ .reg .pred p; /* wait */ setp.eq.s32 p, $0, 0; // spin\0Aretry: @p bra retry; }", "r"(i32 %n)
  %arch = call i32 @__nvvm_reflect(ptr @arch)
  store volatile i32 %arch, ptr %out
  ret void
}

define ptx_kernel void @amd_intrinsic() {
  call void @llvm.amdgcn.s.sleep(i32 1)
  ret void
}

define ptx_kernel void @amd_constraint(ptr %out) {
  %zero = call i32 asm "v_mov_b32 $0, 0", "=v"()
  store i32 %zero, ptr %out
  ret void
}

define ptx_kernel void @wide_atomic(ptr %out) {
  atomicrmw add ptr %out, i128 1 monotonic
  ret void
}

define ptx_kernel void @wrong_type(ptr %out, float %x) {
  %sine = call float @__nv_sin(float %x)
  store float %sine, ptr %out
  ret void
}
