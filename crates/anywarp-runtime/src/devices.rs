//! Finding devices by name.

use crate::gpu::Family;
use crate::{Device, Error, Settings, cpu, metal};

pub fn open(name: &str, settings: Settings) -> Result<Box<dyn Device>, Error> {
    let (family, index) = match name.split_once(':') {
        Some((family, index)) => (family, index.parse::<u32>().ok().map(Some)),
        None => (name, Some(None)),
    };
    match (family, index) {
        (cpu::NAME, Some(None)) => Ok(Box::new(cpu::Cpu::open(settings)?)),
        ("cuda" | "hip" | metal::NAME, Some(_)) if needs_cpu(&settings) => {
            let what = if settings.checks.is_some() { "check" } else { "limit the time of" };
            Err(Error::Unsupported(format!(
                "only the CPU can {what} a launch, and `{name}` cannot"
            )))
        }
        ("cuda", Some(at)) => Ok(Box::new(Family::Cuda.open(name, at.unwrap_or(0), settings)?)),
        ("hip", Some(at)) => Ok(Box::new(Family::Hip.open(name, at.unwrap_or(0), settings)?)),
        (metal::NAME, Some(None)) => Ok(Box::new(metal::Metal::open()?)),
        _ => Err(Error::UnknownDevice(name.into())),
    }
}

/// The first GPU that can be opened, or else the CPU. One vendor's driver is started only if the
/// one before has nothing.
pub fn best(settings: Settings) -> Result<Box<dyn Device>, Error> {
    if needs_cpu(&settings) {
        return open(cpu::NAME, settings);
    }
    let listed = [Family::Cuda, Family::Hip].into_iter().flat_map(Family::list);
    let names = listed.filter(|(_, status)| status.is_ok()).map(|(name, _)| name);
    let attempt = |name: String| {
        open(&name, settings.clone())
            .inspect_err(|error| tracing::debug!("passing over: {error}"))
            .ok()
    };
    names.chain(["metal".into()]).find_map(attempt).map_or_else(|| open(cpu::NAME, settings), Ok)
}

/// Each device's name, with its description or the reason why it cannot be opened.
pub fn list(settings: Settings) -> Vec<(String, Result<String, String>)> {
    let settings = Settings { checks: None, time_limit: None, ..settings };
    let status = |name: &str| {
        (
            name.into(),
            open(name, settings.clone()).map(|it| it.description()).map_err(Error::into_reason),
        )
    };
    [vec![status(cpu::NAME)], Family::Cuda.list(), Family::Hip.list(), vec![status("metal")]]
        .concat()
}

fn needs_cpu(settings: &Settings) -> bool {
    settings.checks.is_some() || settings.time_limit.is_some()
}
