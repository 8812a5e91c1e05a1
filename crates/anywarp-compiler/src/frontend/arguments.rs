//! The `clang -cc1` command for a job.
//!
//! Device code is compiled for nvptx64, so that all share one ABI and one address-space map.
//! CUDA is compiled in clang's HIP mode, because only that mode allows device constructors.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;

use anywarp_core::portable::HEADER_DIRECTORY;
use anywarp_core::{CompileError, Define, Language, SourceOptions, Switch, UnitJob};

use super::files::generated_header_path;
use super::opencl;
use crate::{host, shim};

const DEFAULT_CUDA_ARCH: u32 = 890;

/// The first of each list is the default.
const CPP_STANDARDS: &[&str] = &["c++17", "c++11", "c++14", "c++20", "c++23"];
const C_STANDARDS: &[&str] = &["c17", "c99", "c11", "c23"];

const COMMON: &[&str] = &[
    "-D__ANYWARP__ -nostdsysteminc -nobuiltininc -fgnuc-version=4.2.1 -source-date-epoch 0",
    // The shim runs no pass; -O2 asks for IR that is meant to be optimised.
    "-O2 -discard-value-names -relaxed-aliasing",
    "-debug-info-kind=line-tables-only -dwarf-version=4 -fdebug-compilation-dir=.",
    "-ferror-limit 20 -fshow-overloads=best -disable-pragma-debug-crash",
];

const HOST: &[&str] = &[
    // A unit is the same for every CPU level, and its results are too.
    "-target-cpu x86-64-v2 -ffp-contract=off",
    "-mrelocation-model pic -pic-level 2 -fmath-errno",
];

const DEVICE: &[&str] = &[
    // The processor only decides which `__nvvm` built-ins exist.
    "-triple nvptx64-nvidia-cuda -target-cpu sm_90 -target-feature +ptx80",
    "-U__CUDA_ARCH__ -U__NVPTX__ -U__PTX__ -ffp-contract=on -fno-builtin",
    // The importer turns these casts back into plain ones, except those of constants.
    "-fno-strict-float-cast-overflow",
    // Kernels pass uninitialised values to shuffles from the lanes that nobody reads.
    "-no-enable-noundef-analysis",
];

const CUDA_AND_HIP: &[&str] = &[
    "-x hip -fcuda-is-device -fgpu-allow-device-init -fdeclspec -fno-rtti -fno-threadsafe-statics",
    // `new` gives null when the heap is full, and must then construct nothing.
    "-fcheck-new",
    // A function that falls off its end gives some value, and does not take its caller with it.
    "-fno-strict-return",
    // nvcc only warns of these.
    "-Wno-error=c++11-narrowing -Wno-register",
];

const CUDA: &[&str] = &[
    "-U__HIP__ -U__HIPCC__ -U__HIP_DEVICE_COMPILE__",
    "-U__HIP_MEMORY_SCOPE_SINGLETHREAD -U__HIP_MEMORY_SCOPE_WAVEFRONT -U__HIP_MEMORY_SCOPE_AGENT",
    "-U__HIP_MEMORY_SCOPE_WORKGROUP -U__HIP_MEMORY_SCOPE_SYSTEM -U__HIP_MEMORY_SCOPE_CLUSTER",
    "-D__CUDACC__ -D__CUDACC_RTC__ -D__CUDACC_VER_MAJOR__=12 -D__CUDACC_VER_MINOR__=9",
];

#[derive(Default)]
pub(super) struct Command {
    pub arguments: Vec<CString>,
    /// Served at [`generated_header_path`].
    pub generated_headers: Vec<String>,
}

impl Command {
    /// Leaves out declarations that few programs use, and without which those do not compile.
    pub fn first_opencl_attempt(&self) -> Vec<CString> {
        [&self.arguments[..], &[c"-D__ANYWARP_FIRST_ATTEMPT".into()]].concat()
    }

    /// The commands to try in turn if this one fails for OpenCL C.
    pub fn for_other_opencl(&self, job: &UnitJob) -> Vec<Vec<CString>> {
        // Version 1.2 does not reserve `pipe`, and its unqualified pointers are private.
        let older = job.options.standard.is_none().then_some(c"-cl-std=CL1.2");
        // clang declares some functions of images only while their extension has its macro.
        let shown = Some(c"-D__ANYWARP_SHOW_REFUSED");
        let extras = [vec![older], vec![shown], vec![older, shown]].into_iter();
        let command = |extra: Vec<Option<&CStr>>| {
            let extra: Option<Vec<_>> = extra.into_iter().map(|it| it.map(CString::from)).collect();
            Some([self.arguments.clone(), extra?].concat())
        };
        extras.filter_map(command).collect()
    }

