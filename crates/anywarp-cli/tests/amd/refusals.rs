//! What the back end refuses, and where it says that is.

use crate::sandbox;

#[track_caller]
fn refuses(target: &str, body: &str, text: &str) {
    let sandbox = sandbox("k.hip", &format!("__global__ void k(long *out) {{\n{body}\n}}"));
    let line = format!("compile k.hip --target {target} --emit asm -o k.s");
    sandbox.refuses(&line, 1, &["k.hip:2:", text]);
}

#[test]
fn another_vendors_code() {
    refuses("gfx942", r#"asm volatile("pmevent 1;");"#, "inline assembly is not for gfx942");
    refuses("gfx942", r#"asm("mov.u64 %0, %%globaltimer;" : "=l"(*out));"#, "assembly");
    refuses("gfx942", "*out = __nvvm_read_ptx_sreg_smid();", "is not supported on gfx942");
}

#[test]
fn another_processors_code() {
    refuses("gfx1100", r#"asm volatile("s_set_gpr_idx_off");"#, "is not for gfx1100");
    refuses("gfx942", "*out = __builtin_amdgcn_ballot_w32(*out);", "a wave has 64 lanes");
    refuses("gfx942", "*out = __builtin_amdgcn_permlane16(0, *out, 1, 2, 0, 0);", "gfx10-insts");
    refuses("gfx1100", "*out = __builtin_amdgcn_s_memtime();", "s-memtime-inst");
}

#[test]
fn amds_code_on_other_targets() {
    for target in ["cpu", "sm_90"] {
        refuses(target, "__builtin_amdgcn_s_sleep(1);", "`llvm.amdgcn.s.sleep` is not supported");
        refuses(target, r#"asm("v_mov_b32 %0, 1" : "=v"(*(int *)out));"#, "assembly");
    }
}

#[test]
fn a_variable_where_an_instruction_holds_a_constant() {
    refuses("gfx942", "__builtin_amdgcn_s_sleep(*out);", "must be a constant");
}

#[test]
fn more_memory_than_the_processor_has() {
    refuses("gfx942", "volatile long a[20000]; a[*out] = 1;", "the limit is 131056");
    let source = "__global__ void k(int i) { __shared__ volatile char a[65537]; a[i] = 1; }";
    let sandbox = sandbox("k.cu", source);
    let line = "compile k.cu --emit binary -o k.hsaco --target";
    sandbox.refuses(&format!("{line} gfx942"), 1, &["k.cu:1:", "65537 bytes", "gfx942 is 65536"]);
    sandbox.run(&format!("{line} gfx950")).success();
}

#[test]
fn a_meeting_across_branches_in_a_recursive_function() {
    let source = "__device__ int f(int n) {
        if (n == 0) return 0;
        int v = threadIdx.x % 2 ? __shfl_sync(~0u, n, 0) : -__shfl_sync(~0u, n + 1, 1);
        return v + f(n - 1) * f(n / 2);
    }
    __global__ void k(int *out) { *out = f(*out); }";
    let line = "compile k.cu --target gfx1100 --emit binary -o k.hsaco";
    sandbox("k.cu", source).refuses(line, 1, &["k.cu:3:", "in another branch", "recursive"]);
}

#[test]
fn a_feature_that_the_processor_lacks() {
    let sandbox = sandbox("k.cu", "__global__ void k() {}");
    let outcome = sandbox.run("compile k.cu --target gfx1100:xnack+ --emit binary -o k.hsaco");
    assert!(!outcome.status.success() && outcome.stderr.contains("gfx1100:xnack+"), "{outcome:?}");
}
