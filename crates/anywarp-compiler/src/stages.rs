//! Naming and timing the stages of a job.

use std::cell::RefCell;
use std::time::Instant;

use anywarp_core::protocol::Stage;
use anywarp_llvm::Module;

#[derive(Default)]
pub(crate) struct Stages {
    with_ir: bool,
    finished: RefCell<Vec<Stage>>,
}

impl Stages {
    pub fn new(with_ir: bool) -> Self {
        Self { with_ir, ..Self::default() }
    }

    /// Stages do not nest.
    pub fn run<T>(&self, name: &str, subject: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        let time = start.elapsed();
        tracing::debug!("{name}: {time:.1?}");
        let (name, subject) = (name.into(), subject.into());
        self.finished.borrow_mut().push(Stage { name, subject, time, ir: None });
        result
    }

    /// Notes that the latest stage gave `module`.
    pub fn gave(&self, module: &Module<'_>) {
        if let Some(stage) = self.finished.borrow_mut().last_mut().filter(|_| self.with_ir) {
            stage.ir = Some(module.to_text());
        }
    }

    /// Runs a stage that changes `module` in place.
    pub fn change<T, E>(
        &self,
        name: &str,
        subject: &str,
        module: &Module<'_>,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.run(name, subject, work).inspect(|_| self.gave(module))
    }

    pub fn into_list(self) -> Vec<Stage> {
        self.finished.into_inner()
    }
}
