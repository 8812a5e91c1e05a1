//! Loading a CPU image: an ELF shared object, copied into anonymous memory.
//!
//! No file or dynamic loader is involved, and no thread can both write and execute a page. Every
//! offset is checked, and whatever the launch ABI rules out is refused and not ignored.

use std::collections::HashMap;
use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};

use super::architecture::{MACHINE, PAGE, RELOCATIONS, publish_code};
use super::mapping::Mapping;
use super::tools::{self, Registration};
use crate::Error;

/// The small code model, which images use, reaches no further.
const MOST_BYTES: u64 = 2 << 30;
/// The tag of packed relative relocations.
const DT_RELR: u32 = 36;
/// The relocation that does nothing, on every processor.
const R_NONE: u32 = 0;

type Header = FileHeader64<LE>;

/// Gives the address of a symbol that an image leaves undefined.
type Find<'a> = &'a dyn Fn(&str) -> Option<usize>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contents<'a> {
    /// With the name of the one that it is loaded for.
    Kernel(&'a str),
    /// These may have initialisers and finalisers.
    HostFunctions,
}

/// A loaded image, unmapped when it is dropped. Numbers are offsets from its start.
pub(super) struct Object {
    /// Ends before the code is unmapped.
    _registration: Option<Registration>,
    mapping: Mapping,
    functions: HashMap<String, usize>,
    initialisers: Vec<usize>,
    finalisers: Vec<usize>,
}

impl Object {
    pub fn function(&self, name: &str) -> Result<*const u8, Error> {
        let found = self.functions.get(name).map(|&offset| self.address(offset));
        found.ok_or_else(|| Error::BadImage(format!("it has no function `{name}`")))
    }

    /// In the order of `DT_INIT_ARRAY`. Loading has not called them.
    pub fn initialisers(&self) -> impl Iterator<Item = *const u8> {
        self.initialisers.iter().map(|&offset| self.address(offset))
    }

    /// In the order of `DT_FINI_ARRAY`. Dropping does not call them.
    pub fn finalisers(&self) -> impl DoubleEndedIterator<Item = *const u8> {
        self.finalisers.iter().map(|&offset| self.address(offset))
    }

    fn address(&self, offset: usize) -> *const u8 {
        self.mapping.start().wrapping_add(offset)
    }
}

struct Segment<'file> {
    /// Offsets from the start of the mapping.
    place: Range<usize>,
    /// No longer than `place`; the rest is zeros.
    contents: &'file [u8],
    access: libc::c_int,
}

impl Segment<'_> {
    fn pages(&self) -> Range<usize> {
        self.place.start / PAGE * PAGE..self.place.end.next_multiple_of(PAGE)
    }
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::bad_image(error)
    }
}

pub(super) fn load(file: &[u8], contents: Contents, find: Find) -> Result<Object, Error> {
    // The parser reads headers in place, so the file must be aligned as they are.
    let mut aligned = vec![0u64; file.len().div_ceil(8)];
    let copy = &mut object::pod::bytes_of_slice_mut(&mut aligned)[..file.len()];
    copy.copy_from_slice(file);
    let file = &*copy;

    let header = Header::parse(file)?;
    header.endian()?;
    if header.e_type(LE) != elf::ET_DYN || header.e_machine(LE) != MACHINE {
        return Err(Error::bad_image("it is not a shared object for this processor"));
    }
    let program_headers = header.program_headers(LE, file)?;
    let [initialisers, finalisers] = read_dynamic(file, program_headers, contents)?;
    let (segments, align) = segments(file, program_headers)?;
    let sections = header.sections(LE, file)?;
    let is_code = |offset: &usize| {
        segments.iter().any(|it| it.access & libc::PROT_EXEC != 0 && it.place.contains(offset))
    };

    let size = segments.last().map_or(0, |segment| segment.pages().end);
    let (mut mapping, writing) = Mapping::for_code(size, align)?;
    // SAFETY: the mapping is new, writable, and at least this long.
    let memory = unsafe { std::slice::from_raw_parts_mut(mapping.start(), size) };
    for segment in &segments {
        memory[segment.place.start..][..segment.contents.len()].copy_from_slice(segment.contents);
    }
    let base = memory.as_mut_ptr().expose_provenance();
    let Symbols { addresses, defined: mut functions } = symbols(file, &sections, base, find)?;
    functions.retain(|_, offset| is_code(offset));
    relocate(file, &sections, &addresses, memory)?;
    let functions_in = |array: Range<usize>| {
        let offset = |pointer: &[u8]| {
            Some(usize::from_le_bytes(pointer.try_into().ok()?).wrapping_sub(base)).filter(is_code)
        };
        let offsets = memory.get(array).and_then(|array| array.chunks(8).map(offset).collect());
        offsets.ok_or_else(|| Error::bad_image("an initialiser or finaliser lies outside its code"))
    };
    let (initialisers, finalisers) = (functions_in(initialisers)?, functions_in(finalisers)?);

    publish_code(memory);
    let accesses = segments.iter().map(|segment| (segment.pages(), segment.access));
    writing.finish(&mut mapping, accesses).map_err(|error| {
        Error::BadImage(format!("the system refuses to make it executable: {error}"))
    })?;
    let kernel = if let Contents::Kernel(name) = contents { name } else { "" };
    let _registration = tools::announce(file, base as u64, kernel)?;
    Ok(Object { _registration, mapping, functions, initialisers, finalisers })
}

