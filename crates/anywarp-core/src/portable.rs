//! Fixed names of portable IR; see docs/portable-ir.md.

pub const DATA_LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n8:16:32:64";

/// The string attribute that marks a kernel.
pub const KERNEL_ATTRIBUTE: &str = "anywarp-kernel";

/// The string attribute of a kernel in which, as in the procedures that it calls, each `return` of the
/// source has the metadata [`RETURN_STATEMENT`]. Only the checker reads either.
pub const MARKED_RETURNS_ATTRIBUTE: &str = "anywarp-marked-returns";
pub const RETURN_STATEMENT: &str = "anywarp.return";

/// How the line tables name anywarp's embedded headers. Messages point at their callers instead.
pub const HEADER_DIRECTORY: &str = "/<anywarp>/";

/// Whether line tables name one of those headers, or a source of Rust's own library.
pub fn is_library_file(file: &str) -> bool {
    let in_rust = file.rsplit_once("/rustlib/src/rust/").map_or(file, |(_, rest)| rest);
    let is_rusts = ["library/core/", "library/alloc/", "library/std/", "/rustc/"];
    file.starts_with(HEADER_DIRECTORY) || is_rusts.iter().any(|start| in_rust.starts_with(start))
}

/// The string attribute of a declaration that stands for something unsupported. Its value is the
/// message with which to refuse a kernel that reaches a call to it.
pub const UNSUPPORTED_ATTRIBUTE: &str = "anywarp-unsupported";

/// The string attribute of a function that is better called for one thread at a time than inlined.
/// It promises to use no barrier or warp operation, and to wait only for threads that are inside
/// such a function themselves, as for a lock that is never held on return.
pub const PER_THREAD_ATTRIBUTE: &str = "anywarp-per-thread";

/// The string attribute of a declaration that the CPU's loader binds to a registered host symbol.
/// Only a function with [`PER_THREAD_ATTRIBUTE`] calls it.
pub const HOST_SYMBOL_ATTRIBUTE: &str = "anywarp-host-symbol";

/// The built-ins for the launch's global offset.
pub const GLOBAL_OFFSET: [&str; 3] =
    ["anywarp.global.offset.x", "anywarp.global.offset.y", "anywarp.global.offset.z"];

/// `i32 ()`, which OpenCL's sub-group functions call, and no unit does.
pub const SUB_GROUP_SIZE: &str = "anywarp.sub_group.size";

/// Metadata on a load or store which says that the source promises its type's own alignment. On a
/// pointer of `llvm.memcpy` it is a string attribute, whose value is the alignment. Only the checker
/// reads it.
pub const CAST_ALIGNMENT: &str = "anywarp.cast_alignment";
