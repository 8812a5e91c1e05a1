//! anywarp's SIMT-to-SIMD vectoriser.
