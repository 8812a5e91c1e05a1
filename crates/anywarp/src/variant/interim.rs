//! Until the compiler has background jobs and records, automatic variants are given up.
#![allow(dead_code)]

use std::sync::Arc;

use anywarp_core::{Digest, Image, ImageJob};

use crate::{Compiler, Error, ErrorKind, Result};

pub enum Reach {
    Local,
}

pub trait Interim {
    fn cached_image(&self, _: ImageJob, _: Reach) -> Result<Option<Arc<Image>>> {
        Ok(None)
    }
    fn image_in_background(&self, _: ImageJob, done: impl FnOnce(Result<Arc<Image>>)) {
        done(Err(Error::new(ErrorKind::Unsupported, "no background jobs")));
    }
    fn record_key(&self, _: &impl serde::Serialize) -> Result<Digest> {
        Err(Error::new(ErrorKind::Unsupported, "no records"))
    }
    fn record<T>(&self, _: Digest) -> Option<T> {
        None
    }
    fn set_record<T>(&self, _: Digest, _: &T) {}
}

impl Interim for Compiler {}
