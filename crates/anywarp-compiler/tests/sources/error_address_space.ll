;! error: address space 7 is not supported
declare void @f(ptr addrspace(7))
