//! The environment variables that belong to the command. The `anywarp` crate reads the others.

use std::ffi::OsString;
use std::{env, fmt, io};

use anyhow::Result;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::report;

pub fn apply() -> Result<()> {
    // The logger would report a closed standard error by panicking.
    let logger = tracing_subscriber::fmt().with_writer(|| Notes).log_internal_errors(false);
    let Some(level) = variable("ANYWARP_LOG") else {
        logger.with_max_level(LevelFilter::WARN).event_format(PlainWarning).init();
        return Ok(());
    };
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
    logger.with_max_level(level).with_timer(uptime()).init();
    Ok(())
}

/// The logger writes each event in one piece, which ends in a newline.
struct Notes;

impl io::Write for Notes {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        report::note(String::from_utf8_lossy(event).trim_end_matches('\n'));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Shows an event as the command shows its own warnings.
struct PlainWarning;

impl<S, N> FormatEvent<S, N> for PlainWarning
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        out.write_str("warning: ")?;
        context.format_fields(out.by_ref(), event)?;
        writeln!(out)
    }
}

/// The `anywarp` crate refuses a value that means neither on nor off.
pub fn asks_for_checking() -> bool {
    variable("ANYWARP_CHECK").is_some_and(|value| ["1", "on", "true"].iter().any(|on| value == *on))
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
