//! The one error type of the API.

use std::fmt;

use anywarp_core::runtime::FailureKind;
use anywarp_core::{CompileError, CompileErrorKind};

use crate::{Diagnostic, Finding, Location};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option, an environment variable, or the name of a device or target has a bad value.
    InvalidOption,
    /// The device is known, but cannot be used here.
    DeviceUnavailable,
    /// A file that the caller named could not be read or removed, or `printf`'s text written.
    Io,
    /// The source is not a valid program.
    InvalidSource,
    /// The request is valid, but needs something that the target or anywarp lacks.
    Unsupported,
    /// The input is past a documented limit.
    Limit,
    /// `anywarp-compiler` is missing, is from another release, crashed or hung; or there is no
    /// usable rustc for a Rust source.
    Compiler,
    /// No kernel has that name, or several have.
    UnknownKernel,
    /// No global or host function has that name, or several have.
    UnknownSymbol,
    /// The values or types given do not fit the kernel, function, variable or buffer.
    InvalidArgument,
    /// The grid, block or shared memory size is impossible for the kernel.
    InvalidLaunch,
    /// The kernel stopped the launch; see [`Error::fault`]. The device is still usable.
    Fault,
    /// A GPU's driver refused a call, or a kernel crashed in it; see [`Error::driver`].
    Driver,
    /// The system refused memory or a thread.
    OutOfMemory,
    /// The handle was made before this process forked. Open a new one.
    Forked,
    /// The module has been unloaded, or the device closed.
    Closed,
    /// A bug in anywarp or in LLVM.
    Internal,
    /// A checked launch found bugs; see [`Error::findings`]. The device is still usable.
    Check,
    /// The launch was cancelled, or reached its time limit. The device is still usable.
    Cancelled,
}

/// Why a kernel stopped a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// A thread trapped.
    Trap,
    /// An `assert` failed.
    Assertion,
    /// `free` or `delete` was given an address that is not a live allocation.
    InvalidFree,
    /// Recursion used up the stack.
    StackOverflow,
    /// Every thread of a block waits at a barrier or warp operation that cannot complete.
    Deadlock,
    /// A Rust kernel panicked.
    Panic,
}

/// The first fault of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What happened.
    pub kind: FaultKind,
    /// Where in the source, if that is known.
    pub location: Option<Location>,
    /// The block's index in the grid.
    pub block: [u32; 3],
    /// The thread's index in its block.
    pub thread: [u32; 3],
}

/// What a GPU's driver answered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DriverError {
    /// The driver's function that failed, such as `cuLaunchKernel`.
    pub call: String,
    /// Its result: a `CUresult`, a `hipError_t` or the code of an `NSError`.
    pub code: i32,
    /// The driver's name for the code, such as `CUDA_ERROR_INVALID_PTX`.
    pub name: String,
    /// What the driver's compiler said about code that it refused; otherwise empty.
    pub log: String,
}

