//! Fixed names of portable IR; see docs/portable-ir.md.

pub const DATA_LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n8:16:32:64";

/// The string attribute that marks a kernel.
pub const KERNEL_ATTRIBUTE: &str = "anywarp-kernel";

/// How the line tables name anywarp's embedded headers. Messages point at their callers instead.
pub const HEADER_DIRECTORY: &str = "/<anywarp>/";

/// The string attribute of a declaration that stands for something unsupported. Its value is the
/// message with which to refuse a kernel that reaches a call to it.
pub const UNSUPPORTED_ATTRIBUTE: &str = "anywarp-unsupported";
