//! Runs a case on the reference executor and through anywarp's public API, and compares them.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anywarp::{Device, Extent, Options, Source, Specialize, UntypedBuffer};
use anywarp_core::{CpuLevel, Unit};
use serde::{Deserialize, Serialize};

use crate::case::{Case, Form, Input, KERNEL};
use crate::executor::{self, Argument, Kernel, Schedule, Semantics};
use crate::front_end::FrontEnd;

/// How long anywarp may take over one compilation.
pub const COMPILE_TIME_LIMIT: Duration = Duration::from_secs(120);

const STEP_LIMIT: u64 = 1 << 30;

/// The first gives the expected result. The second differs in all that it can.
const SCHEDULES: [Schedule; 2] = [
    Schedule { descending: false, turn_steps: 2003, garbage: 0xa5, step_limit: STEP_LIMIT },
    Schedule { descending: true, turn_steps: 211, garbage: 0x3c, step_limit: STEP_LIMIT },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Image {
    General,
    /// Specialised for the launch's block shape.
    Shaped,
    /// Specialised for the whole launch: its grid, values, small arrays and pointers.
    Folded,
}

impl Image {
    pub const ALL: [Self; 3] = [Self::General, Self::Shaped, Self::Folded];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    FrontEnd,
    /// A failure here is the case's fault, or the reference's, and not a back end's.
    Reference,
    Compile(Image),
    Launch(Image),
    Compare(Image),
}

impl Stage {
    pub fn image(self) -> Option<Image> {
        match self {
            Self::FrontEnd | Self::Reference => None,
            Self::Compile(image) | Self::Launch(image) | Self::Compare(image) => Some(image),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub stage: Stage,
    pub message: String,
}

impl Failure {
    pub fn new(stage: Stage, message: impl fmt::Display) -> Self {
        Self { stage, message: message.to_string() }
    }

    /// Whether the two are likely to have one cause: they are wrong results from the same image, or
    /// their messages at the same stage start alike, apart from line numbers and other figures.
    pub fn resembles(&self, other: &Self) -> bool {
        let gist = |failure: &Self| -> String {
            failure.message.chars().filter(char::is_ascii_alphabetic).take(40).collect()
        };
        self.stage == other.stage
            && (matches!(self.stage, Stage::Compare(_)) || gist(self) == gist(other))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let image = match self.stage.image() {
            Some(Image::General) => "general image",
            Some(Image::Folded) => "folded image",
            _ => "block-shape image",
        };
        match self.stage {
            Stage::FrontEnd => write!(f, "front end"),
            Stage::Reference => write!(f, "reference"),
            Stage::Compile(_) => write!(f, "compiling the {image}"),
            Stage::Launch(_) => write!(f, "launching the {image}"),
            Stage::Compare(_) => write!(f, "wrong result from the {image}"),
        }?;
        write!(f, ": {}", self.message)
    }
}

/// The bytes of each input after a launch.
pub type Outputs = Vec<Vec<u8>>;

/// Describes the first buffer that differs, by its 32-bit words.
pub fn difference(case: &Case, expected: &Outputs, actual: &Outputs) -> Option<String> {
    let pairs = expected.iter().zip(actual);
    let (input, (expected, actual)) = case.inputs.iter().zip(pairs).find(|(_, (a, b))| a != b)?;
    let words = expected.chunks(4).zip(actual.chunks(4)).enumerate();
    let wrong: Vec<_> = words.filter(|(_, (expected, actual))| expected != actual).collect();
    let examples = wrong.iter().take(4).map(|(index, (expected, actual))| {
        let [expected, actual] = [expected, actual].map(|word| executor::little_endian(word));
        format!("; word {index} is {actual:#x}, not {expected:#x}")
    });
    let (count, total) = (wrong.len(), expected.len().div_ceil(4));
    Some(format!("{count} of {total} words of `{}`{}", input.name, examples.collect::<String>()))
}

/// Keeps compilers and devices open from case to case. Generated code runs in this process.
pub struct Tester {
    compiler: PathBuf,
    cache: PathBuf,
    device: String,
    front_end: Option<FrontEnd>,
    devices: HashMap<(CpuLevel, Image), Device>,
}

impl Tester {
    /// Takes the paths of `anywarp-compiler` and of a cache directory.
    pub fn new(compiler: PathBuf, cache: PathBuf) -> Self {
        Self { compiler, cache, device: "cpu".into(), front_end: None, devices: HashMap::new() }
    }

    /// Runs the images on this device. A GPU ignores each case's CPU level.
    pub fn on_device(self, device: String) -> Self {
        Self { device, ..self }
    }

    /// Compares each of `images` with the reference, and tells `entering` of each stage first.
    ///
    /// No image runs unless the reference finds the case valid, under two opposite schedules.
    pub fn check(
        &mut self,
        case: &Case,
        images: &[Image],
        entering: &mut dyn FnMut(Stage),
    ) -> Result<(), Failure> {
        let expected = self.expected(case, entering)?;
        for &image in images {
            // SAFETY: the reference has just run this launch in bounds and without a fault.
            let actual = unsafe { self.actual(case, image, entering) }?;
            if let Some(message) = difference(case, &expected, &actual) {
                return Err(Failure { stage: Stage::Compare(image), message });
            }
        }
        Ok(())
    }

    /// What the reference executor computes.
    pub fn expected(
        &mut self,
        case: &Case,
        entering: &mut dyn FnMut(Stage),
    ) -> Result<Outputs, Failure> {
        entering(Stage::FrontEnd);
        let unit = self.unit(case).map_err(|message| Failure::new(Stage::FrontEnd, message))?;
        entering(Stage::Reference);
        let fuses = self.device != "cpu" || case.cpu_level.has_fused_multiply_add();
        let run = |schedule| {
            interpret(case, &unit, fuses, schedule)
                .map_err(|error| Failure::new(Stage::Reference, error))
        };
        let (first, second) = (run(SCHEDULES[0])?, run(SCHEDULES[1])?);
        difference(case, &first, &second).map_or(Ok(first), |difference| {
            let message = format!("a race or an uninitialised value changes {difference}");
            Err(Failure::new(Stage::Reference, message))
        })
    }

    /// What anywarp computes.
    ///
    /// # Safety
    ///
    /// The case's launch must stay inside its buffers and have no other undefined behaviour.
    pub unsafe fn actual(
        &mut self,
        case: &Case,
        image: Image,
        entering: &mut dyn FnMut(Stage),
    ) -> Result<Outputs, Failure> {
        entering(Stage::Compile(image));
        let mut stage = Stage::Compile(image);
        let result = self.load(case, image).and_then(|(device, kernel, shape)| {
            let compiled = || {
                stage = Stage::Launch(image);
                entering(stage);
            };
            // SAFETY: the caller's promise is passed on.
            unsafe { launch(&device, &kernel, shape, &case.inputs, compiled) }
        });
        result.map_err(|error| Failure::new(stage, error))
    }

    fn unit(&mut self, case: &Case) -> Result<Unit, String> {
        let broken = |error| format!("{} failed: {error}", self.compiler.display());
        let running = self.front_end.take().map_or_else(|| FrontEnd::start(&self.compiler), Ok);
        let mut front_end = running.map_err(broken)?;
        let unit = front_end.compile(case).map_err(broken)?;
        self.front_end = Some(front_end);
        unit
    }

    fn load(
        &mut self,
        case: &Case,
        image: Image,
    ) -> anywarp::Result<(Device, anywarp::Kernel, anywarp::Launch)> {
        let options = Options::new()
            .compiler(&self.compiler)
            .cache_directory(&self.cache)
            .compile_time_limit(COMPILE_TIME_LIMIT)
            .cpu_level(case.cpu_level.name())
            .specialize(match image {
                Image::General => Specialize::Off,
                Image::Shaped => Specialize::On,
                Image::Folded => Specialize::All,
            })
            .threads(2);
        let key = (case.cpu_level, image);
        let open = self.devices.get(&key).cloned();
        let device = open.map_or_else(|| Device::open_with(&self.device, &options), Ok)?;
        self.devices.insert(key, device.clone());
        let kernel = device.load(Source::new(case.language, &*case.source))?.kernel(KERNEL)?;
        let executor::Launch { grid, block, dimensions, dynamic_shared_bytes } = case.launch;
        let extent = |sizes: [u32; 3]| Extent::try_from(&sizes[..dimensions.min(3) as usize]);
        let shape = anywarp::Launch::new(extent(grid)?, extent(block)?)
            .shared_bytes(dynamic_shared_bytes as usize);
        Ok((device, kernel, shape))
    }
}

fn interpret(
    case: &Case,
    unit: &Unit,
    fuse_multiply_add: bool,
    schedule: Schedule,
) -> Result<Outputs, executor::Error> {
    let semantics = Semantics { fuse_multiply_add, refuse_signed_overflow: true };
    let argument = |input: &Input| match input.form {
        Form::Buffer(_) => Argument::Buffer(input.bytes.clone()),
        Form::Scalar(_) | Form::Struct => Argument::Value(input.bytes.clone()),
    };
    let mut arguments: Vec<_> = case.inputs.iter().map(argument).collect();
    Kernel::load(unit, KERNEL, semantics)?.launch(case.launch, &mut arguments, schedule)?;
    let bytes = |(Argument::Buffer(bytes) | Argument::Value(bytes))| bytes;
    Ok(arguments.into_iter().map(bytes).collect())
}

/// # Safety
///
/// As for [`Tester::actual`].
unsafe fn launch(
    device: &Device,
    kernel: &anywarp::Kernel,
    shape: anywarp::Launch,
    inputs: &[Input],
    compiled: impl FnOnce(),
) -> anywarp::Result<Outputs> {
    let upload = |input: &Input| {
        let Form::Buffer(element) = input.form else { return Ok(None) };
        let mut buffer = device.zeros_untyped(element, input.bytes.len())?;
        buffer.modify(|bytes| bytes.copy_from_slice(&input.bytes))?;
        Ok(Some(buffer))
    };
    let buffers: Vec<Option<UntypedBuffer>> =
        inputs.iter().map(upload).collect::<anywarp::Result<_>>()?;
    let arguments = inputs.iter().zip(&buffers).map(|(input, buffer)| match (input.form, buffer) {
        (_, Some(buffer)) => buffer.into(),
        (Form::Scalar(scalar), _) => {
            anywarp::Argument::scalar_bits(scalar, executor::little_endian(&input.bytes))
        }
        _ => anywarp::Argument::bytes(&input.bytes),
    });
    let arguments: Vec<_> = arguments.collect();
    kernel.prepare_with(shape, &arguments)?;
    compiled();
    // SAFETY: the caller vouches for the kernel, and nothing else can reach these buffers.
    unsafe { kernel.launch(shape, &arguments) }?;
    let download = |(input, buffer): (&Input, &Option<UntypedBuffer>)| match buffer {
        Some(buffer) => buffer.read(<[u8]>::to_vec),
        None => Ok(input.bytes.clone()),
    };
    inputs.iter().zip(&buffers).map(download).collect()
}