    /// The same command for a CUDA or HIP file with host code. As nvcc and hipcc do, it includes the
    /// runtime's header, and what programs count on that to bring in.
    pub fn lenient(&self) -> Result<Vec<CString>, CompileError> {
        let mut command = Self { arguments: self.arguments.clone(), ..Self::default() };
        command.push_words(&["-ferror-limit 0 -fno-spell-checking -Wno-invalid-constexpr"])?;
        command.push_words(&["-Wundef -Wno-error=undef"])?;
        command.include("anywarp/implied.h")?;
        Ok(command.arguments)
    }

    fn push(&mut self, argument: impl AsRef<[u8]>) -> Result<(), CompileError> {
        let has_nul = |_| CompileError::invalid(None, "a compiler option holds a NUL byte");
        self.arguments.push(CString::new(argument.as_ref()).map_err(has_nul)?);
        Ok(())
    }

    /// Only for our own text, since it splits at spaces.
    fn push_words(&mut self, lines: &[&str]) -> Result<(), CompileError> {
        lines.iter().flat_map(|line| line.split(' ')).try_for_each(|word| self.push(word))
    }

    fn include(&mut self, header: &str) -> Result<(), CompileError> {
        self.push_words(&["-include", &format!("{HEADER_DIRECTORY}{header}")])
    }

    fn include_text(&mut self, text: String) -> Result<(), CompileError> {
        self.push_words(&["-include", &generated_header_path(self.generated_headers.len())])?;
        self.generated_headers.push(text);
        Ok(())
    }

    fn undefine(&mut self, name: &str) -> Result<(), CompileError> {
        if macro_identifier(name) != Some(name) {
            let message = format!("cannot undefine {name:?}: it is not a macro name");
            return Err(CompileError::invalid(None, message));
        }
        self.include_text(format!("#undef {name}"))
    }

    /// clang's own `-D` would come before the prelude. Each definition has a file to itself, so
    /// that an open comment or a trailing backslash cannot reach the next one.
    fn define(&mut self, Define { name, value }: &Define) -> Result<(), CompileError> {
        let value = value.as_deref().unwrap_or("1");
        let invalid = |why| CompileError::invalid(None, format!("cannot define {name:?}: {why}"));
        let identifier = macro_identifier(name).ok_or_else(|| invalid("it is not a macro name"))?;
        if value.contains(['\n', '\r', '\0']) {
            return Err(invalid("its value must be one line of text"));
        }
        self.include_text(format!(
            "#undef {identifier}\n#line 1 \"<command line>\"\n#define {name} {value}"
        ))
    }
}

/// The identifier of `NAME` or `NAME(PARAMETERS)`.
fn macro_identifier(name: &str) -> Option<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (identifier, rest) = name.split_at(name.find(|c| !is_word(c)).unwrap_or(name.len()));
    let parameters =
        if rest.is_empty() { rest } else { rest.strip_prefix('(')?.strip_suffix(')')? };
    let is_valid = identifier.starts_with(|c: char| !c.is_ascii_digit())
        && parameters.chars().all(|c| is_word(c) || ", .".contains(c));
    is_valid.then_some(identifier)
}

