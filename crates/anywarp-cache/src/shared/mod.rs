//! The shared tier: a folder, a Redis server or an S3 bucket that many machines use.

mod address;
#[cfg(feature = "shared")]
mod client;

use std::sync::Arc;

use crate::store::Store;
pub use address::Address;

/// Nothing is started before the store is first used.
#[cfg(feature = "shared")]
pub(crate) fn open(address: Address) -> Option<Arc<dyn Store>> {
    Some(Arc::new(client::Client::new(address)))
}

/// Without the feature, [`Address::parse`] accepts nothing.
#[cfg(not(feature = "shared"))]
pub(crate) fn open(_: Address) -> Option<Arc<dyn Store>> {
    None
}
