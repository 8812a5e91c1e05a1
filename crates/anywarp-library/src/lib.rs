//! anywarp's device library: OpenCL C built-ins and math, as portable IR.
