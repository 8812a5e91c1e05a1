//! Reading the list of functions in a metallib.

/// One function of a metallib.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// Its bitcode.
    pub module: &'a [u8],
}

pub(crate) const MAGIC: &[u8] = b"MTLB";
const LIST_OFFSET_AT: u64 = 24;
const MODULES_OFFSET_AT: u64 = 72;
const KERNEL: u8 = 2;

/// The error says what is wrong with the file.
pub fn functions(metallib: &[u8]) -> Result<Vec<Entry<'_>>, String> {
    if !metallib.starts_with(MAGIC) {
        return Err("it is not a Metal library".into());
    }
    read(metallib).ok_or_else(|| "its list of functions is cut short or malformed".into())
}

fn read(file: &[u8]) -> Option<Vec<Entry<'_>>> {
    let list = number(file, LIST_OFFSET_AT, 8)?;
    let modules_size = number(file, MODULES_OFFSET_AT + 8, 8)?;
    let modules = part(file, number(file, MODULES_OFFSET_AT, 8)?, modules_size)?;
    let (count, mut at) = (number(file, list, 4)?, list + 4);
    // Modules do not overlap, which bounds the work of reading them all.
    let (mut entries, mut unclaimed) = (Vec::new(), modules_size);
    for _ in 0..count {
        // A group's size includes itself.
        let size = number(file, at, 4)?;
        let tags = part(file, at + 4, size.checked_sub(4)?)?;
        at += size;
        let name = std::str::from_utf8(tag(tags, b"NAME")?.strip_suffix(&[0])?).ok()?;
        let (offset, size) =
            (number(tag(tags, b"OFFT")?, 16, 8)?, number(tag(tags, b"MDSZ")?, 0, 8)?);
        unclaimed = unclaimed.checked_sub(size)?;
        let is_kernel = tag(tags, b"TYPE")? == [KERNEL];
        entries.push(Entry { name, is_kernel, module: part(modules, offset, size)? });
    }
    Some(entries)
}

/// A tag is four letters, a 16-bit length and a value.
fn tag<'a>(mut tags: &'a [u8], name: &[u8; 4]) -> Option<&'a [u8]> {
    while !tags.starts_with(b"ENDT") {
        let value = part(tags, 6, number(tags, 4, 2)?)?;
        if tags.starts_with(name) {
            return Some(value);
        }
        tags = &tags[6 + value.len()..];
    }
    None
}

fn part(bytes: &[u8], at: u64, size: u64) -> Option<&[u8]> {
    bytes.get(at as usize..)?.get(..size as usize)
}

fn number(bytes: &[u8], at: u64, size: u64) -> Option<u64> {
    Some(part(bytes, at, size)?.iter().rfold(0, |high, &low| high << 8 | u64::from(low)))
}
