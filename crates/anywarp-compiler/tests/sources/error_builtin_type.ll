;! error: `anywarp.thread.id.x` has the type `i32 ()`, not `i64 ()`
declare i64 @anywarp.thread.id.x()
