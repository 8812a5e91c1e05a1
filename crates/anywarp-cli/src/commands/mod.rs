//! One module for each subcommand.

pub mod cache;
pub mod compile;
pub mod devices;
pub mod inspect;
pub mod run;
pub mod selftest;
pub mod stages;
