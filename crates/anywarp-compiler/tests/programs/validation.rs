//! Refusals before code generation, and the target test.

use anywarp_compiler::compile_image;
use anywarp_core::{CpuLevel, Emit, ImageJob, Target};

use crate::support::*;

#[test]
fn every_construct_is_reported_with_its_call_chain() {
    let source = r#"__device__ int missing();
__device__ void leaf() { asm("pmevent 1;"); }
__device__ int recurse(int n) {
  if (n > 1) return recurse(n - 1) * recurse(n - 2);
  for (int i = 0; i < 2; i++) leaf();
  return n;
}
__device__ int middle(int n) { return recurse(n); }
__global__ void k(int *p) {
  *p = middle(*p) + missing();
}
__global__ void other(int *p) { volatile char big[1 << 20]; big[*p] = __nvvm_read_ptx_sreg_smid(); }"#;
    let unit = unit(&job("k.cu", source));
    let expected = "\
k.cu:2:26: error: inline assembly is not supported on the CPU
  in `leaf`
  called from `recurse` at k.cu:5:31
  called from `middle` at k.cu:8:39
  called from `k` at k.cu:10:8
k.cu:10:21: error: `missing` is used but not defined
  in `k`";
    assert_eq!(refusal(&unit, "k"), expected);
    let both = compile_image(&image_job(&unit, &[0, 1], Emit::Binary)).unwrap_err().to_string();
    for part in [expected, "bytes of private memory", "llvm.nvvm.read.ptx.sreg.smid"] {
        assert_has(&both, part);
    }
}

#[test]
fn ir_without_line_tables_still_has_a_file_and_a_chain() {
    let source = r#"declare void @llvm.amdgcn.s.sleep(i32)
        define void @leaf() { call void @llvm.amdgcn.s.sleep(i32 1) ret void }
        define void @k() "anywarp-kernel" { call void @leaf() ret void }"#;
    let expected = "k.ll: error: the intrinsic `llvm.amdgcn.s.sleep` is not supported on the CPU\n  in `leaf`\n  called from `k` at k.ll";
    assert_eq!(refusal(&unit(&job("k.ll", source)), "k"), expected);
}

#[test]
fn the_target_test_works_in_every_language_and_hides_dead_code() {
    let body = r#"(GLOBAL long *out) {
          if (__anywarp_target_is(__ANYWARP_NVIDIA, 0)) __asm__ volatile("pmevent 1;");
          if (__anywarp_target_is(__ANYWARP_AMD, 0x942)) missing();
          out[0] = __anywarp_target_is(__ANYWARP_CPU, 0), out[1] = __anywarp_target_is(0, 0);
          for (int version = 2; version < 5; version++) out[version] = __anywarp_target_is(__ANYWARP_CPU, version);
        }"#;
    let cuda =
        format!("__device__ void missing(); __global__ void k{}", body.replace("GLOBAL", ""));
    let opencl = format!("void missing(void); kernel void k{}", body.replace("GLOBAL", "global"));
    for job in [job("k.cu", &cuda), job("k.hip", &cuda), job("k.cl", opencl)] {
        assert_eq!(Loaded::new(&job).run("k"), [1, 1, 1, 0, 0]);
    }

    let ir = r#"declare i1 @anywarp.target.is(i32, i32)
        declare void @llvm.amdgcn.s.sleep(i32)
        define void @k() "anywarp-kernel" {
          %is = call i1 @anywarp.target.is(i32 1, i32 4)
          br i1 %is, label %foreign, label %done
        foreign:
          call void @llvm.amdgcn.s.sleep(i32 1)
          br label %done
        done:
          ret void
        }"#;
    let job = image_job(&unit(&job("k.ll", ir)), &[0], Emit::Binary);
    let compiles =
        |level| compile_image(&ImageJob { target: Target::Cpu(level), ..job.clone() }).is_ok();
    assert_eq!(CpuLevel::X86.map(compiles), [true, true, false]);
}
