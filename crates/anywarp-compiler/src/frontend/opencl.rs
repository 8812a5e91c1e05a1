//! The OpenCL C that clang is asked to accept.

/// The first is the default.
pub(super) const STANDARDS: &[&str] = &["CL3.0", "CL1.0", "CL1.1", "CL1.2", "CL2.0"];

pub(super) const ARGUMENTS: &[&str] = &[
    "-x cl -fdeclare-opencl-builtins -cl-fp32-correctly-rounded-divide-sqrt",
    // In C99, a plain `inline` function would have no body of its own.
    "-fgnu89-inline",
    // The compilers that most OpenCL C was written for only warn of these.
    "-Wno-error=incompatible-pointer-types -Wno-error=int-conversion",
];

const SUPPORTED: &str = "cl_khr_fp16 cl_khr_fp64 __opencl_c_fp64 cl_khr_byte_addressable_store \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
    __opencl_c_generic_address_space __opencl_c_program_scope_global_variables \
    __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst \
    __opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices cl_ext_float_atomics \
    cl_khr_extended_bit_ops cl_khr_integer_dot_product \
    __opencl_c_integer_dot_product_input_4x8bit __opencl_c_integer_dot_product_input_4x8bit_packed \
    __opencl_c_work_group_collective_functions __opencl_c_subgroups cl_khr_subgroups \
    cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce cl_khr_subgroup_extended_types \
    cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_rotate \
    cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_intel_required_subgroup_size \
    cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long";

/// clang accepts these, so that only the kernels which use them are refused. The prelude hides
/// their macros.
const REFUSED: &str = "__opencl_c_images __opencl_c_read_write_images __opencl_c_3d_image_writes \
    cl_khr_3d_image_writes cl_khr_depth_images cl_khr_gl_msaa_sharing cl_khr_mipmap_image \
    cl_khr_mipmap_image_writes __opencl_c_pipes __opencl_c_device_enqueue";

/// The argument that turns on extensions and optional features.
pub(super) fn features() -> String {
    let float_atomics = ["fp16", "fp32", "fp64"].into_iter().flat_map(|ty| {
        let kinds = ["add", "min_max", "load_store"].into_iter();
        let kinds = kinds.filter(move |&kind| kind != "load_store" || ty == "fp16");
        kinds.flat_map(move |kind| {
            ["global", "local"].map(|space| format!("__opencl_c_ext_{ty}_{space}_atomic_{kind}"))
        })
    });
    let named = [SUPPORTED, REFUSED].into_iter().flat_map(str::split_whitespace).map(String::from);
    format!("-cl-ext=-all,+{}", named.chain(float_atomics).collect::<Vec<_>>().join(",+"))
}
