//! `anywarp devices`

use anyhow::Result;
use anywarp::{Device, Options};

use crate::report;

pub fn execute() -> Result<()> {
    let devices = Device::list(&Options::new())?;
    report::print(|out| {
        devices.iter().try_for_each(|device| {
            let status = if device.available { "available" } else { "unavailable" };
            writeln!(out, "{:7}{status:13}{}", device.name, device.description)
        })
    })
}
