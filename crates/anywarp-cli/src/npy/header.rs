//! The header of a .npy file, in versions 1 to 3 of the format.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use py_literal::Value;

use super::dtype::{Dtype, bytes_of, read_shape};

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_BYTES: usize = 64 << 10;
/// Brackets within brackets: enough for records three deep. Parsing time is exponential in this.
const MAX_NESTING: usize = 8;

#[derive(Clone, Debug)]
pub struct Header {
    pub dtype: Dtype,
    pub(super) shape: Vec<usize>,
    pub(super) fortran_order: bool,
    /// The size of the array that follows.
    pub data_bytes: usize,
    /// The header as it lies in the file.
    pub(super) bytes: Vec<u8>,
}

impl Header {
    /// Describes `count` numbers in one dimension.
    pub fn vector(dtype_name: &str, count: usize) -> Result<Self> {
        let (dtype, descr) = Dtype::named(dtype_name)?;
        let data_bytes = bytes_of(dtype.size, &[count])
            .with_context(|| format!("{count} elements of {} are too many", dtype.name))?;
        let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({count},), }}");
        // 118 bytes hold any such text, and end the header at a multiple of 64 as NumPy does.
        let bytes = [MAGIC, &[1, 0, 118, 0], format!("{text:117}\n").as_bytes()].concat();
        Ok(Self { dtype, shape: vec![count], fortran_order: false, data_bytes, bytes })
    }

    /// Leaves `file` at the first byte of the data.
    pub fn read(file: &mut impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        file.take(8).read_to_end(&mut bytes)?;
        ensure!(!bytes.is_empty(), "it is empty");
        ensure!(!bytes.starts_with(b"PK"), "it is a .npz archive; save one array with numpy.save");
        let length_bytes = match bytes.strip_prefix(MAGIC) {
            Some([1, 0]) => 2,
            Some([2 | 3, 0]) => 4,
            Some([major, minor]) => bail!("it has the unknown .npy version {major}.{minor}"),
            _ => bail!("it is not a .npy file: it does not start with NumPy's magic bytes"),
        };
        let length = read_more(file, &mut bytes, length_bytes)?;
        let length = length.iter().rfold(0, |high, &byte| high << 8 | usize::from(byte));
        ensure!(length <= MAX_BYTES, "its header has {length} bytes; the limit is {MAX_BYTES}");
        let text = String::from_utf8_lossy(read_more(file, &mut bytes, length)?);

        let dictionary: Option<Value> = plain_literal(&text)?.parse().ok();
        let entries = dictionary.as_ref().and_then(Value::as_dict);
        let entries = entries.context("its header is damaged: it is not a Python dictionary")?;
        let entry = |name: &str| {
            let found = entries.iter().find(|(key, _)| key.as_string().is_some_and(|k| k == name));
            found.map(|(_, value)| value).with_context(|| format!("its header has no `{name}`"))
        };
        let dtype = Dtype::from_descr(entry("descr")?)?;
        let shape = read_shape(entry("shape")?)?;
        let fortran_order = entry("fortran_order")?
            .as_boolean()
            .context("its header's `fortran_order` is neither True nor False")?;
        let data_bytes = bytes_of(dtype.size, &shape)
            .with_context(|| format!("its header's shape, {shape:?}, is too large for memory"))?;
        Ok(Self { dtype, shape, fortran_order, data_bytes, bytes })
    }
}

/// Appends `count` bytes of `file` to `bytes`, and returns them.
fn read_more<'a>(file: &mut impl Read, bytes: &'a mut Vec<u8>, count: usize) -> Result<&'a [u8]> {
    let start = bytes.len();
    let read = file.take(count as u64).read_to_end(bytes)?;
    ensure!(read == count, "it is truncated: it ends inside its header");
    Ok(&bytes[start..])
}

/// Checks the nesting, and drops the `L` that Python 2 wrote after a long integer.
fn plain_literal(text: &str) -> Result<String> {
    let mut plain = String::new();
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    for character in text.trim().chars() {
        match (quote, character) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) if open == character => quote = None,
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (None, 'L') if plain.ends_with(|last: char| last.is_ascii_digit()) => continue,
            _ => {}
        }
        ensure!(depth <= MAX_NESTING, "its header nests deeper than the limit of {MAX_NESTING}");
        plain.push(character);
    }
    Ok(plain)
}
