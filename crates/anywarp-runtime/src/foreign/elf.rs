//! What reading a cubin and a code object have in common.

use object::LittleEndian;
use object::read::elf::{ElfFile64, ProgramHeader, SectionHeader};

use super::{Reading, number};

pub(super) type File<'a> = ElfFile64<'a, LittleEndian>;

/// `None` unless this is an ELF file.
pub(super) fn machine(code: &[u8]) -> Option<u64> {
    number(code, 18, 2).ok().filter(|_| code.starts_with(&object::elf::ELFMAG))
}

/// Calls `read` with a file whose sections and segments all lie inside it. `has_no_bytes` names the
/// vendor's own types of section that take no room.
pub(super) fn with_file<T>(
    code: &[u8],
    has_no_bytes: impl Fn(u32) -> bool,
    read: impl FnOnce(&File<'_>) -> Reading<T>,
) -> Reading<T> {
    // The parser needs an alignment that an entry of a container need not have.
    let mut room = vec![0; code.len() + 8];
    let start = room.as_ptr().addr().wrapping_neg() % 8;
    let aligned = &mut room[start..][..code.len()];
    aligned.copy_from_slice(code);
    let file = File::parse(&*aligned).map_err(malformed)?;
    for section in
        file.elf_section_table().iter().filter(|it| !has_no_bytes(it.sh_type(LittleEndian)))
    {
        section.data(LittleEndian, file.data()).map_err(malformed)?;
    }
    for segment in file.elf_program_headers() {
        segment.data(LittleEndian, file.data()).map_err(|()| "a segment lies outside it")?;
    }
    read(&file)
}

pub(super) fn malformed(error: object::Error) -> String {
    format!("it is a malformed ELF file: {error}")
}
