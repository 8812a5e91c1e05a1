;! error: invalid LLVM IR: Only PHI nodes may reference their own value
define i32 @f() {
  %a = add i32 %a, 1
  ret i32 %a
}