/// A failure. It displays as a complete message; a failed build shows every diagnostic.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    diagnostics: Vec<Diagnostic>,
    fault: Option<Fault>,
    findings: Vec<Finding>,
    driver: Option<DriverError>,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The compiler's errors and warnings, if a build failed; otherwise empty.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// The details of an [`ErrorKind::Fault`].
    pub fn fault(&self) -> Option<&Fault> {
        self.0.fault.as_ref()
    }

    /// The bugs behind an [`ErrorKind::Check`], in the order in which they first happened.
    pub fn findings(&self) -> &[Finding] {
        &self.0.findings
    }

    /// The driver's answer, for an [`ErrorKind::Driver`] or a GPU that is out of memory.
    pub fn driver(&self) -> Option<&DriverError> {
        self.0.driver.as_ref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            kind,
            message,
            diagnostics: Vec::new(),
            fault: None,
            findings: Vec::new(),
            driver: None,
        }))
    }

    /// Names the source that the message is about.
    pub(crate) fn within(mut self, source: &str) -> Self {
        self.0.message = format!("{source}: {}", self.0.message);
        self
    }

    // These two are not `From`, which would put internal types in the public API.

    pub(crate) fn from_compiler(error: &CompileError) -> Self {
        let kind = match error.kind {
            CompileErrorKind::Invalid => ErrorKind::InvalidSource,
            CompileErrorKind::Unsupported => ErrorKind::Unsupported,
            CompileErrorKind::Limit => ErrorKind::Limit,
            CompileErrorKind::Internal => ErrorKind::Internal,
        };
        let mut result = Self::new(kind, error.to_string());
        result.0.diagnostics = Diagnostic::list(&error.diagnostics);
        result
    }

    pub(crate) fn from_runtime(error: anywarp_runtime::Error) -> Self {
        use anywarp_runtime::Error as Runtime;
        let (kind, fault) = match &error {
            Runtime::UnknownDevice(_) => (ErrorKind::InvalidOption, None),
            Runtime::Unavailable { .. } => (ErrorKind::DeviceUnavailable, None),
            Runtime::OutOfMemory { .. } | Runtime::NoThread(_) => (ErrorKind::OutOfMemory, None),
            Runtime::BadImage(_) | Runtime::Internal(_) => (ErrorKind::Internal, None),
            Runtime::Undefined(_) | Runtime::InvalidImage(_) => (ErrorKind::InvalidSource, None),
            Runtime::InvalidLaunch(_) => (ErrorKind::InvalidLaunch, None),
            Runtime::InvalidArgument(_) => (ErrorKind::InvalidArgument, None),
            Runtime::Driver(driver) if driver.out_of_memory => (ErrorKind::OutOfMemory, None),
            Runtime::Driver(_) => (ErrorKind::Driver, None),
            Runtime::Output(_) => (ErrorKind::Io, None),
            Runtime::Unsupported(_) => (ErrorKind::Unsupported, None),
            Runtime::Exiting => (ErrorKind::Closed, None),
            Runtime::Check { .. } => (ErrorKind::Check, None),
            Runtime::Cancelled(_) => (ErrorKind::Cancelled, None),
            Runtime::Forked => (ErrorKind::Forked, None),
            Runtime::Fault(fault) => (ErrorKind::Fault, Some(Fault::new(fault))),
        };
        let mut result = Self::new(kind, error.to_string());
        result.0.fault = fault;
        if let Runtime::Driver(driver) = error {
            let anywarp_runtime::DriverError { call, code, name, log, .. } = *driver;
            result.0.driver = Some(DriverError { call: call.into(), code, name, log });
        } else if let Runtime::Check { findings, .. } = error {
            result.0.findings = findings.into_iter().map(Finding).collect();
        }
        result
    }
}

/// Gathers failures into one error, which has the kind and fault of the first and lists the others.
#[derive(Default)]
pub(crate) struct Failures {
    combined: Option<Error>,
    count: u64,
}

impl Failures {
    const LISTED: u64 = 32;

    pub fn add(&mut self, error: Error) {
        self.count += 1;
        match &mut self.combined {
            None => self.combined = Some(error),
            Some(first) if self.count <= Self::LISTED => first.0.message += &format!("\n{error}"),
            Some(_) => {}
        }
    }

    pub fn into_result(self) -> Result<()> {
        let Some(mut error) = self.combined else { return Ok(()) };
        if self.count > Self::LISTED {
            error.0.message += &format!("\nand {} more failures", self.count - Self::LISTED);
        }
        Err(error)
    }
}

impl Fault {
    fn new(fault: &anywarp_runtime::Fault) -> Self {
        use anywarp_core::FaultKind as Site;
        let kind = match (&fault.reason, fault.site.kind) {
            (Some(FailureKind::Assertion { .. }), _) => FaultKind::Assertion,
            (Some(FailureKind::Panic { .. }), _) => FaultKind::Panic,
            (Some(FailureKind::InvalidFree), _) => FaultKind::InvalidFree,
            (None, Site::Trap) => FaultKind::Trap,
            (None, Site::StackOverflow) => FaultKind::StackOverflow,
            (None, Site::Deadlock) => FaultKind::Deadlock,
        };
        let location = fault.site.location.as_ref().map(Location::new);
        Self { kind, location, block: fault.block, thread: fault.thread }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// Readable, because this is what `unwrap` and a `main` that returns the error show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

impl std::error::Error for Error {}
