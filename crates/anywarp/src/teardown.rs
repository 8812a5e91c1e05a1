//! Waiting for a module's destructors, on whichever thread they run.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

thread_local! {
    static IN_MODULE_CODE: Cell<bool> = const { Cell::new(false) };
}

/// Tells when a module's destructors have run. It does not keep the module alive.
#[derive(Clone, Default)]
pub(crate) struct Teardown(Arc<OnceLock<()>>);

/// The teardown is over when this is dropped.
pub(crate) struct Unfinished(pub Teardown);

/// While this lives, its thread may be running a host function or a destructor.
pub(crate) struct InModuleCode {
    was_before: bool,
}

impl Teardown {
    /// Does not wait in a callback from a module's code, which may be what there is to wait for.
    pub fn wait(&self) {
        if !IN_MODULE_CODE.get() {
            self.0.wait();
        }
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        _ = self.0.0.set(());
    }
}

impl InModuleCode {
    pub fn enter() -> Self {
        Self { was_before: IN_MODULE_CODE.replace(true) }
    }
}

impl Drop for InModuleCode {
    fn drop(&mut self) {
        IN_MODULE_CODE.set(self.was_before);
    }
}
