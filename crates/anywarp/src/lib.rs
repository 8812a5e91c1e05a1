//! A portable JIT for GPU kernels.
