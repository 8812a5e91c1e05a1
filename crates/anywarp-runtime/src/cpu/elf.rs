//! Loading a CPU image: a self-contained ELF shared object, copied into anonymous memory.
//!
//! No file or dynamic loader is involved, and no page is ever both writable and executable. Every
//! offset is checked, and whatever the launch ABI rules out is refused and not ignored.

use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};

use super::mapping::{Mapping, PAGE};
use crate::Error;

/// x86-64's small code model, which images use, reaches no further.
const MOST_BYTES: u64 = 2 << 30;
/// The tag of packed relative relocations.
const DT_RELR: u32 = 36;

type Header = FileHeader64<LE>;

/// A loaded image, unmapped when it is dropped.
pub(super) struct Object {
    mapping: Mapping,
    entry: usize,
}

impl Object {
    /// The address of the symbol that [`load`] was asked for.
    pub fn entry(&self) -> *const u8 {
        self.mapping.start().wrapping_add(self.entry)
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

pub(super) fn load(file: &[u8], entry: &str) -> Result<Object, Error> {
    // The parser reads headers in place, so the file must be aligned as they are.
    let mut aligned = vec![0u64; file.len().div_ceil(8)];
    let copy = &mut object::pod::bytes_of_slice_mut(&mut aligned)[..file.len()];
    copy.copy_from_slice(file);
    let file = &*copy;

    let header = Header::parse(file)?;
    header.endian()?;
    if header.e_type(LE) != elf::ET_DYN || header.e_machine(LE) != elf::EM_X86_64 {
        return Err(Error::bad_image("it is not a shared object for x86-64"));
    }
    let program_headers = header.program_headers(LE, file)?;
    refuse_loader_services(file, program_headers)?;
    let (segments, align) = segments(file, program_headers)?;
    let sections = header.sections(LE, file)?;
    let entry = find_entry(file, &sections, &segments, entry)?;

    let size = segments.last().map_or(0, |segment| segment.pages().end);
    let mut mapping = Mapping::new(size, align)?;
    // SAFETY: the mapping is new, writable, and at least this long.
    let memory = unsafe { std::slice::from_raw_parts_mut(mapping.start(), size) };
    for segment in &segments {
        memory[segment.place.start..][..segment.contents.len()].copy_from_slice(segment.contents);
    }
    relocate(file, &sections, memory)?;

    let accesses = segments.iter().map(|segment| (segment.pages(), segment.access));
    for (pages, access) in [(0..size, libc::PROT_NONE)].into_iter().chain(accesses) {
        mapping.protect(pages, access).map_err(|error| {
            Error::BadImage(format!("the system refuses to make it executable: {error}"))
        })?;
    }
    Ok(Object { mapping, entry })
}

fn refuse_loader_services(file: &[u8], headers: &[ProgramHeader64<LE>]) -> Result<(), Error> {
    for header in headers {
        if header.p_type(LE) == elf::PT_TLS {
            return Err(Error::bad_image("it has thread-local storage"));
        }
        for entry in header.dynamic(LE, file)?.unwrap_or_default() {
            let problem = match entry.tag32(LE) {
                Some(elf::DT_NEEDED) => "it needs a shared library",
                Some(elf::DT_INIT | elf::DT_INIT_ARRAY | elf::DT_PREINIT_ARRAY) => {
                    "it has initialisers"
                }
                Some(elf::DT_FINI | elf::DT_FINI_ARRAY) => "it has finalisers",
                Some(elf::DT_REL | DT_RELR) => "it has relocations without addends",
                _ => continue,
            };
            return Err(Error::bad_image(problem));
        }
    }
    Ok(())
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

fn find_entry(
    file: &[u8],
    sections: &SectionTable<'_, Header>,
    segments: &[Segment],
    entry: &str,
) -> Result<usize, Error> {
    let symbols = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
    let mut found = None;
    // The first symbol is the null one.
    for symbol in symbols.iter().skip(1) {
        let name = symbols.symbol_name(LE, symbol)?;
        if symbol.is_undefined(LE) {
            let name = String::from_utf8_lossy(name);
            return Err(Error::BadImage(format!("it needs the undefined symbol `{name}`")));
        }
        if name == entry.as_bytes() {
            found = Some(symbol.st_value(LE) as usize);
        }
    }
    let is_code = |offset: &usize| {
        segments.iter().any(|it| it.access & libc::PROT_EXEC != 0 && it.place.contains(offset))
    };
    found.filter(is_code).ok_or_else(|| Error::BadImage(format!("it has no function `{entry}`")))
}

fn relocate(
    file: &[u8],
    sections: &SectionTable<'_, Header>,
    memory: &mut [u8],
) -> Result<(), Error> {
    let base = memory.as_mut_ptr().expose_provenance() as u64;
    for section in sections.iter().filter(|it| it.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0) {
        let Some((relocations, _)) = section.rela(LE, file)? else { continue };
        for relocation in relocations {
            match relocation.r_type(LE, false) {
                elf::R_X86_64_NONE => continue,
                elf::R_X86_64_RELATIVE => {}
                other => {
                    return Err(Error::BadImage(format!("it has a relocation of type {other}")));
                }
            }
            let rest = memory.get_mut(relocation.r_offset(LE) as usize..);
            let place = rest.and_then(<[u8]>::first_chunk_mut);
            *place.ok_or_else(|| Error::bad_image("a relocation lies outside it"))? =
                base.wrapping_add_signed(relocation.r_addend(LE)).to_le_bytes();
        }
    }
    Ok(())
}
