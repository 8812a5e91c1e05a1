//! NVIDIA's container of cubins and PTX, as `fatbinary` writes it.
//!
//! | Header | Entry | Field |
//! |---|---|---|
//! | | 0 | the kind, in 2 bytes |
//! | 6 | 4 | the header's size, in 2 and 4 bytes |
//! | 8 | 8 | the size of what follows it, in 8 |
//! | | 16 | the payload's size while compressed, in 4 |
//! | | 40 | flags, in 8 |
//! | | 56 | the payload's size when expanded, in 8 |

use std::borrow::Cow;

use super::{Contents, Reading, cubin, number, part, ptx};

pub(super) const MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();

const PTX: u64 = 1;
const CUBIN: u64 = 2;
const LEAST_ENTRY_HEADER_BYTES: u64 = 64;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const MOST_EXPANDED_BYTES: u64 = 1 << 30;
/// Of all the compressed entries together.
const MOST_TOTAL_BYTES: u64 = 16 << 30;

pub(super) fn read(code: &[u8]) -> Reading<Contents> {
    let mut rest = part(code, number(code, 6, 2)?, number(code, 8, 8)?)?;
    let (mut entries, mut total) = (Vec::new(), 0_u64);
    while !rest.is_empty() {
        let header = part(rest, 0, number(rest, 4, 4)?.max(LEAST_ENTRY_HEADER_BYTES))?;
        let payload = part(rest, header.len() as u64, number(header, 8, 8)?)?;
        entries.push((number(header, 0, 2)?, header, payload));
        if number(header, 40, 8)? & (LZ4 | ZSTD) != 0 {
            total += number(header, 56, 8)?.min(MOST_EXPANDED_BYTES);
        }
        rest = &rest[header.len() + payload.len()..];
    }
    if total > MOST_TOTAL_BYTES {
        return Err(format!("its entries expand to over {} GiB", MOST_TOTAL_BYTES >> 30));
    }
    // PTX says more about types.
    entries.sort_by_key(|&(kind, ..)| kind);
    let mut contents = Contents::default();
    for (kind, header, payload) in entries {
        let entry = match kind {
            PTX => ptx::read(ptx::text(&expand(header, payload)?))?,
            CUBIN => cubin::read(&expand(header, payload)?)?,
            _ => continue,
        };
        // The driver lays out the arguments, so their offsets may differ.
        contents.merge(entry, |parameter| (0, parameter.ty.size()))?;
    }
    if contents.targets.is_empty() {
        Err("it holds neither PTX nor a cubin".into())
    } else {
        Ok(contents)
    }
}

fn expand<'a>(header: &[u8], payload: &'a [u8]) -> Reading<Cow<'a, [u8]>> {
    let (flags, size) = (number(header, 40, 8)?, number(header, 56, 8)?);
    if flags & (LZ4 | ZSTD) == 0 {
        return Ok(payload.into());
    }
    if size > MOST_EXPANDED_BYTES {
        return Err(format!("an entry expands to over {} GiB", MOST_EXPANDED_BYTES >> 30));
    }
    let (compressed, mut expanded) =
        (part(payload, 0, number(header, 16, 4)?)?, vec![0; size as usize]);
    let written = match flags & ZSTD {
        0 => {
            lz4_flex::block::decompress_into(compressed, &mut expanded).map_err(|it| it.to_string())
        }
        _ => ruzstd::decoding::FrameDecoder::new()
            .decode_all(compressed, &mut expanded)
            .map_err(|it| it.to_string()),
    };
    expanded.truncate(written.map_err(|error| format!("an entry cannot be expanded: {error}"))?);
    Ok(expanded.into())
}
