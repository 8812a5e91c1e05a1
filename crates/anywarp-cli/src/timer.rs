//! The timed launches of `anywarp run --repeat` and `anywarp bench`.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use anywarp::{Argument, Device, Kernel, Launch};
use clap::ValueEnum;

use crate::callee::Callee;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Timer {
    /// On the wall clock, from launch to completion
    #[default]
    Wall,
    /// Between events on a stream, with all launches queued back to back
    Device,
}

impl Timer {
    /// Milliseconds for each launch.
    pub fn repeat(
        self,
        count: u32,
        device: &Device,
        callee: &Callee,
        list: &[Argument<'_>],
    ) -> Result<Vec<f64>> {
        let on_the_wall = |number| {
            let started = Instant::now();
            callee.call(list).with_context(|| format!("timed launch {number}"))?;
            Ok(started.elapsed())
        };
        let times = match (self, callee) {
            (Self::Device, Callee::Kernel(kernel, launch)) if count > 0 => {
                between_events(count, device, kernel, *launch, list).context("a timed launch")?
            }
            _ => (1..=count).map(on_the_wall).collect::<Result<_>>()?,
        };
        Ok(times.iter().map(|time| time.as_secs_f64() * 1e3).collect())
    }
}

/// The median and the least of some times, if there are any.
pub fn median_and_best(times: &[f64]) -> Option<(f64, f64)> {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (&best, count) = (sorted.first()?, sorted.len());
    Some((sorted[(count - 1) / 2].midpoint(sorted[count / 2]), best))
}

/// One more launch comes first, so that the device is busy while the others are queued.
fn between_events(
    count: u32,
    device: &Device,
    kernel: &Kernel,
    launch: Launch,
    list: &[Argument<'_>],
) -> anywarp::Result<Vec<Duration>> {
    let stream = device.stream()?;
    let queue = |_| {
        // SAFETY: as in `Callee::call`; nothing reads a buffer before the stream has finished.
        unsafe { stream.launch(kernel, launch, list) }?;
        stream.record()
    };
    let events = (0..=count).map(queue).collect::<anywarp::Result<Vec<_>>>()?;
    stream.synchronize()?;
    events.windows(2).map(|pair| pair[1].time_since(&pair[0])).collect()
}
