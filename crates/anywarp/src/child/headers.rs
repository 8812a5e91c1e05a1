//! What a program or shared library says about its build, and about the libraries that it needs.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;

use object::elf::{self, FileHeader64};
use object::macho::MachHeader64;
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::read::macho::{LoadCommandVariant, MachHeader};
use object::{Endianness, ReadCache, ReadRef};

#[derive(Default)]
pub(super) struct Headers {
    pub is_mach_o: bool,
    /// Empty if the linker wrote none.
    pub build_id: Vec<u8>,
    pub needed: Vec<OsString>,
    /// Directories with colons between them, which hold for the libraries' own needs too.
    pub rpath: OsString,
    pub runpath: OsString,
}

impl Headers {
    /// `None` for a file that is neither ELF nor Mach-O, such as a script.
    pub fn read(file: File) -> Option<Self> {
        let data = ReadCache::new(file);
        read_elf(&data).or_else(|| read_mach_o(&data))
    }
}

/// Reads only the few ranges that it needs; a library's string table alone is megabytes long.
fn read_elf(data: &ReadCache<File>) -> Option<Headers> {
    let header = FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    let mut headers = Headers::default();
    for mut notes in segments.iter().filter_map(|segment| segment.notes(endian, data).ok()?) {
        while let Ok(Some(note)) = notes.next() {
            if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
                headers.build_id = note.desc().to_vec();
            }
        }
    }
    let Some(dynamic) = segments.iter().find_map(|segment| segment.dynamic(endian, data).ok()?)
    else {
        return Some(headers);
    };
    let values = |tag: u32| {
        let entries = dynamic.iter().filter(move |entry| entry.tag32(endian) == Some(tag));
        entries.map(|entry| entry.d_val(endian))
    };
    let strings_address = values(elf::DT_STRTAB).next()?;
    let mut loads = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
    let strings = loads.find_map(|segment| {
        let within = strings_address.checked_sub(segment.p_vaddr(endian))?;
        (within < segment.p_filesz(endian)).then(|| segment.p_offset(endian).checked_add(within))?
    })?;
    let end = strings.checked_add(values(elf::DT_STRSZ).next()?)?;
    let string = |offset: u64| {
        let bytes = data.read_bytes_at_until(strings.checked_add(offset)?..end, 0).ok()?;
        Some(OsStr::from_bytes(bytes).to_owned())
    };
    headers.needed = values(elf::DT_NEEDED).filter_map(string).collect();
    headers.rpath = values(elf::DT_RPATH).find_map(string).unwrap_or_default();
    headers.runpath = values(elf::DT_RUNPATH).find_map(string).unwrap_or_default();
    Some(headers)
}

fn read_mach_o(data: &ReadCache<File>) -> Option<Headers> {
    let header = MachHeader64::<Endianness>::parse(data, 0).ok()?;
    let endian = header.endian().ok()?;
    let mut commands = header.load_commands(endian, data, 0).ok()?;
    let (mut headers, mut rpath) = (Headers { is_mach_o: true, ..Headers::default() }, Vec::new());
    while let Some(command) = commands.next().ok()? {
        let string = |at| command.string(endian, at).ok().map(OsStr::from_bytes);
        match command.variant().ok()? {
            LoadCommandVariant::Uuid(it) => headers.build_id = it.uuid.to_vec(),
            LoadCommandVariant::Dylib(it) => headers.needed.push(string(it.dylib.name)?.into()),
            LoadCommandVariant::Rpath(it) => rpath.push(string(it.path)?),
            _ => {}
        }
    }
    Some(Headers { rpath: rpath.join(OsStr::new(":")), ..headers })
}
