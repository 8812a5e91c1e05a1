//! Kernels that run one thread at a time, to be checked or debugged.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anywarp_check::{Heap, Kernel, Launch, Outcome};
use anywarp_core::stepped_abi::{DIRECTORY_SUFFIX, Directory, Entry};
use anywarp_core::{FaultSite, ImageKernel};

use super::elf;
use super::executor::Executor;
use crate::{Call, Error, Fault, Function, Printed, Sink, State};

/// A report lists this many findings. `Error::findings` has them all.
const LISTED: usize = 50;

/// What a device that checks has.
#[derive(Clone)]
pub(super) struct Checking {
    pub buffers: Buffers,
    pub warnings: Sink,
}

/// The live buffers of a device, by their starts and ends. Adopted ones may be equal.
#[derive(Clone, Default)]
pub(super) struct Buffers(Arc<Mutex<BTreeMap<(u64, u64), usize>>>);

/// Lists a buffer until it is dropped.
pub(super) struct Listing {
    buffers: Buffers,
    key: (u64, u64),
}

impl Buffers {
    pub fn list(&self, start: u64, bytes: usize) -> Listing {
        let key = (start, start + bytes as u64);
        *self.lock().entry(key).or_default() += 1;
        Listing { buffers: self.clone(), key }
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<(u64, u64), usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ranges(&self) -> Vec<Range<u64>> {
        self.lock().keys().map(|&(start, end)| start..end).collect()
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        let mut buffers = self.buffers.lock();
        if let Some(count @ 2..) = buffers.remove(&self.key) {
            buffers.insert(self.key, count - 1);
        }
    }
}

pub(super) struct SteppedFunction {
    kernel: Kernel,
    /// Keeps `kernel` mapped.
    _object: elf::Object,
    name: String,
    fault_sites: Vec<FaultSite>,
    executor: Arc<Executor>,
    checking: Option<Checking>,
}

impl SteppedFunction {
    pub fn is_in(object: &elf::Object, kernel: &ImageKernel) -> bool {
        object.function(&directory_of(kernel)).is_ok()
    }

    pub fn new(
        object: elf::Object,
        kernel: &ImageKernel,
        executor: Arc<Executor>,
        checking: Option<Checking>,
    ) -> Result<Self, Error> {
        if cfg!(target_os = "macos") {
            return Err(Error::Unsupported(
                "kernels cannot be checked or debugged on macOS".into(),
            ));
        }
        type GetDirectory = unsafe extern "C" fn() -> *const Directory;
        let (entry, directory) =
            (object.function(&kernel.entry)?, object.function(&directory_of(kernel))?);
        // SAFETY: both addresses are in executable memory, and the stepped ABI gives their types.
        let loaded = unsafe {
            let directory = std::mem::transmute::<*const u8, GetDirectory>(directory);
            Kernel::new(std::mem::transmute::<*const u8, Entry>(entry), &*directory())
        };
        Ok(Self {
            kernel: loaded.ok_or_else(|| Error::bad_image("its description is malformed"))?,
            _object: object,
            name: kernel.signature.name.clone(),
            fault_sites: kernel.fault_sites.clone(),
            executor,
            checking,
        })
    }

    /// # Safety
    ///
    /// As for [`Function::launch`].
    unsafe fn run(&self, call: &Call<'_>, outcome: &mut Outcome) -> Result<(), Error> {
        let (arguments, sizes) = split_sizes(call.arguments);
        let mut state_heap = call.state.map(State::checked_heap);
        let mut ran = Ok(());
        let record = self.executor.run_alone(arguments, |arguments, fault, stacks| {
            let launch = Launch {
                grid: call.shape.grid,
                block: call.shape.block,
                dimensions: call.shape.dimensions,
                dynamic_shared_bytes: call.dynamic_shared_bytes,
                arguments,
                sizes: &sizes,
                state: call.state.map_or(0, |state| state.memory().address()),
                status: call
                    .state
                    .filter(|_| call.uses_runtime)
                    .map_or(0..0, State::status_addresses),
                buffers: &self.checking.as_ref().map(|it| it.buffers.ranges()).unwrap_or_default(),
                fault,
            };
            let no_heap = &mut Heap::default();
            let heap = state_heap.as_deref_mut().unwrap_or(no_heap);
            // SAFETY: the executor runs one launch at a time, and the caller vouches for the call.
            ran = unsafe { self.kernel.run(&launch, heap, stacks) }.map(|it| *outcome = it);
        })?;
        ran.map_err(|cause| Error::NoThread(cause.into()))?;
        Fault::in_record(&self.name, &self.fault_sites, record)
    }
}

impl Function for SteppedFunction {
    unsafe fn launch(&self, call: &Call<'_>) -> Result<(), Error> {
        let mut outcome = Outcome::default();
        // SAFETY: the caller's promise is passed on.
        let mut run = || unsafe { self.run(call, &mut outcome) };
        let result = match call.state {
            Some(state) if call.uses_runtime => state.with_reports(run),
            _ => run(),
        };
        let Outcome { findings, warnings } = outcome;
        let warned = warnings.iter().try_for_each(|it| {
            self.checking.iter().try_for_each(|to| (to.warnings)(Printed::Warning(it)))
        });
        if findings.is_empty() {
            return result.and(warned.map_err(|cause| Error::Output(cause.into())));
        }
        let plural = if findings.len() == 1 { "" } else { "s" };
        let mut lines =
            vec![format!("checking `{}` found {} bug{plural}:", self.name, findings.len())];
        lines.extend(findings.iter().take(LISTED).map(ToString::to_string));
        lines.extend(
            (findings.len() > LISTED).then(|| format!("and {} more", findings.len() - LISTED)),
        );
        lines.extend(result.err().map(|error| format!("after that, {error}")));
        Err(Error::Check { report: lines.join("\n"), findings })
    }
}

fn directory_of(kernel: &ImageKernel) -> String {
    format!("{}{DIRECTORY_SUFFIX}", kernel.entry)
}

/// Parts the arguments from the sizes that follow them; see [`Call::arguments`].
fn split_sizes(all: &[u8]) -> (&[u8], Vec<u64>) {
    let split = || {
        let (rest, count) = all.split_last_chunk()?;
        let start = rest.len().checked_sub(usize::from_le_bytes(*count).checked_mul(8)?)?;
        let sizes = rest[start..].as_chunks().0.iter().map(|&size| u64::from_le_bytes(size));
        Some((&rest[..start], sizes.collect()))
    };
    split().unwrap_or_default()
}
