//! OpenCL C's built-ins, as clang declares and calls them.

use anywarp_library::{link_math, link_opencl};
use anywarp_llvm::{Context, Module};

use crate::checks::run_checks;
use crate::host;
use crate::linking::assert_portable;

const EXTENSIONS: &str = "-cl-ext=-all,+cl_khr_fp16,+cl_khr_fp64,+__opencl_c_fp64,\
    +cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,\
    +cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,\
    +cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+__opencl_c_generic_address_space,\
    +__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst,\
    +__opencl_c_atomic_scope_device,+cl_khr_subgroups,+__opencl_c_subgroups,\
    +__opencl_c_work_group_collective_functions,+cl_khr_subgroup_extended_types,\
    +cl_khr_subgroup_non_uniform_vote,+cl_khr_subgroup_ballot,+cl_khr_subgroup_shuffle,\
    +cl_khr_subgroup_non_uniform_arithmetic,+cl_khr_subgroup_shuffle_relative,\
    +cl_khr_subgroup_clustered_reduce,+cl_khr_subgroup_rotate,+cl_khr_extended_bit_ops";

fn clang(source: &str, flags: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.cl"), source).unwrap();
    let common = ["--target=nvptx64", "-nogpulib", "-w", "-Xclang", EXTENSIONS, "in.cl", "-o", "-"];
    host::run_tool("clang", folder.path(), &[&common, flags].concat())
}

/// Declarations of every function in clang's opencl-c.h.
fn standard_declarations(standard: &str) -> String {
    let header = clang("#include <opencl-c.h>", &[standard, "-cl-no-stdinc", "-E", "-P"]);
    // clang emits no unused declaration, so give each a body and then take it away again.
    let define = |statement: &str| match statement.contains("overloadable") {
        true => statement.replace(");", ") {}"),
        false => statement.to_owned(),
    };
    // Some of those that name `uintptr_t` repeat one that names `ulong`.
    let is_repeat = |text: &str| text.contains("atomic_fetch_m") && text.contains("uintptr_t");
    let statements = header.split_inclusive(';').filter(|statement| !is_repeat(statement));
    let source: String = statements.map(define).collect();
    let text = clang(&source, &[standard, "-cl-no-stdinc", "-O0", "-S", "-emit-llvm"]);
    let heads = text.lines().filter_map(|line| line.strip_prefix("define ")?.rsplit_once(" #"));
    heads
        .filter(|(head, _)| !head.contains("%struct"))
        .map(|(head, _)| format!("declare {head}\n"))
        .collect()
}

#[test]
fn every_standard_overload_is_defined() {
    let absent = ["image", "sampler", "event", "ndrange", "queue"];
    for standard in ["-cl-std=CL1.2", "-cl-std=CL3.0"] {
        let context = Context::default();
        let text = standard_declarations(standard);
        let module = Module::parse(&context, text.as_bytes(), standard).unwrap();
        assert!(module.functions().len() > 10_000, "{}", module.functions().len());
        link_opencl(&module).unwrap();
        link_math(&module).unwrap();
        assert_portable(&module);
        let declared =
            module.functions().into_iter().filter(|f| f.is_declaration()).map(|f| f.name());
        let missing: Vec<_> = declared
            .filter(|name| name.starts_with("_Z") || name.starts_with("anywarp.math"))
            .filter(|name| name.contains("async") || !absent.iter().any(|part| name.contains(part)))
            .collect();
        assert_eq!(missing, [""; 0], "{standard}");
    }
}

#[test]
fn built_ins_give_the_specified_results() {
    let source = include_str!("built_ins.cl");
    run_checks(source, &clang(source, &["-cl-std=CL3.0", "-O0", "-S", "-emit-llvm"]));
}
