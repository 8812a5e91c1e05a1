;! error: the type `{ i32, i64 }` has another layout
target datalayout = "e-i64:32"
@pair = global { i32, i64 } zeroinitializer
