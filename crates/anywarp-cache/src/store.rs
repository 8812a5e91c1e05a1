//! What the disk tier and the shared tier have in common: bytes by name.

use std::io;

/// A store logs its own warning when it fails, so its callers only have to go on without it.
pub(crate) trait Store: Send + Sync {
    fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>>;

    /// Readers see the old bytes or the new, whole.
    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()>;

    /// Writes unless the name is taken, and says whether it did. Of those who race, one wins.
    fn create(&self, name: &str, bytes: &[u8]) -> io::Result<bool>;

    /// A name that is absent is no error.
    fn remove(&self, name: &str) -> io::Result<()>;
}
