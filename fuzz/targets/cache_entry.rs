//! What the cache reads: entries, with a right tag and without, their manifests, and leases.
//!
//! An input is a byte that picks a kind of entry, and the value's bytes.

#![no_main]
#![allow(dead_code, reason = "only the readers of the modules are used")]

#[path = "../../crates/anywarp-cache/src/entry.rs"]
mod entry;
#[path = "../../crates/anywarp-cache/src/manifest.rs"]
mod manifest;
#[path = "../../crates/anywarp-cache/src/lease/stamp.rs"]
mod stamp;

use std::fmt::Debug;
use std::path::{Component, Path};

use anywarp_cache::Alias;
use anywarp_core::{Digest, Image, Library, Manifest, Unit};
use anywarp_fuzz::accepted;
use entry::{Kind, Seal};
use libfuzzer_sys::fuzz_target;
use serde::de::DeserializeOwned;
use serde::ser::{Serialize, SerializeTuple, Serializer};

const KEY: Digest = Digest([7; 32]);

/// Is stored as exactly these bytes.
struct Raw<'a>(&'a [u8]);

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

fuzz_target!(|input: &[u8]| {
    let Some((&choice, value)) = input.split_first() else { return };
    let seal = Seal::new((choice >= 128).then_some(b"a key"));
    let kind = Kind::ALL[usize::from(choice % 128) % Kind::ALL.len()];
    assert!(seal.decode::<()>(kind, KEY, value).is_err(), "an entry needs its tag");
    match kind {
        Kind::Unit => read::<(Unit, Manifest)>(&seal, kind, value).map(|it| check(it.1)),
        Kind::Library => read::<(Library, Manifest)>(&seal, kind, value).map(|it| check(it.1)),
        Kind::Image => read::<Image>(&seal, kind, value).map(drop),
        Kind::Runtime => read::<Library>(&seal, kind, value).map(drop),
        Kind::Alias => read::<Alias>(&seal, kind, value).map(drop),
        Kind::Record => stamp::Stamp::read(value).map(|stamp| _ = stamp.is_abandoned()),
    };
});

/// What is read must come back the same when it is stored again.
fn read<T>(seal: &Seal, kind: Kind, value: &[u8]) -> Option<T>
where
    T: Serialize + DeserializeOwned + PartialEq + Debug,
{
    let value = accepted(seal.decode(kind, KEY, &seal.encode(kind, KEY, &Raw(value)).unwrap()))?;
    let stored = seal.encode(kind, KEY, &value).unwrap();
    assert_eq!(seal.decode::<T>(kind, KEY, &stored).unwrap(), value);
    Some(value)
}

/// Only paths that stay among our own kernels are looked at.
fn check(mut seen: Manifest) {
    let stays = |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_)));
    seen.dependencies.retain(|dependency| stays(dependency.path.as_ref()));
    manifest::holds(&seen, concat!(env!("CARGO_MANIFEST_DIR"), "/kernels").as_ref());
}
