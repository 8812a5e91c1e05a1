//! What differs between the processors on which the CPU device opens.

pub(super) use host::*;

/// How an image's relocations are applied.
pub struct Relocations {
    /// The image's address plus the addend.
    pub relative: u32,
    /// The symbol's address plus the addend.
    pub symbolic: [u32; 3],
}

#[cfg(target_arch = "x86_64")]
mod host {
    use object::elf;

    pub const MACHINE: u16 = elf::EM_X86_64;
    pub const RELOCATIONS: super::Relocations = super::Relocations {
        relative: elf::R_X86_64_RELATIVE,
        symbolic: [elf::R_X86_64_64, elf::R_X86_64_GLOB_DAT, elf::R_X86_64_JUMP_SLOT],
    };

    pub const PAGE: usize = 4096;

    /// MXCSR at reset: round to nearest, subnormals kept, exceptions masked.
    pub const DEFAULT_FLOAT_MODES: u32 = 0x1f80;

    /// Libraries built with `-ffast-math` turn on flush-to-zero when they load, and threads inherit it.
    pub fn replace_float_modes(modes: u32) -> u32 {
        let mut previous = 0u32;
        // SAFETY: both operands point at live integers. `modes` is the default or an earlier value of
        // the register, and no Rust floating-point code runs between setting and restoring it.
        unsafe {
            std::arch::asm!(
                "stmxcsr [{previous}]",
                "ldmxcsr [{modes}]",
                previous = in(reg) &raw mut previous,
                modes = in(reg) &raw const modes,
                options(nostack),
            );
        }
        previous
    }

    /// x86 keeps its instruction cache coherent by itself.
    pub fn publish_code(_code: &[u8]) {}
}

#[cfg(target_arch = "aarch64")]
mod host {
    use object::elf;

    pub const MACHINE: u16 = elf::EM_AARCH64;
    pub const RELOCATIONS: super::Relocations = super::Relocations {
        relative: elf::R_AARCH64_RELATIVE,
        symbolic: [elf::R_AARCH64_ABS64, elf::R_AARCH64_GLOB_DAT, elf::R_AARCH64_JUMP_SLOT],
    };

    /// The largest that a system may use, and so a multiple of the real one.
    pub const PAGE: usize = 64 << 10;

    /// In FPCR: round to nearest, subnormals kept, NaNs propagated, no exception trapped.
    pub const DEFAULT_FLOAT_MODES: u32 = 0;

    pub fn replace_float_modes(modes: u32) -> u32 {
        let previous: u64;
        // SAFETY: `modes` is the default or an earlier value of the register, whose upper half is
        // reserved, and no Rust floating-point code runs between setting and restoring it.
        unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) previous, options(nostack)) };
        // Writing the register drains the pipeline.
        if previous != modes.into() {
            // SAFETY: as above.
            unsafe { std::arch::asm!("msr fpcr, {}", in(reg) u64::from(modes), options(nostack)) };
        }
        previous as u32
    }

    /// Makes instruction fetches see what was written.
    #[cfg(target_vendor = "apple")]
    pub fn publish_code(code: &[u8]) {
        unsafe extern "C" {
            fn sys_icache_invalidate(start: *const u8, len: usize);
        }
        // SAFETY: the range is mapped and readable.
        unsafe { sys_icache_invalidate(code.as_ptr(), code.len()) };
    }

    /// Makes instruction fetches see what was written.
    #[cfg(not(target_vendor = "apple"))]
    pub fn publish_code(code: &[u8]) {
        unsafe extern "C" {
            fn __clear_cache(start: *const u8, end: *const u8);
        }
        let range = code.as_ptr_range();
        // SAFETY: the range is mapped and readable.
        unsafe { __clear_cache(range.start, range.end) };
    }
}
