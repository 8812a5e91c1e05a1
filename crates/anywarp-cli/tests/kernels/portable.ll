; Portable IR with shared memory, a barrier and a shuffle. Its integers take either sign.
;
; run: --kernel swap --grid 1 --block 64 -- 4294967295 zeros:int32:64
; expect: out = 47..62 31..46 15..30 -1..14

@slots = internal addrspace(3) global [64 x i32] undef

declare i32 @anywarp.thread.id.x()
declare void @anywarp.barrier()
declare i32 @anywarp.warp.shuffle.xor(i32, i32, i32, i32)

define void @swap(i32 %bias, ptr %out) "anywarp-kernel" {
  %i = call i32 @anywarp.thread.id.x()
  %mine = getelementptr i32, ptr addrspace(3) @slots, i32 %i
  store i32 %i, ptr addrspace(3) %mine
  call void @anywarp.barrier()
  %other = xor i32 %i, 32
  %theirs = getelementptr i32, ptr addrspace(3) @slots, i32 %other
  %value = load i32, ptr addrspace(3) %theirs
  %swapped = call i32 @anywarp.warp.shuffle.xor(i32 -1, i32 %value, i32 16, i32 32)
  %biased = add i32 %swapped, %bias
  %address = getelementptr i32, ptr %out, i32 %i
  store i32 %biased, ptr %address
  ret void
}
