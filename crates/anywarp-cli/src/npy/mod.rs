//! NumPy's .npy files, streamed to and from memory that the caller owns.
//!
//! In memory an array is little-endian and in C order, whatever its file is. Writing with the
//! header that was read restores the file's own shape, order and byte order.

mod dtype;
mod header;

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail, ensure};

pub use dtype::Dtype;
pub use header::Header;

/// About the most that is held outside the caller's memory.
const CHUNK_BYTES: usize = 1 << 20;

/// A file whose header has been read.
pub struct Reader {
    pub header: Header,
    file: File,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let header = Header::read(&mut file)?;
        // A pipe has no length, so there a shortfall shows only when the data is read.
        let metadata = file.metadata()?;
        if metadata.is_file() {
            let held = metadata.len().saturating_sub(header.bytes.len() as u64);
            let promised = header.data_bytes as u64;
            ensure!(
                held >= promised,
                "it is truncated: its header promises {promised} bytes of data, and it holds {held}"
            );
            ensure!(
                held == promised,
                "it is damaged or holds several arrays: its header promises {promised} bytes of \
                 data, and it holds {held}"
            );
        }
        Ok(Self { header, file })
    }

    /// Fills `array`, which has the header's `data_bytes`.
    pub fn read_into(mut self, array: &mut [u8]) -> Result<()> {
        match read_data(&self.header, &mut self.file, array) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                bail!("it is truncated: its header promises {} bytes of data", array.len())
            }
            result => Ok(result?),
        }
    }
}

fn read_data(header: &Header, file: &mut impl Read, array: &mut [u8]) -> io::Result<()> {
    if let Some(mut places) = FortranPlaces::of(header) {
        let mut chunk = Vec::new();
        for range in chunks(header) {
            chunk.resize(range.len(), 0);
            file.read_exact(&mut chunk)?;
            for element in chunk.chunks_exact(header.dtype.size) {
                array[places.advance()].copy_from_slice(element);
            }
        }
    } else {
        file.read_exact(array)?;
    }
    header.dtype.swap_bytes(array);
    Ok(())
}

/// Writes a whole file. `array` has the header's `data_bytes`.
pub fn write(header: &Header, array: &[u8], file: &mut impl Write) -> io::Result<()> {
    file.write_all(&header.bytes)?;
    let mut places = FortranPlaces::of(header);
    if places.is_none() && header.dtype.is_little_endian() {
        return file.write_all(array);
    }
    let mut chunk = Vec::new();
    for range in chunks(header) {
        chunk.clear();
        match &mut places {
            Some(places) => {
                for _ in range.step_by(header.dtype.size) {
                    chunk.extend_from_slice(&array[places.advance()]);
                }
            }
            None => chunk.extend_from_slice(&array[range]),
        }
        header.dtype.swap_bytes(&mut chunk);
        file.write_all(&chunk)?;
    }
    Ok(())
}

/// Splits the data into runs of whole elements.
fn chunks(header: &Header) -> impl Iterator<Item = Range<usize>> {
    let total = header.data_bytes;
    let step = CHUNK_BYTES.next_multiple_of(header.dtype.size.max(1));
    (0..total).step_by(step).map(move |start| start..total.min(start + step))
}

/// Where in a C-order array the successive elements of a Fortran-order file lie.
struct FortranPlaces {
    /// The file's fastest axis first.
    axes: Vec<Axis>,
    offset: usize,
    element_size: usize,
}

struct Axis {
    index: usize,
    length: usize,
    stride: usize,
}

impl FortranPlaces {
    /// `None` if the file is in C order.
    fn of(header: &Header) -> Option<Self> {
        if !header.fortran_order || header.data_bytes == 0 {
            return None;
        }
        let mut stride = header.data_bytes;
        let axes = header.shape.iter().filter(|&&length| length > 1).map(|&length| {
            stride /= length;
            Axis { index: 0, length, stride }
        });
        Some(Self { axes: axes.collect(), offset: 0, element_size: header.dtype.size })
    }

    fn advance(&mut self) -> Range<usize> {
        let place = self.offset..self.offset + self.element_size;
        for axis in &mut self.axes {
            axis.index += 1;
            self.offset += axis.stride;
            if axis.index < axis.length {
                break;
            }
            axis.index = 0;
            self.offset -= axis.length * axis.stride;
        }
        place
    }
}