fn standard(options: &SourceOptions, known: &[&'static str]) -> Result<&'static str, CompileError> {
    let wanted = options.standard.as_deref().unwrap_or(known[0]);
    known.iter().copied().find(|name| name.eq_ignore_ascii_case(wanted)).ok_or_else(|| {
        let known = known.join(", ");
        CompileError::invalid(None, format!("unknown standard {wanted:?}; use one of {known}"))
    })
}

pub(super) fn command_for(job: &UnitJob, is_linked: bool) -> Result<Command, CompileError> {
    let (options, mut command) = (&job.options, Command::default());
    command.push_words(COMMON)?;
    match job.language {
        Language::Cuda | Language::Hip => add_cuda_or_hip(&mut command, job, is_linked)?,
        Language::C | Language::Cpp => add_host(&mut command, job)?,
        Language::OpenCl => add_opencl(&mut command, options)?,
        other => return Err(CompileError::internal(format!("clang cannot compile {other:?}"))),
    }
    if options.fast_math && !options.switches.contains(&Switch::NoFastMath) {
        command.push_words(&["-fapprox-func -freciprocal-math"])?;
    }
    options.switches.iter().try_for_each(|&switch| command.push_words(words_for(switch)))?;
    for directory in &options.include_directories {
        command.push("-I")?;
        // clang would replace a leading `=` with its system root.
        let guard: &[u8] = if directory.as_bytes().starts_with(b"=") { b"./" } else { b"" };
        command.push([guard, directory.as_bytes()].concat())?;
    }
    options.undefines.iter().try_for_each(|name| command.undefine(name))?;
    options.defines.iter().try_for_each(|define| command.define(define))?;
    if matches!(job.language, Language::Cuda | Language::Hip) {
        // It comes after the definitions, because it reads NDEBUG.
        command.include("assert.h")?;
    }
    if options.switches.contains(&Switch::DeviceByDefault) {
        command.push("-D__ANYWARP_DEVICE_BY_DEFAULT")?;
        command.include_text("#pragma clang force_cuda_host_device begin".into())?;
    }
    for header in &options.pre_includes {
        command.push("-include")?;
        command.push(header)?;
    }
    Ok(command)
}

/// They come after the language's own arguments, and so override those.
fn words_for(switch: Switch) -> &'static [&'static str] {
    match switch {
        Switch::NoWarnings => &["-w"],
        Switch::WarningsAreErrors => &["-Werror"],
        Switch::NoContraction => &["-ffp-contract=off"],
        Switch::Relocatable => &["-D__CUDACC_RDC__"],
        Switch::FloatLiterals => &["-cl-single-precision-constant"],
        Switch::Debug => &["-debug-info-kind=standalone"],
        Switch::Int128 => &["-D__CUDACC_RTC_INT128__"],
        Switch::NoFastMath | Switch::DeviceByDefault => &[],
    }
}

fn add_host(command: &mut Command, job: &UnitJob) -> Result<(), CompileError> {
    let (language, standards) =
        if job.language == Language::C { (c"c", C_STANDARDS) } else { (c"c++", CPP_STANDARDS) };
    command.push_words(&["-triple", host::TRIPLE, "-x"])?;
    command.push(language.to_bytes())?;
    command.push_words(HOST)?;
    // As with a compiler's defaults, GNU's extensions and POSIX's functions are available.
    command.push(standard(&job.options, standards)?.replacen('c', "-std=gnu", 1))?;

    let program = CString::new(env!("CLANG_PROGRAM")).map_err(CompileError::internal)?;
    let arguments = [c"--no-default-config", c"-fsyntax-only", c"-x", language, c"source"];
    for pair in shim::plan_clang(&program, host::TRIPLE, &arguments).windows(2) {
        if pair[0] == b"-internal-isystem" || pair[0] == b"-internal-externc-isystem" {
            pair.iter().try_for_each(|argument| command.push(argument))?;
        }
    }
    command.include("anywarp/target.h")
}

fn add_cuda_or_hip(
    command: &mut Command,
    job: &UnitJob,
    is_linked: bool,
) -> Result<(), CompileError> {
    command.push_words(DEVICE)?;
    command.push_words(CUDA_AND_HIP)?;
    if is_linked {
        // Otherwise an explicit instantiation is private, and a template kernel cannot be shared.
        command.push_words(&["-fgpu-rdc -cuid=anywarp"])?;
    }
    command.push(format!("-std={}", standard(&job.options, CPP_STANDARDS)?))?;
    command.push_words(&["-internal-isystem", HEADER_DIRECTORY.trim_end_matches('/')])?;
    if job.language == Language::Hip {
        return command.include("anywarp/hip_prelude.h");
    }
    command.push_words(CUDA)?;
    command.push_words(&["-I", &format!("{HEADER_DIRECTORY}first")])?;
    let arch = job.options.cuda_arch.unwrap_or(DEFAULT_CUDA_ARCH);
    command.push(format!("-D__CUDA_ARCH__={arch}"))?;
    command.include("anywarp/cuda_prelude.h")
}

fn add_opencl(command: &mut Command, options: &SourceOptions) -> Result<(), CompileError> {
    command.push_words(DEVICE)?;
    command.push_words(opencl::ARGUMENTS)?;
    command.push(format!("-cl-std={}", standard(options, opencl::STANDARDS)?))?;
    command.push(opencl::features())?;
    if options.fast_math {
        command.push("-D__FAST_RELAXED_MATH__")?;
    }
    command.include("anywarp/opencl_prelude.h")
}
