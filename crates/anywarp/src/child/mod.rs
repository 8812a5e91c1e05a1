//! The `anywarp-compiler` program: finding it, telling its builds apart, and running it.

mod identity;
mod installation;
mod loader_cache;
mod process;

pub(crate) use installation::Installation;
pub(crate) use process::Process;
