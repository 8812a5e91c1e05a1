; In the style of NVVM's older producers: typed pointers, annotations and retired intrinsics.
;! run: exported grid=3 block=32
;! lacks: llvm.nvvm
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v32:32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda12.5.0-unknown"

@tile = internal addrspace(3) global [32 x i32] zeroinitializer
@note = private constant [13 x i8] c"addrspace(9)\00"
@exported = alias void (i32*), void (i32*)* @kernel

define private void @kernel(i32* %done) {
  %slot = alloca i32
  %private = addrspacecast i32* %slot to i32 addrspace(5)*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %t, i32 addrspace(5)* %private
  %kept = load i32, i32* %slot
  %own = getelementptr [32 x i32], [32 x i32] addrspace(3)* @tile, i32 0, i32 %t
  store i32 %kept, i32 addrspace(3)* %own
  call void @llvm.nvvm.barrier0()
  %last = load i32, i32* addrspacecast (i32 addrspace(3)* getelementptr ([32 x i32], [32 x i32] addrspace(3)* @tile, i32 0, i32 31) to i32*)
  %pair = call {i32, i1} @llvm.nvvm.shfl.sync.down.i32p(i32 -1, i32 %t, i32 30, i32 31)
  %in_range = extractvalue {i32, i1} %pair, 1
  %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %in_range)
  %blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %digit = load i8, i8* getelementptr ([13 x i8], [13 x i8]* @note, i32 0, i32 10)
  %a = icmp eq i32 %last, 31
  %b = icmp eq i32 %lanes, %blocks
  %c = icmp eq i8 %digit, 57
  %ab = and i1 %a, %b
  %abc = and i1 %ab, %c
  %result = zext i1 %abc to i32
  store i32 %result, i32* %done
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
declare void @llvm.nvvm.barrier0()
declare {i32, i1} @llvm.nvvm.shfl.sync.down.i32p(i32, i32, i32, i32)
declare i32 @llvm.nvvm.vote.ballot.sync(i32, i1)

!nvvm.annotations = !{!0}
!0 = !{void (i32*)* @kernel, !"kernel", i32 1}
