;! error: `tile` is in shared memory
@tile = addrspace(3) global i32 undef
@pointer = global ptr addrspace(3) @tile
