//! What a program's linker derived from its contents.

use std::fs::File;

use object::elf::{self, FileHeader64};
use object::macho::MachHeader64;
use object::read::elf::{FileHeader, ProgramHeader};
use object::read::macho::MachHeader;
use object::{Endianness, ReadCache};

/// Empty if the linker wrote none. `None` for a file that is neither ELF nor Mach-O, such as a script.
pub(super) fn read(file: File) -> Option<Vec<u8>> {
    let data = ReadCache::new(file);
    read_elf(&data).or_else(|| read_mach_o(&data))
}

/// Reads only the program headers and notes, and not the megabytes of symbols.
fn read_elf(data: &ReadCache<File>) -> Option<Vec<u8>> {
    let header = FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    for mut notes in segments.iter().filter_map(|segment| segment.notes(endian, data).ok()?) {
        while let Ok(Some(note)) = notes.next() {
            if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
                return Some(note.desc().to_vec());
            }
        }
    }
    Some(Vec::new())
}

fn read_mach_o(data: &ReadCache<File>) -> Option<Vec<u8>> {
    let header = MachHeader64::<Endianness>::parse(data, 0).ok()?;
    let uuid = header.uuid(header.endian().ok()?, data, 0).ok()?;
    Some(uuid.map(Vec::from).unwrap_or_default())
}
