; Squares an array in place, in the portable IR of docs/portable-ir.md. A pointer in IR has no
; element type, so the argument names one.
;
; anywarp run squares.ll --kernel squares --grid 2 --block 4 -- 6 iota:int32:6
; prints: values = [0, 1, 4, 9, 16, 25]

declare i32 @anywarp.thread.id.x()
declare i32 @anywarp.block.id.x()
declare i32 @anywarp.block.dim.x()

define void @squares(i32 %n, ptr %values) "anywarp-kernel" {
entry:
  %thread = call i32 @anywarp.thread.id.x()
  %block = call i32 @anywarp.block.id.x()
  %threads = call i32 @anywarp.block.dim.x()
  %first = mul i32 %block, %threads
  %i = add i32 %first, %thread
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %square, label %done

square:
  %address = getelementptr i32, ptr %values, i32 %i
  %value = load i32, ptr %address
  %squared = mul i32 %value, %value
  store i32 %squared, ptr %address
  br label %done

done:
  ret void
}
