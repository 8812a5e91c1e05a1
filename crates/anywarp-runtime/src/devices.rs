//! Finding devices by name.

use crate::{Device, Error, Settings, cpu};

pub fn open(name: &str, settings: Settings) -> Result<Box<dyn Device>, Error> {
    let (family, index) = match name.split_once(':') {
        Some((family, index)) => (family, index.parse::<u32>().ok().map(Some)),
        None => (name, Some(None)),
    };
    let lacking = |vendor| Error::Unavailable {
        name: name.into(),
        reason: format!("this release of anywarp has no back end for {vendor} GPUs"),
    };
    match (family, index) {
        (cpu::NAME, Some(None)) => Ok(Box::new(cpu::Cpu::open(settings)?)),
        ("cuda", Some(_)) => Err(lacking("NVIDIA")),
        ("hip", Some(_)) => Err(lacking("AMD")),
        ("metal", Some(None)) => Err(lacking("Apple")),
        _ => Err(Error::UnknownDevice(name.into())),
    }
}

/// The first GPU that can be opened, or else the CPU.
pub fn best(settings: Settings) -> Result<Box<dyn Device>, Error> {
    open(cpu::NAME, settings)
}

/// Each device's name, with its description or the reason why it cannot be opened.
pub fn list(settings: Settings) -> Vec<(String, Result<String, String>)> {
    let status = |name: &str| {
        (name.into(), open(name, settings).map(|it| it.description()).map_err(Error::into_reason))
    };
    [cpu::NAME, "cuda", "hip", "metal"].map(status).into()
}
