;! error: the kernel `k` must return void
define i32 @k() "anywarp-kernel" {
  ret i32 0
}
