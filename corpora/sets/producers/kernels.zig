var tile: [64]i32 addrspace(.shared) = undefined;

extern fn @"llvm.nvvm.barrier0"() void;
extern fn @"llvm.amdgcn.s.barrier"() void;

fn barrier() void {
    const is_amd = @import("builtin").cpu.arch == .amdgcn;
    if (is_amd) @"llvm.amdgcn.s.barrier"() else @"llvm.nvvm.barrier0"();
}

export fn roots(
    n: i32,
    a: f32,
    x: [*]addrspace(.global) const f32,
    y: [*]addrspace(.global) f32,
) callconv(.kernel) void {
    const i = @workGroupId(0) * @workGroupSize(0) + @workItemId(0);
    if (i < n) y[i] += a * @sqrt(x[i]);
}

export fn reverse(
    data: [*]addrspace(.global) i32,
    total: *addrspace(.global) i32,
) callconv(.kernel) void {
    const t = @workItemId(0);
    const own = &data[64 * @workGroupId(0) + t];
    tile[t] = own.*;
    barrier();
    own.* = tile[63 - t];
    if (@workGroupId(0) == 0) _ = @atomicRmw(i32, total, .Add, 1, .monotonic);
}
