//! `anywarp cache`

use anyhow::Result;
use anywarp::{Cache, Options};
use clap::Subcommand;

use crate::report;

#[derive(Subcommand)]
pub enum Action {
    /// Show where the cache is, what it holds, and how often it was hit
    Stats,
    /// Delete the cache's entries, and no other file
    Clear,
}

impl Action {
    pub fn execute(self) -> Result<()> {
        let cache = Cache::open(&Options::new())?;
        let (stats, suffix) = match self {
            Self::Stats => (cache.stats()?, ""),
            Self::Clear => (cache.clear()?, " deleted"),
        };
        report::print(|out| {
            writeln!(out, "directory: {}", cache.directory().display())?;
            writeln!(out, "units{suffix}: {}", stats.units)?;
            writeln!(out, "images{suffix}: {}", stats.images)?;
            writeln!(out, "libraries{suffix}: {}", stats.libraries)?;
            writeln!(out, "bytes{suffix}: {}", stats.bytes)?;
            if let Self::Stats = self {
                writeln!(out, "limit in bytes: {}", cache.limit_bytes())?;
                writeln!(out, "disk hits: {}", stats.disk_hits)?;
                writeln!(out, "shared hits: {}", stats.shared_hits)?;
                writeln!(out, "misses: {}", stats.misses)?;
                writeln!(out, "shared tier: {}", cache.shared().unwrap_or("none"))?;
            }
            Ok(())
        })
    }
}
