//! The names and bytes of entries, which are the same in every tier.
//!
//! An entry is [`MAGIC`], a tag over the rest, the protocol version, its key and kind, and the value.
//! The tag is a BLAKE3 hash, which is keyed if there is a signing key.

use std::io;

use anywarp_core::{Digest, protocol};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAGIC: &[u8; 8] = b"anywarp\0";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Unit,
    Image,
    Library,
    Runtime,
    Alias,
    Record,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Unit, Self::Image, Self::Library, Self::Runtime, Self::Alias, Self::Record];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Unit => "unit",
            Self::Image => "image",
            Self::Library => "library",
            Self::Runtime => "runtime",
            Self::Alias => "alias",
            Self::Record => "record",
        }
    }

    /// Whether it takes a compiler to make one.
    pub fn is_compiled(self) -> bool {
        !matches!(self, Self::Alias | Self::Record)
    }
}

/// Names, writes and checks entries, with or without a signing key.
pub(crate) struct Seal {
    secret: Option<[u8; 32]>,
}

impl Seal {
    pub fn new(signing_key: Option<&[u8]>) -> Self {
        Self { secret: signing_key.map(|key| blake3::derive_key("anywarp cache entries", key)) }
    }

    /// Each signing key has names of its own, so that its entries never replace another's.
    pub fn name(&self, key: Digest, extension: &str) -> String {
        let stem = self.secret.map_or(key, |secret| {
            Digest(blake3::derive_key("anywarp cache names", &[secret, key.0].concat()))
        });
        format!("{stem}.{extension}")
    }

    pub fn encode(&self, kind: Kind, key: Digest, value: &impl Serialize) -> io::Result<Vec<u8>> {
        let body = postcard::to_extend(value, preamble(kind, key)).map_err(io::Error::other)?;
        Ok([&MAGIC[..], self.tag(&body).as_bytes(), &body].concat())
    }

    /// Nothing is parsed before the tag has been checked.
    pub fn decode<T: DeserializeOwned>(
        &self,
        kind: Kind,
        key: Digest,
        bytes: &[u8],
    ) -> io::Result<T> {
        let problem = match self.secret {
            Some(_) => "it is damaged, or was not signed with this key",
            None => "it is damaged",
        };
        let parts = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk::<32>);
        // A `Hash` is compared in constant time.
        let (_, body) = parts
            .filter(|(tag, body)| self.tag(body) == **tag)
            .ok_or_else(|| io::Error::other(problem))?;
        let value = body
            .strip_prefix(&preamble(kind, key)[..])
            .ok_or_else(|| io::Error::other("it is for another version, key or kind"))?;
        postcard::from_bytes(value).map_err(io::Error::other)
    }

    fn tag(&self, body: &[u8]) -> blake3::Hash {
        self.secret.map_or_else(|| blake3::hash(body), |secret| blake3::keyed_hash(&secret, body))
    }
}

fn preamble(kind: Kind, key: Digest) -> Vec<u8> {
    [&protocol::VERSION.to_le_bytes()[..], &key.0, &[kind as u8]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_bound_to_its_signing_key_its_key_and_its_kind() {
        let seals = [None, Some(&b"one"[..]), Some(b"two")].map(Seal::new);
        let mut uses = Vec::new();
        for seal in &seals {
            for kind in Kind::ALL {
                uses.extend([1, 2].map(|byte| (seal, kind, Digest([byte; 32]))));
            }
        }
        for (written, (seal, kind, key)) in uses.iter().enumerate() {
            let bytes = seal.encode(*kind, *key, &7u8).unwrap();
            for (read, (seal, kind, key)) in uses.iter().enumerate() {
                let value = seal.decode::<u8>(*kind, *key, &bytes).ok();
                assert_eq!(value, (read == written).then_some(7));
            }
        }
    }
}
