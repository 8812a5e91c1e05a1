;! error: `anywarp.thread.id.w` is not a built-in
declare i32 @anywarp.thread.id.w()
