//! One module for each subcommand.

pub mod bench;
pub mod cache;
pub mod compile;
pub mod completions;
pub mod devices;
pub mod inspect;
pub mod run;
pub mod selftest;
pub mod stages;
