; Alias scopes that an inliner left on a barrier do not hide other threads' stores.
;
; run: --kernel k --grid 1 --block 4 -- zeros:int32:4
; expect: o = 1 0 3 2

@s = internal addrspace(3) global [64 x i32] undef
declare i32 @anywarp.thread.id.x()
declare void @anywarp.barrier()
define void @k(ptr %o) "anywarp-kernel" {
  %t = call i32 @anywarp.thread.id.x()
  %p = getelementptr i32, ptr addrspace(3) @s, i32 %t
  %u = xor i32 %t, 1
  %q = getelementptr i32, ptr addrspace(3) @s, i32 %u
  store i32 7, ptr addrspace(3) %p, !alias.scope !2
  call void @anywarp.barrier(), !noalias !2
  store i32 %t, ptr addrspace(3) %q, !alias.scope !2
  call void @anywarp.barrier(), !noalias !2
  %v = load i32, ptr addrspace(3) %p, !alias.scope !2
  %r = getelementptr i32, ptr %o, i32 %t
  store i32 %v, ptr %r
  ret void
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
