//! An interpreter of portable IR that runs one thread at a time.
//!
//! It follows docs/portable-ir.md and shares no code with any back end. Beyond that document it
//! stops a launch at an access that is out of bounds or misaligned, at a deadlock and at a step
//! limit. It has no arithmetic on 16-bit floats, no integers wider than 128 bits and no vectors of
//! pointers in `getelementptr`; a thread that reaches one of them stops the launch by name.

mod arithmetic;
mod block;
mod code;
mod decode;
mod memory;
mod thread;

use anywarp_core::{Signature, StateLayout, Unit, limits};
use anywarp_llvm::{Context, Module};
use serde::{Deserialize, Serialize};

use self::code::Code;
use self::memory::Memory;
pub(crate) use self::memory::little_endian;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("cannot load the kernel: {0}")]
    Load(String),
    #[error("bad launch: {0}")]
    Launch(String),
    #[error("block {block:?}, thread {thread:?}, line {line}: {fault}")]
    Thread { fault: Fault, block: [u32; 3], thread: [u32; 3], line: u32 },
}

/// Why a thread stopped the launch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the kernel trapped")]
    Trap,
    #[error("{bytes} bytes at offset {offset} are outside the {size} bytes of their object")]
    OutOfBounds { offset: i32, bytes: u64, size: usize },
    #[error("address {0:#x} is in no object")]
    WildAddress(u64),
    #[error("offset {offset} is not aligned to {align} bytes")]
    Misaligned { offset: u32, align: u32 },
    #[error("a write to constant memory")]
    ReadOnly,
    #[error("deadlock: every thread waits for one that cannot come")]
    Deadlock,
    #[error("the launch did not finish within its step limit")]
    StepLimit,
    #[error("the calls or the private memory of a thread passed their limit")]
    StackOverflow,
    #[error("undefined behaviour: {0}")]
    Undefined(&'static str),
    #[error("the reference executor does not support {0}")]
    Unsupported(String),
}

/// What an instruction means, where portable IR leaves a choice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Semantics {
    /// Whether `llvm.fmuladd` rounds once.
    pub fuse_multiply_add: bool,
    /// Whether overflow in `add`, `sub` or `mul nsw` is a fault, as it is undefined in C.
    pub refuse_signed_overflow: bool,
}

/// The choices that a correct kernel cannot observe. Two runs that differ in them and disagree show
/// a race, or a read of memory that was never written.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// Runs blocks and threads from the last to the first. A block that waits for a lower-numbered
    /// one then reaches the step limit.
    pub descending: bool,
    /// How many steps a thread runs before the next has its turn.
    pub turn_steps: u32,
    /// Each byte of uninitialised memory, and of an unspecified shuffle result.
    pub garbage: u8,
    /// For the whole launch.
    pub step_limit: u64,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { descending: false, turn_steps: 4096, garbage: 0xa5, step_limit: 1 << 30 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dimensions: u32,
    pub dynamic_shared_bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Global memory, passed by pointer and changed in place.
    Buffer(Vec<u8>),
    /// The little-endian bytes of a scalar, struct or vector.
    Value(Vec<u8>),
}

/// One kernel, with all that it calls, and the state of its module.
pub struct Kernel {
    code: Code,
    state: Vec<u8>,
}

impl Kernel {
    /// Decodes the kernel of `unit` that has this source name.
    pub fn load(unit: &Unit, name: &str, semantics: Semantics) -> Result<Self, Error> {
        let Signature { symbol, .. } = (unit.kernels.iter().find(|kernel| kernel.name == name))
            .ok_or_else(|| Error::Load(format!("the unit has no kernel `{name}`")))?;
        Self::from_ir(&unit.bitcode, symbol, &unit.state, semantics)
    }

    /// Decodes the function `symbol` of text or bitcode that meets the rules for a unit.
    pub fn from_ir(
        ir: &[u8],
        symbol: &str,
        state: &StateLayout,
        semantics: Semantics,
    ) -> Result<Self, Error> {
        fn failed(error: impl ToString) -> Error {
            Error::Load(error.to_string())
        }
        let context = Context::default();
        let module = Module::parse(&context, ir, "unit").map_err(failed)?;
        module.verify().map_err(failed)?;
        module.set_layout(anywarp_core::portable::DATA_LAYOUT);
        anywarp_library::link_math(&module).map_err(failed)?;
        let code = decode::kernel(&module, symbol, semantics).map_err(failed)?;
        let state = memory::initial_state(state).ok_or_else(|| failed("bad state layout"))?;
        Ok(Self { code, state })
    }

    /// Runs the grid, block after block. The module's state persists from launch to launch.
    pub fn launch(
        &mut self,
        launch: Launch,
        arguments: &mut [Argument],
        schedule: Schedule,
    ) -> Result<(), Error> {
        self.check(launch, arguments)?;
        let mut memory = Memory::new(&self.code, &self.state, launch, schedule.garbage);
        let mut bind = |argument: &Argument, parameter: &code::Parameter| match argument {
            Argument::Value(bytes) if parameter.by_value_bytes.is_none() => {
                arithmetic::truncate(little_endian(bytes), parameter.bits)
            }
            Argument::Value(bytes) | Argument::Buffer(bytes) => memory.add(bytes).into(),
        };
        let parameters = &self.code.kernel().parameters;
        let values: Vec<u128> = arguments.iter().zip(parameters).map(|(a, p)| bind(a, p)).collect();
        block::run_grid(&self.code, &mut memory, launch, &values, schedule)?;
        for (argument, &address) in arguments.iter_mut().zip(&values) {
            if let Argument::Buffer(bytes) = argument {
                *bytes = memory.take(address as u64);
            }
        }
        self.state = memory.take(memory::STATE);
        Ok(())
    }

    fn check(&self, launch: Launch, arguments: &[Argument]) -> Result<(), Error> {
        let threads = launch.block.iter().map(|&n| u128::from(n)).product::<u128>();
        if !(1..=limits::BLOCK_THREADS.into()).contains(&threads) || launch.grid.contains(&0) {
            return Err(Error::Launch(format!("{launch:?} is not a legal shape")));
        }
        let parameters = &self.code.kernel().parameters;
        if arguments.len() != parameters.len() {
            let (wanted, given) = (parameters.len(), arguments.len());
            return Err(Error::Launch(format!("{given} arguments for {wanted} parameters")));
        }
        let misfit = arguments.iter().zip(parameters).position(|(argument, parameter)| {
            let size = parameter.by_value_bytes.unwrap_or(parameter.bits.div_ceil(8).into());
            match argument {
                Argument::Buffer(_) => parameter.by_value_bytes.is_some() || size != 8,
                Argument::Value(bytes) => bytes.len() as u64 != size,
            }
        });
        misfit.map_or(Ok(()), |index| {
            Err(Error::Launch(format!("argument {index} does not fit its parameter")))
        })
    }
}
