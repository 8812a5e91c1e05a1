//! The `anywarp-compiler` program: finding it, telling its builds apart, and running it.

mod build_id;
mod identity;
mod installation;
mod pool;
mod process;

pub(crate) use installation::Installation;
pub(crate) use pool::Pool;
pub(crate) use process::Priority;
