;! error: parameter 0 of `k` has the unsupported type `i24`
define void @k(i24 %x) "anywarp-kernel" {
  ret void
}
