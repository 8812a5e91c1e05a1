//! What can go wrong on a device.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use anywarp_core::runtime::{Failure, FailureKind};
use anywarp_core::{FaultKind, FaultSite, Location, cpu_abi};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown device `{0}`; the devices are cpu, cuda[:N], hip[:N] and metal")]
    UnknownDevice(String),
    #[error("the device `{name}` is not available: {reason}")]
    Unavailable { name: String, reason: String },
    #[error("cannot allocate {bytes} bytes: {cause}")]
    OutOfMemory { bytes: usize, cause: Arc<io::Error> },
    #[error("cannot load the compiled code: {0}")]
    BadImage(String),
    /// An image that someone else built is malformed.
    #[error("{0}")]
    InvalidImage(String),
    #[error("{0}")]
    InvalidLaunch(String),
    #[error("{0}")]
    InvalidArgument(String),
    #[error("{0}")]
    Driver(Box<DriverError>),
    #[error("this anywarp handle was made before the process forked; open a new one in the child")]
    Forked,
    #[error("the process is exiting, so the GPU's driver can no longer be used")]
    Exiting,
    #[error("{0}")]
    Fault(Box<Fault>),
    #[error("{report}")]
    Check { report: String, findings: Vec<crate::Finding> },
    /// With the time limit, if that was the cause.
    #[error("{}", cancelled(*.0))]
    Cancelled(Option<Duration>),
    #[error("{}", undefined(.0))]
    Undefined(Vec<String>),
    #[error("cannot write what the kernel printed: {0}")]
    Output(Arc<io::Error>),
    #[error("cannot start a thread: {0}")]
    NoThread(Arc<io::Error>),
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Internal(&'static str),
}

impl Error {
    pub(crate) fn bad_image(problem: impl fmt::Display) -> Self {
        Self::BadImage(problem.to_string())
    }

    /// Why a device cannot be opened, without its name.
    pub(crate) fn into_reason(self) -> String {
        match self {
            Self::Unavailable { reason, .. } => reason,
            other => other.to_string(),
        }
    }

    /// For a size that cannot even be asked for.
    pub(crate) fn too_large(bytes: usize) -> Self {
        Self::OutOfMemory { bytes, cause: Arc::new(io::ErrorKind::OutOfMemory.into()) }
    }
}

fn cancelled(limit: Option<Duration>) -> String {
    match limit {
        Some(limit) => format!("the launch was stopped at its time limit of {limit:?}"),
        None => "the launch was cancelled".into(),
    }
}

fn undefined(symbols: &[String]) -> String {
    let line = |symbol: &String| {
        // Without the prefix, the demangler would take a name such as `f` for a type.
        let mangled = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok());
        let demangled = mangled.flatten().and_then(|it| it.demangle(&Default::default()).ok());
        format!("undefined symbol `{}`", demangled.as_ref().unwrap_or(symbol))
    };
    symbols.iter().map(line).collect::<Vec<_>>().join(", ")
}

/// A call that a GPU's driver refused.
#[derive(Clone, Debug)]
pub struct DriverError {
    /// The driver's function, such as `cuLaunchKernel`.
    pub call: &'static str,
    pub code: i32,
    /// The driver's name for the code, such as `CUDA_ERROR_INVALID_PTX`.
    pub name: String,
    pub description: String,
    /// What the driver's compiler said, if anything.
    pub log: String,
    pub out_of_memory: bool,
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, code, name, description, log, .. } = self;
        write!(f, "{call} failed with {name} ({code})")?;
        if !description.is_empty() && description != name {
            write!(f, ": {description}")?;
        }
        if log.is_empty() { Ok(()) } else { write!(f, "\n{log}") }
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    /// What was running, such as "kernel `saxpy`".
    pub subject: String,
    pub site: FaultSite,
    /// Why the runtime library trapped, if it did.
    pub reason: Option<FailureKind>,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

impl Fault {
    /// The error for a launch whose record holds this index into its kernel's sites.
    pub(crate) fn at_site(
        kernel: &str,
        sites: &[FaultSite],
        index: u32,
        block: [u32; 3],
        thread: [u32; 3],
    ) -> Error {
        let Some(site) = sites.get(index as usize).cloned() else {
            return Error::BadImage(format!("`{kernel}` reported the unknown fault {index}"));
        };
        let subject = format!("kernel `{kernel}`");
        Error::Fault(Box::new(Self { subject, site, reason: None, block, thread }))
    }

    /// The outcome of a launch on the CPU.
    pub(crate) fn in_record(
        kernel: &str,
        sites: &[FaultSite],
        record: cpu_abi::Fault,
    ) -> Result<(), Error> {
        let Some(index) = record.site.into_inner().checked_sub(1) else { return Ok(()) };
        let [block, thread] = [record.block, record.thread].map(|it| it.map(|it| it.into_inner()));
        Err(Self::at_site(kernel, sites, index, block, thread))
    }

    pub(crate) fn explain(&mut self, Failure { kind, block, thread }: Failure) {
        if let FailureKind::Assertion { file, line, .. } = &kind {
            self.site.location = Some(Location { file: file.clone(), line: *line, column: 0 });
        } else if let FailureKind::Panic { location, .. } = &kind {
            self.site.location = Some(location.clone());
        }
        (self.reason, self.block, self.thread) = (Some(kind), block, thread);
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.site.location {
            write!(f, "{location}: ")?;
        }
        let what = match (&self.reason, self.site.kind) {
            (Some(FailureKind::Assertion { expression, function, .. }), _) => {
                &format!("failed the assertion `{expression}` in `{function}`")
            }
            (Some(FailureKind::Panic { format, values, .. }), _) => {
                let message = crate::print::rust::format(format, values.iter().map(Vec::as_slice));
                &format!("panicked: {message}")
            }
            (Some(FailureKind::InvalidFree), _) => "freed an address that is not a live allocation",
            (None, FaultKind::Trap) => "hit a trap",
            (None, FaultKind::StackOverflow) => "had a stack overflow from deep recursion",
            (None, FaultKind::Deadlock) => "is in deadlock at a barrier or warp operation",
        };
        let ([bx, by, bz], [tx, ty, tz]) = (self.block, self.thread);
        write!(f, "{} {what}, in block ({bx},{by},{bz}), thread ({tx},{ty},{tz})", self.subject)
    }
}
