//! How a type of the bundle format stands for one of anywarp's own, which are free to change.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;

use anywarp_core::Digest;
use serde::{Deserialize, Serialize};

/// Errors say what cannot be stored, or what is wrong with the bundle.
pub trait Stores<T>: Sized {
    fn store(value: &T, data: &mut Data) -> Result<Self, String>;

    fn load(&self, data: &Runs) -> Result<T, String>;
}

/// The data of a bundle that is being written. Equal runs of bytes are kept once.
#[derive(Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    known: HashMap<Digest, Bytes>,
}

/// The data of a bundle that is being read.
pub struct Runs<'a> {
    bytes: &'a [u8],
    copies: bool,
    total_bytes: Cell<u64>,
}

impl<'a> Runs<'a> {
    pub fn copying(bytes: &'a [u8]) -> Self {
        Self { bytes, copies: true, total_bytes: Cell::new(0) }
    }

    /// Every run loads as empty.
    pub fn counting(bytes: &'a [u8]) -> Self {
        Self { copies: false, ..Self::copying(bytes) }
    }

    /// Of all the runs that have been loaded.
    pub fn total_bytes(&self) -> u64 {
        self.total_bytes.get()
    }
}

/// A run of bytes in the data.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Bytes {
    offset: usize,
    size: usize,
}

impl Stores<Vec<u8>> for Bytes {
    fn store(value: &Vec<u8>, data: &mut Data) -> Result<Self, String> {
        Ok(*data.known.entry(Digest::of_bytes(value)).or_insert_with(|| {
            data.bytes.extend(value);
            Self { offset: data.bytes.len() - value.len(), size: value.len() }
        }))
    }

    fn load(&self, data: &Runs) -> Result<Vec<u8>, String> {
        let bytes = data.bytes.get(self.offset..).and_then(|rest| rest.get(..self.size));
        let bytes = bytes.ok_or("its index points outside its data")?;
        data.total_bytes.update(|total| total + bytes.len() as u64);
        Ok(if data.copies { bytes.to_vec() } else { Vec::new() })
    }
}

impl<T, S: Stores<T>> Stores<Vec<T>> for Vec<S> {
    fn store(values: &Vec<T>, data: &mut Data) -> Result<Self, String> {
        values.iter().map(|value| S::store(value, data)).collect()
    }

    fn load(&self, data: &Runs) -> Result<Vec<T>, String> {
        self.iter().map(|stored| stored.load(data)).collect()
    }
}

impl<T, S: Stores<T>> Stores<Option<T>> for Option<S> {
    fn store(value: &Option<T>, data: &mut Data) -> Result<Self, String> {
        value.as_ref().map(|value| S::store(value, data)).transpose()
    }

    fn load(&self, data: &Runs) -> Result<Option<T>, String> {
        self.as_ref().map(|stored| stored.load(data)).transpose()
    }
}

impl<T, S: Stores<T>> Stores<Arc<T>> for Box<S> {
    fn store(value: &Arc<T>, data: &mut Data) -> Result<Self, String> {
        S::store(value, data).map(Box::new)
    }

    fn load(&self, data: &Runs) -> Result<Arc<T>, String> {
        S::load(self, data).map(Arc::new)
    }
}

macro_rules! stored_as_they_are {
    ($($ty:ty),*) => {$(
        impl Stores<$ty> for $ty {
            fn store(value: &$ty, _: &mut Data) -> Result<Self, String> {
                Ok(value.to_owned())
            }

            fn load(&self, _: &Runs) -> Result<$ty, String> {
                Ok(self.to_owned())
            }
        }
    )*};
}

stored_as_they_are!(bool, u32, u64, i64, usize, [u32; 3], String);

/// Defines JSON objects, each of which stores the struct after its `=`, member for field. A field
/// that is added there does not compile until the format has a place for it, or it is listed
/// after a `-` as one that has its default in every bundle.
macro_rules! objects {
    ($($name:ident = $ours:path { $($field:ident: $ty:ty),* $(,)? } $(- [$($unstored:ident),*])?)*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $($field: $ty),*
        }

        impl Stores<$ours> for $name {
            fn store(value: &$ours, data: &mut Data) -> Result<Self, String> {
                Ok(Self { $($field: Stores::store(&value.$field, data)?),* })
            }

            fn load(&self, data: &Runs) -> Result<$ours, String> {
                use $ours as Ours;
                Ok(Ours { $($field: self.$field.load(data)?,)* $($($unstored: Default::default()),*)? })
            }
        }
    )*};
}

/// Defines JSON strings, each of which stores a variant of the enum after its `=`. An enum that
/// is `#[non_exhaustive]` is followed by `or _`.
macro_rules! words {
    ($($name:ident = $ours:path { $($variant:ident: $word:literal),* } $(or $other:tt)?;)*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $(#[serde(rename = $word)] $variant),*
        }

        impl Stores<$ours> for $name {
            fn store(value: &$ours, _: &mut Data) -> Result<Self, String> {
                use $ours as Ours;
                match value {
                    $(Ours::$variant => Ok(Self::$variant),)*
                    $($other => Err(format!("the format has no word for {value:?}")),)?
                }
            }

            fn load(&self, _: &Runs) -> Result<$ours, String> {
                use $ours as Ours;
                Ok(match self {
                    $(Self::$variant => Ours::$variant),*
                })
            }
        }
    )*};
}

pub(super) use {objects, words};
