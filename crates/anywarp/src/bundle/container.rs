//! The envelope of a bundle, which is the same in every version of the format.
//!
//! | Bytes | Contents |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | the version of the format |
//! | 8 and 8 | the sizes of the index and of the data |
//! | | the index, then the data |
//! | 32 | the BLAKE3 hash of all that comes before |

use anywarp_core::Digest;

use crate::{Error, ErrorKind, Result};

/// As in PNG, a transfer that changes line ends or drops the eighth bit spoils it.
const MAGIC: &[u8; 8] = b"\x89AWB\r\n\x1a\n";
const HEADER_BYTES: u64 = 28;
const CHECKSUM_BYTES: u64 = 32;

pub const LIMIT_BYTES: u64 = 1 << 30;

pub struct Envelope<'a> {
    pub version: u32,
    pub index: &'a [u8],
    pub data: &'a [u8],
}

impl<'a> Envelope<'a> {
    pub fn seal(&self) -> Result<Vec<u8>> {
        let [index, data] = [self.index, self.data].map(|part| part.len() as u64);
        check_size(total_bytes(index, data))?;
        let sizes = [index, data].map(u64::to_le_bytes).concat();
        let version = self.version.to_le_bytes();
        let mut bytes = [MAGIC, &version[..], &sizes, self.index, self.data].concat();
        bytes.extend(Digest::of_bytes(&bytes).0);
        Ok(bytes)
    }

    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let length = bytes.len() as u64;
        check_size(length)?;
        if bytes.is_empty() || !bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) {
            return Err(
                match bytes.windows(4).take(8).any(|start| start == b"AWB\n" || start == b"AWB\r") {
                    true => damaged("its bytes were changed, as by a transfer in text mode"),
                    false => invalid("not an anywarp bundle".into()),
                },
            );
        }
        let Some((version, index_bytes, data_bytes)) = header(bytes) else {
            return Err(invalid(format!("the bundle is truncated: it has only {length} bytes")));
        };
        let promised = total_bytes(index_bytes, data_bytes);
        if promised > LIMIT_BYTES || length > promised {
            return Err(damaged(format!("it has {length} bytes, but its header says {promised}")));
        }
        if length < promised {
            let message = format!("the bundle is truncated: it has {length} of {promised} bytes");
            return Err(invalid(message));
        }
        let (covered, checksum) = bytes.split_at((length - CHECKSUM_BYTES) as usize);
        if Digest::of_bytes(covered).0 != checksum {
            return Err(damaged("its checksum does not match"));
        }
        let (index, data) = covered[HEADER_BYTES as usize..].split_at(index_bytes as usize);
        Ok(Self { version, index, data })
    }
}

fn header(bytes: &[u8]) -> Option<(u32, u64, u64)> {
    let (version, rest) = bytes.get(MAGIC.len()..)?.split_first_chunk()?;
    let (index, rest) = rest.split_first_chunk()?;
    let data = rest.first_chunk()?;
    Some((u32::from_le_bytes(*version), u64::from_le_bytes(*index), u64::from_le_bytes(*data)))
}

fn total_bytes(index: u64, data: u64) -> u64 {
    (HEADER_BYTES + CHECKSUM_BYTES).saturating_add(index).saturating_add(data)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes <= LIMIT_BYTES {
        return Ok(());
    }
    let message = format!("the bundle is larger than the limit of {} MiB", LIMIT_BYTES >> 20);
    Err(Error::new(ErrorKind::Limit, message))
}

pub fn damaged(problem: impl std::fmt::Display) -> Error {
    invalid(format!("the bundle is damaged: {problem}"))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidSource, message)
}
