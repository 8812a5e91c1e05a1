;! error: `p` is in the section `.init_array`
@p = internal global ptr @c, section ".init_array.00101"
define void @c() { ret void }
