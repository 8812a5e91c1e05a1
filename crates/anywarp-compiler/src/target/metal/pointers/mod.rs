//! Gives every access one of AIR's address spaces, which has no generic one.
//!
//! Memory outside the device's is a few *objects*: each private array, each shared variable,
//! dynamic shared memory, the arguments and the constants. [`Targets`] finds which of them, or device
//! memory, each pointer may reach, and the pointer then takes one of three forms:
//!
//! | It may reach | It becomes |
//! |---|---|
//! | only device memory | a device pointer |
//! | only one object | an offset into it |
//! | more | its *address*, which each access tests |
//!
//! An address is what a pointer is in memory and as an integer. In device memory it is Metal's, which
//! is below 2^48. Elsewhere the high 16 bits are the object's number, and the rest the offset. PTX
//! keeps only 32 bits of a shared address, so those have one tag there and the number in bits 16 to 31.
//! So no pointer of another space is ever compared, stored or made from an integer.

mod objects;
mod rewrite;
mod targets;

pub(super) use self::objects::shared_bytes;
pub(super) use self::rewrite::run as resolve;
pub(super) use self::targets::Targets;
