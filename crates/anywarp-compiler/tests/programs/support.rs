//! Building jobs, and loading and launching what they give.

use std::sync::{Arc, Mutex, OnceLock};

use anywarp_compiler::{compile_image, compile_unit, respond};
use anywarp_core::protocol::{Request, Response};
use anywarp_core::runtime::Sizes;
use anywarp_core::{
    CompileError, CpuLevel, Domain, Emit, ImageJob, Language, Library, Links, Prototype, Target,
    Unit, UnitJob, ValueType,
};
use anywarp_runtime::{Call, Device, HostSymbols, Printed, Settings, Shape, State};

pub const TARGET: Target = Target::Cpu(CpuLevel::V2);

/// The extension gives the language and the domain.
pub fn job(path: &str, source: impl AsRef<[u8]>) -> UnitJob {
    let (language, domain) = match path.rsplit('.').next().unwrap() {
        "cu" => (Language::Cuda, Domain::Device),
        "hip" => (Language::Hip, Domain::Device),
        "cl" => (Language::OpenCl, Domain::Device),
        "c" => (Language::C, Domain::Host),
        "cpp" => (Language::Cpp, Domain::Host),
        _ => (Language::LlvmIr, Domain::Device),
    };
    let (path, working_directory) = (path.into(), "/nowhere".into());
    let (source, options, links) = (source.as_ref().into(), Default::default(), Links::default());
    UnitJob { language, path, working_directory, source, options, domain, links }
}

pub fn try_library(request: &Request) -> Result<Library, CompileError> {
    match respond(request) {
        Response::Library(library, _) => Ok(library),
        Response::Failed(error) => Err(error),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
pub fn library(path: &str, source: impl AsRef<[u8]>) -> Library {
    ok(try_library(&Request::Library(job(path, source))))
}

pub fn linked(main: UnitJob, libraries: impl Into<Vec<Library>>) -> UnitJob {
    UnitJob { links: Links { libraries: libraries.into(), ..main.links.clone() }, ..main }
}

pub fn prototype(result: Option<ValueType>, parameters: &[ValueType]) -> Prototype {
    Prototype { result, parameters: parameters.into() }
}

#[track_caller]
pub fn ok<T>(result: Result<T, impl std::fmt::Display>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn unit(job: &UnitJob) -> Unit {
    ok(compile_unit(job)).0
}

#[track_caller]
pub fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}

#[track_caller]
pub fn unit_error(job: &UnitJob) -> String {
    compile_unit(job).map(drop).expect_err("it compiled").to_string()
}

pub fn image_job(unit: &Unit, kernels: &[u32], emit: Emit) -> ImageJob {
    static RUNTIME: OnceLock<Library> = OnceLock::new();
    let runtime = || RUNTIME.get_or_init(|| ok(try_library(&Request::Runtime(TARGET)))).clone();
    let runtime = unit.uses_runtime(kernels).then(runtime);
    let (unit, kernels) = (unit.clone(), kernels.into());
    ImageJob {
        unit,
        kernels,
        target: TARGET,
        facts: Default::default(),
        emit,
        runtime,
        vendor: Default::default(),
    }
}

#[track_caller]
pub fn index(unit: &Unit, kernel: &str) -> u32 {
    unit.kernels.iter().position(|it| it.name == kernel).expect(kernel) as u32
}

#[track_caller]
pub fn refusal(unit: &Unit, kernel: &str) -> String {
    let job = image_job(unit, &[index(unit, kernel)], Emit::Binary);
    compile_image(&job).map(drop).expect_err("it compiled").to_string()
}

pub fn device() -> Box<dyn Device> {
    let settings = Settings::plain(2.try_into().unwrap(), Some(CpuLevel::V2));
    ok(anywarp_runtime::open("cpu", settings))
}

/// A unit with its state. Its constructors and destructors run only when asked.
pub struct Loaded {
    pub unit: Unit,
    pub symbols: HostSymbols,
    state: Option<State>,
    printed: Arc<Mutex<String>>,
    device: Box<dyn Device>,
}

impl Loaded {
    #[track_caller]
    pub fn new(job: &UnitJob) -> Self {
        Self::with_sizes(job, Sizes::default())
    }

    #[track_caller]
    pub fn with_sizes(job: &UnitJob, sizes: Sizes) -> Self {
        let (unit, device, printed) = (unit(job), device(), Arc::<Mutex<String>>::default());
        let log = Arc::clone(&printed);
        let sink = move |printed: Printed<'_>| {
            *log.lock().unwrap() += match printed {
                Printed::Text(text) => str::from_utf8(text).unwrap(),
                _ => "<warning>",
            };
            Ok(())
        };
        let state = ok(State::new(&*device, &unit.state, sizes, Arc::new(sink)));
        Self { unit, symbols: HostSymbols::new(), state, printed, device }
    }

    /// Gives the entry a pointer to `data`, if it has a parameter. The error is the fault's message.
    #[track_caller]
    pub fn launch(
        &self,
        entry: u32,
        [blocks, threads]: [u32; 2],
        data: &mut [i64],
    ) -> Result<(), String> {
        let image = ok(compile_image(&image_job(&self.unit, &[entry], Emit::Binary)));
        let function = ok(self.device.load(&image, &image.kernels[0], &self.symbols));
        let pointer = data.as_mut_ptr().expose_provenance().to_le_bytes();
        let call = Call {
            shape: Shape { grid: [blocks, 1, 1], block: [threads, 1, 1], dimensions: 1 },
            dynamic_shared_bytes: 0,
            arguments: &pointer[..image.kernels[0].signature.argument_bytes as usize],
            state: self.state.as_ref(),
            uses_runtime: self.unit.uses_runtime(&[entry]),
        };
        // SAFETY: each test's kernel takes at most that pointer, and stays within its data.
        unsafe { function.launch(&call) }.map_err(|error| error.to_string())
    }

    #[track_caller]
    pub fn try_run(&self, kernel: &str, shape: [u32; 2], data: &mut [i64]) -> Result<(), String> {
        self.launch(index(&self.unit, kernel), shape, data)
    }

    /// What one thread of the kernel leaves in `N` zeros.
    #[track_caller]
    pub fn run<const N: usize>(&self, kernel: &str) -> [i64; N] {
        let mut data = [0; N];
        ok(self.try_run(kernel, [1, 1], &mut data));
        data
    }

    pub fn construct(&self) -> Result<(), String> {
        self.launch(self.unit.constructor_index().unwrap(), [1, 1], &mut [])
    }

    pub fn destruct(&self) -> Result<(), String> {
        self.launch(self.unit.destructor_index().unwrap(), [1, 1], &mut [])
    }

    /// What has been printed since the last call.
    pub fn printed(&self) -> String {
        std::mem::take(&mut self.printed.lock().unwrap())
    }
}
