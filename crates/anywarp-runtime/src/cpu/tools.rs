//! Tells debuggers and profilers about loaded code, which no file or dynamic loader describes.

use std::io::Write;
use std::mem::offset_of;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Mutex, PoisonError};

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, Sym};

use super::architecture::RELOCATIONS;
use crate::Error;

/// From the chapter "JIT Compilation Interface" of gdb's manual.
#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    bytes: u64,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[unsafe(no_mangle)]
#[allow(non_upper_case_globals)]
static mut __jit_debug_descriptor: Descriptor = Descriptor {
    version: 1,
    action: 0,
    relevant: std::ptr::null_mut(),
    first: std::ptr::null_mut(),
};
static DESCRIPTOR_LOCK: Mutex<()> = Mutex::new(());

/// A debugger keeps a breakpoint here.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    std::hint::black_box(&raw const __jit_debug_descriptor);
}

/// Shows an image to a debugger until it is dropped.
pub(super) struct Registration {
    entry: *mut Entry,
    _file: Vec<u8>,
}

// SAFETY: the entry is touched only under the lock.
unsafe impl Send for Registration {}
// SAFETY: as for `Send`.
unsafe impl Sync for Registration {}

/// Does nothing for an image without debug information, unless `perf` is to know all code.
pub(super) fn announce(file: &[u8], base: u64, name: &str) -> Result<Option<Registration>, Error> {
    let header = FileHeader64::<LE>::parse(file)?;
    let has_debug_info =
        header.sections(LE, file)?.section_by_name(LE, b".rela.debug_info").is_some();
    let is_profiled =
        std::env::var_os("ANYWARP_PERF_MAP").is_some_and(|it| !it.is_empty() && it != "0");
    if has_debug_info || is_profiled {
        let written = append_to_perf_map(&perf_lines(file, base, name)?);
        written.unwrap_or_else(|error| tracing::warn!("cannot write perf's map: {error}"));
    }
    has_debug_info.then(|| moved(file, base).map(Registration::new)).transpose()
}

/// A line of start, size and name for each function.
fn perf_lines(file: &[u8], base: u64, kernel: &str) -> Result<String, Error> {
    let table =
        FileHeader64::<LE>::parse(file)?.sections(LE, file)?.symbols(LE, file, elf::SHT_SYMTAB)?;
    let functions = table.iter().filter(|it| it.st_type() == elf::STT_FUNC && it.st_size(LE) > 0);
    let line = |symbol: &Sym64<LE>| {
        let own = String::from_utf8_lossy(table.symbol_name(LE, symbol)?);
        let name = if kernel.is_empty() { &own } else { kernel }.replace(char::is_control, " ");
        Ok(format!("{:x} {:x} {name}\n", base + symbol.st_value(LE), symbol.st_size(LE)))
    };
    functions.map(line).collect()
}

/// perf looks for this very path, whatever `TMPDIR` says.
fn append_to_perf_map(lines: &str) -> std::io::Result<()> {
    let mut options = std::fs::File::options();
    options.append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
    let path = format!("/tmp/perf-{}.map", std::process::id());
    tracing::info!("naming code in {path}");
    options.open(path)?.write_all(lines.as_bytes())
}

/// The file as if it had been linked at `base`, which is how a debugger takes it.
fn moved(file: &[u8], base: u64) -> Result<Vec<u8>, Error> {
    let header = FileHeader64::<LE>::parse(file)?;
    let sections = header.sections(LE, file)?;
    let symbols = sections.symbols(LE, file, elf::SHT_SYMTAB)?;
    let is_loaded =
        |section: &SectionHeader64<LE>| section.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0;
    let is_address = |symbol: &Sym64<LE>| {
        sections.section(object::SectionIndex(symbol.st_shndx(LE).into())).is_ok_and(is_loaded)
    };
    fn position<T>(file: &[u8], record: &T) -> usize {
        std::ptr::from_ref(record).addr() - file.as_ptr().addr()
    }
    // Where the file holds an address.
    let mut places = Vec::new();
    for segment in header.program_headers(LE, file)? {
        places.push(position(file, segment) + offset_of!(ProgramHeader64<LE>, p_vaddr));
    }
    for symbol in symbols.iter().filter(|it| is_address(it)) {
        places.push(position(file, symbol) + offset_of!(Sym64<LE>, st_value));
    }
    for section in sections.iter() {
        if is_loaded(section) {
            places.push(position(file, section) + offset_of!(SectionHeader64<LE>, sh_addr));
        } else if let Some((relocations, _)) = section.rela(LE, file)? {
            let target = sections.section(section.info_link(LE))?;
            let is_of_address = |it: &&elf::Rela64<LE>| {
                it.r_type(LE, false) == RELOCATIONS.symbolic[0]
                    && it
                        .symbol(LE, false)
                        .and_then(|it| symbols.symbol(it).ok())
                        .is_some_and(is_address)
            };
            let of_addresses =
                relocations.iter().filter(|it| !is_loaded(target) && is_of_address(it));
            places.extend(
                of_addresses.map(|it| target.sh_offset(LE).wrapping_add(it.r_offset(LE)) as usize),
            );
        }
    }
    let mut moved = file.to_vec();
    for place in places {
        let field = moved.get_mut(place..).and_then(<[u8]>::first_chunk_mut);
        let field = field.ok_or_else(|| Error::bad_image("a relocation lies outside it"))?;
        *field = u64::from_le_bytes(*field).wrapping_add(base).to_le_bytes();
    }
    Ok(moved)
}

impl Registration {
    fn new(file: Vec<u8>) -> Self {
        let _alone = DESCRIPTOR_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock guards the descriptor and its list, whose entries are all live.
        unsafe {
            let (next, previous) = (__jit_debug_descriptor.first, std::ptr::null_mut());
            let entry = Entry { next, previous, file: file.as_ptr(), bytes: file.len() as u64 };
            let entry = Box::into_raw(Box::new(entry));
            next.as_mut().into_iter().for_each(|next| next.previous = entry);
            __jit_debug_descriptor.first = entry;
            notify(REGISTER, entry);
            Self { entry, _file: file }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _alone = DESCRIPTOR_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: as in `new`, and the entry came from a box.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => __jit_debug_descriptor.first = next,
            }
            notify(UNREGISTER, self.entry);
            drop(Box::from_raw(self.entry));
        }
    }
}

/// # Safety
///
/// The caller holds the lock.
unsafe fn notify(action: u32, entry: *mut Entry) {
    // SAFETY: the caller's promise.
    unsafe { (__jit_debug_descriptor.action, __jit_debug_descriptor.relevant) = (action, entry) };
    __jit_debug_register_code();
}
