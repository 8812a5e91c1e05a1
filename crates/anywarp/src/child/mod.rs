//! The `anywarp-compiler` program: finding it, telling its builds apart, and running it.

mod build_id;
mod group;
mod identity;
mod installation;
mod link;
mod pool;
mod process;

pub(crate) use installation::Installation;
pub(crate) use link::Limits;
pub(crate) use pool::Pool;
pub(crate) use process::Priority;