/// Where the arrays of initialisers and of finalisers lie. Other services of a loader are refused.
fn read_dynamic(
    file: &[u8],
    headers: &[ProgramHeader64<LE>],
    contents: Contents,
) -> Result<[Range<usize>; 2], Error> {
    let mut values = HashMap::new();
    for header in headers {
        if header.p_type(LE) == elf::PT_TLS {
            return Err(Error::bad_image("it has thread-local storage"));
        }
        for entry in header.dynamic(LE, file)?.unwrap_or_default() {
            let Some(tag) = entry.tag32(LE) else { continue };
            values.insert(tag, entry.d_val(LE) as usize);
            let problem = match tag {
                elf::DT_INIT_ARRAY | elf::DT_FINI_ARRAY if contents == Contents::HostFunctions => {
                    continue;
                }
                elf::DT_NEEDED => "it needs a shared library",
                elf::DT_INIT | elf::DT_INIT_ARRAY | elf::DT_PREINIT_ARRAY => "it has initialisers",
                elf::DT_FINI | elf::DT_FINI_ARRAY => "it has finalisers",
                elf::DT_REL | DT_RELR => "it has relocations without addends",
                _ => continue,
            };
            return Err(Error::bad_image(problem));
        }
    }
    let array = |start, size| match (values.get(&start), values.get(&size)) {
        (Some(&start), Some(&size)) => start..start.saturating_add(size),
        _ => 0..0,
    };
    let initialisers = array(elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ);
    Ok([initialisers, array(elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ)])
}

/// The loadable segments, ascending and on separate pages, and the alignment that they need.
fn segments<'file>(
    file: &'file [u8],
    headers: &[ProgramHeader64<LE>],
) -> Result<(Vec<Segment<'file>>, usize), Error> {
    let mut segments = Vec::<Segment>::new();
    let mut align = PAGE;
    for header in headers.iter().filter(|it| it.p_type(LE) == elf::PT_LOAD && it.p_memsz(LE) > 0) {
        let contents = header.data(LE, file).map_err(|()| Error::bad_image("it is truncated"))?;
        let (start, size) = (header.p_vaddr(LE), header.p_memsz(LE));
        let wanted_align = header.p_align(LE).max(1);
        if start.saturating_add(size) > MOST_BYTES
            || contents.len() as u64 > size
            || !wanted_align.is_power_of_two()
            || wanted_align > MOST_BYTES
        {
            return Err(Error::bad_image("a segment has an impossible size or alignment"));
        }
        let has = |flag| header.p_flags(LE) & flag != 0;
        let access = match (has(elf::PF_W), has(elf::PF_X)) {
            (true, true) => return Err(Error::bad_image("a segment is writable and executable")),
            (true, false) => libc::PROT_READ | libc::PROT_WRITE,
            (false, true) => libc::PROT_READ | libc::PROT_EXEC,
            (false, false) => libc::PROT_READ,
        };
        let segment = Segment { place: start as usize..(start + size) as usize, contents, access };
        if segments.last().is_some_and(|last| last.pages().end > segment.pages().start) {
            return Err(Error::bad_image("its segments overlap or are out of order"));
        }
        align = align.max(wanted_align as usize);
        segments.push(segment);
    }
    Ok((segments, align))
}

struct Symbols {
    /// By index in the table of dynamic symbols.
    addresses: Vec<usize>,
    /// Offsets, by name.
    defined: HashMap<String, usize>,
}

fn symbols(
    file: &[u8],
    sections: &SectionTable<'_, Header>,
    base: usize,
    find: Find,
) -> Result<Symbols, Error> {
    let table = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
    // The first symbol is the null one.
    let mut symbols = Symbols { addresses: vec![0], defined: HashMap::new() };
    let mut missing = Vec::new();
    for symbol in table.iter().skip(1) {
        let name = String::from_utf8_lossy(table.symbol_name(LE, symbol)?).into_owned();
        if symbol.st_type() == elf::STT_GNU_IFUNC {
            return Err(Error::Unsupported(format!(
                "`{name}` is an ifunc, which is not supported"
            )));
        }
        let offset = symbol.st_value(LE) as usize;
        if symbol.is_undefined(LE) {
            let found = find(&name);
            missing.extend((found.is_none() && !symbol.is_weak()).then_some(name));
            symbols.addresses.push(found.unwrap_or(0));
        } else if symbol.is_absolute(LE) {
            symbols.addresses.push(offset);
        } else {
            symbols.defined.insert(name, offset);
            symbols.addresses.push(base.wrapping_add(offset));
        }
    }
    if missing.is_empty() { Ok(symbols) } else { Err(Error::Undefined(missing)) }
}

fn relocate(
    file: &[u8],
    sections: &SectionTable<'_, Header>,
    symbols: &[usize],
    memory: &mut [u8],
) -> Result<(), Error> {
    let base = memory.as_mut_ptr().expose_provenance() as u64;
    for section in sections.iter().filter(|it| it.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0) {
        let Some((relocations, _)) = section.rela(LE, file)? else { continue };
        for relocation in relocations {
            let symbol = || {
                let address = symbols.get(relocation.r_sym(LE, false) as usize);
                address.map(|&it| it as u64).ok_or_else(|| Error::bad_image("a symbol is missing"))
            };
            let value = match relocation.r_type(LE, false) {
                R_NONE => continue,
                kind if kind == RELOCATIONS.relative => base,
                kind if RELOCATIONS.symbolic.contains(&kind) => symbol()?,
                other => {
                    return Err(Error::BadImage(format!("it has a relocation of type {other}")));
                }
            };
            let rest = memory.get_mut(relocation.r_offset(LE) as usize..);
            let place = rest.and_then(<[u8]>::first_chunk_mut);
            *place.ok_or_else(|| Error::bad_image("a relocation lies outside it"))? =
                value.wrapping_add_signed(relocation.r_addend(LE)).to_le_bytes();
        }
    }
    Ok(())
}
