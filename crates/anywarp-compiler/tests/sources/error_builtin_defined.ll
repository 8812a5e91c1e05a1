;! error: `anywarp.barrier` is reserved
define void @anywarp.barrier() {
  ret void
}
