; A sum that may be contracted is rounded alike whether or not its operands are known early.
;
; run: --kernel agree --grid 1 --block 3 -- 3 zeros:int32:1
; expect: same = 1

declare i32 @anywarp.block.dim.x()

define void @agree(float %three, ptr %same) "anywarp-kernel" {
  %threads = call i32 @anywarp.block.dim.x()
  %known = uitofp i32 %threads to float
  %known.product = fmul contract float %known, 0x3FD5555560000000
  %early = fadd contract float %known.product, -1.0
  %product = fmul contract float %three, 0x3FD5555560000000
  %late = fadd contract float %product, -1.0
  %equal = fcmp oeq float %early, %late
  %result = zext i1 %equal to i32
  store i32 %result, ptr %same
  ret void
}
