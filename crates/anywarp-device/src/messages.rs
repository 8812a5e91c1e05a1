//! `println!` and panics.
//!
//! A message of numbers and strings is left to the host to format: the compiler replaces its call of
//! [`print`] or of `core`'s panic by one of the `__anywarp_*` functions here. Any other message
//! arrives whole, and `core::fmt` runs on the device. That is recursive, so Metal cannot.

use core::fmt::{self, Arguments, Write};
use core::panic::{Location, PanicInfo};

/// The format of a message that is one string.
const TEXT: Item = Item::of(b"{str: =}");
const BUFFER_BYTES: usize = 1023;

/// Prints from a kernel, as `std::print!` does. The text appears when the launch ends.
#[macro_export]
macro_rules! print {
    ($($message:tt)*) => { $crate::private::print(::core::format_args!($($message)*), false) };
}

/// Prints a line from a kernel, as `std::println!` does. It appears when the launch ends.
#[macro_export]
macro_rules! println {
    () => { $crate::println!("") };
    ($($message:tt)*) => { $crate::private::print(::core::format_args!($($message)*), true) };
}

#[repr(C)]
struct Item(*const u8, usize);

impl Item {
    const fn of(bytes: &[u8]) -> Self {
        Self(bytes.as_ptr(), bytes.len())
    }
}

unsafe extern "C" {
    #[link_name = "anywarp.print"]
    fn record_print(items: *const Item, count: u32);
    #[link_name = "anywarp.panic"]
    fn record_panic(items: *const Item, count: u32, line: u32, column: u32);
    #[link_name = "anywarp.trap"]
    safe fn trap() -> !;
    #[link_name = "anywarp.target.is"]
    safe fn target_is(family: u32, version: u32) -> bool;
    #[link_name = "anywarp.rust.refuse.formatting"]
    safe fn refuse_formatting();
}

const METAL: u32 = 4;

/// What the macros call.
#[unsafe(export_name = "__anywarp_print")]
pub fn print(message: Arguments<'_>, ends_line: bool) {
    if target_is(METAL, 0) { refuse_formatting() } else { print_here(message, ends_line) }
}

/// The first of the `count` items is free for the file's name, and the second is the format.
#[unsafe(export_name = "__anywarp_record_panic")]
unsafe fn record_at(items: *mut Item, count: u32, location: &Location<'_>) {
    // SAFETY: the caller promises the items.
    unsafe {
        items.write(Item::of(location.file().as_bytes()));
        record_panic(items, count, location.line(), location.column());
    }
}

/// The same, for a message with some values left out, which serves only where no better can.
#[unsafe(export_name = "__anywarp_panic_on_metal")]
unsafe fn panic_on_metal(items: *mut Item, count: u32, location: &Location<'_>) {
    if target_is(METAL, 0) {
        // SAFETY: the caller's promise is passed on.
        unsafe { record_at(items, count, location) };
        trap()
    }
}

#[panic_handler]
fn panic(panic: &PanicInfo<'_>) -> ! {
    if let Some(location) = panic.location() {
        match target_is(METAL, 0) {
            true => record_text(panic.message().as_str().unwrap_or("..").as_bytes(), location),
            false => format_panic_here(panic, location),
        }
    }
    trap()
}

fn record_text(text: &[u8], location: &Location<'_>) {
    // SAFETY: there are three items, and the format takes one string.
    unsafe { record_at([Item::of(&[]), TEXT, Item::of(text)].as_mut_ptr(), 3, location) }
}

#[unsafe(export_name = "__anywarp_per_thread_panic")]
fn format_panic_here(panic: &PanicInfo<'_>, location: &Location<'_>) {
    let mut buffer = Buffer::new(false);
    // A message that is too long, or whose formatting fails, is reported as far as it got.
    _ = write!(buffer, "{}", panic.message());
    record_text(buffer.text(), location);
}

#[unsafe(export_name = "__anywarp_per_thread_print")]
fn print_here(message: Arguments<'_>, ends_line: bool) {
    let mut buffer = Buffer::new(true);
    if fmt::write(&mut buffer, message).is_ok() && ends_line {
        _ = buffer.write_str("\n");
    }
    buffer.print();
}

/// No method may panic, since panics use it.
struct Buffer {
    bytes: [u8; BUFFER_BYTES],
    length: usize,
    prints_when_full: bool,
}

impl Buffer {
    fn new(prints_when_full: bool) -> Self {
        Self { bytes: [0; BUFFER_BYTES], length: 0, prints_when_full }
    }

    fn text(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    fn print(&mut self) {
        // SAFETY: there are two items, and the format takes one string.
        unsafe { record_print([TEXT, Item::of(self.text())].as_ptr(), 2) };
        self.length = 0;
    }
}

impl Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for &byte in text.as_bytes() {
            // The host reads each part as text, so none may end inside a character.
            let starts_character = byte & 0xC0 != 0x80;
            if self.prints_when_full && starts_character && self.length + 4 > BUFFER_BYTES {
                self.print();
            }
            *self.bytes.get_mut(self.length).ok_or(fmt::Error)? = byte;
            self.length += 1;
        }
        Ok(())
    }
}
