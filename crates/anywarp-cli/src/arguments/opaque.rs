//! A struct of which an image gives only the size, so that its members name their own types.

use anyhow::{Result, bail, ensure};

use super::Builder;
use super::syntax::Form;

impl Builder<'_> {
    /// Lays the members out as C does.
    pub(super) fn opaque_struct(&self, items: &[&[u8]], name: &str, size: u64) -> Result<Vec<u8>> {
        let (mut bytes, mut align) = (Vec::new(), 1);
        for item in items {
            let Form::Typed(scalar, literal) = Form::parse(item)? else {
                bail!("each member of `{name}` needs its type, like float32:2.5");
            };
            let width = scalar.size() as usize;
            bytes.resize(bytes.len().next_multiple_of(width), 0);
            bytes.extend(&self.scalar_bits(&literal, scalar)?.to_le_bytes()[..width]);
            align = scalar.size().max(align);
        }
        let given = (bytes.len() as u64).next_multiple_of(align);
        ensure!(given == size, "`{name}` has {size} bytes, and these members have {given}");
        bytes.resize(size as usize, 0);
        Ok(bytes)
    }
}
