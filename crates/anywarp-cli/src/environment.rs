//! The environment variables that belong to the command. The `anywarp` crate reads the others.

use std::ffi::OsString;
use std::{env, io};

use anyhow::Result;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::time::uptime;

use crate::report;

pub fn apply() -> Result<()> {
    if variable("ANYWARP_CACHE_URL").is_some() {
        report::note("warning: ANYWARP_CACHE_URL is ignored: this release has no shared cache");
    }
    let Some(level) = variable("ANYWARP_LOG") else { return Ok(()) };
    let level = match level.to_string_lossy().to_ascii_lowercase().as_str() {
        "off" | "0" => return Ok(()),
        "error" => LevelFilter::ERROR,
        "warn" => LevelFilter::WARN,
        "info" | "on" | "1" => LevelFilter::INFO,
        "debug" => LevelFilter::DEBUG,
        "trace" => LevelFilter::TRACE,
        other => {
            return Err(report::usage(format_args!(
                "ANYWARP_LOG is `{other}`, but must be off, error, warn, info, debug or trace"
            )));
        }
    };
    let logger = tracing_subscriber::fmt().with_max_level(level).with_timer(uptime());
    // The logger would report a closed standard error by panicking.
    logger.with_writer(io::stderr).log_internal_errors(false).init();
    Ok(())
}

pub fn asks_for_checking() -> bool {
    variable("ANYWARP_CHECK").is_some_and(|value| value != "0" && value != "off")
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
