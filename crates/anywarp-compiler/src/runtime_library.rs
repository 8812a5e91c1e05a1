//! Building the device runtime library from its embedded source, and linking it into a kernel.

use std::cell::OnceCell;

use anywarp_core::portable::PER_THREAD_ATTRIBUTE;
use anywarp_core::{CompileError, ImageJob, Language, Library, Target, UnitJob};
use anywarp_llvm::{AttributePlace, Context, Module};

use crate::passes::fold_target;
use crate::stages::Stages;
use crate::{frontend, import};

/// The built-ins that the library defines.
pub(crate) const PRINT: &str = "anywarp.printf";
pub(crate) const FAIL_ASSERTION: &str = "anywarp.assert.fail";
pub(crate) const PRINT_MESSAGE: &str = "anywarp.print";
pub(crate) const RECORD_PANIC: &str = "anywarp.panic";
pub(crate) const ALLOCATE: &str = "anywarp.heap.allocate";
pub(crate) const FREE: &str = "anywarp.heap.free";
pub(crate) const BUILTINS: [&str; 6] =
    [PRINT, PRINT_MESSAGE, RECORD_PANIC, FAIL_ASSERTION, ALLOCATE, FREE];

/// The result holds optimised portable bitcode.
pub(crate) fn build(target: Target, stages: &Stages) -> Result<Library, CompileError> {
    let job = UnitJob {
        language: Language::Cuda,
        path: "runtime.cu".into(),
        working_directory: "/".into(),
        source: anywarp_library::RUNTIME_SOURCE.into(),
        options: Default::default(),
        domain: Default::default(),
        links: Default::default(),
    };
    let context = Context::default();
    let module = stages.run("runtime", "", || {
        let module = frontend::parse(&context, &job, false)?.0.module;
        // Without lines of its own, inlined code takes those of the user's call.
        module.strip_debug_info();
        fold_target::run(&module, target);
        import::own_code(&module)?;
        for function in module.functions() {
            if function.attribute(AttributePlace::Function, "noinline").is_some() {
                let mark = context.string_attribute(PER_THREAD_ATTRIBUTE, "");
                function.add_attribute(AttributePlace::Function, mark);
            }
        }
        Ok::<_, CompileError>(module)
    })?;
    stages.gave(&module);
    Ok(Library { contents: module.to_bitcode(), warnings: Vec::new() })
}

/// The library for one image job, which is built only if a kernel needs it and the job lacks it.
pub(crate) struct RuntimeLibrary<'a> {
    job: &'a ImageJob,
    built: OnceCell<Result<Library, CompileError>>,
}

impl<'a> RuntimeLibrary<'a> {
    pub fn new(job: &'a ImageJob) -> Self {
        Self { job, built: OnceCell::new() }
    }

    /// `None` if `module` calls none of it.
    pub fn needed_by(
        &self,
        module: &Module<'_>,
        stages: &Stages,
    ) -> Result<Option<&Library>, CompileError> {
        if BUILTINS.iter().all(|name| module.function(name).is_none()) {
            return Ok(None);
        }
        let built = || self.built.get_or_init(|| build(self.job.target, stages)).as_ref();
        self.job.runtime.as_ref().map_or_else(built, Ok).map(Some).map_err(Clone::clone)
    }
}

/// Defines the built-ins that `module` declares, and no others.
pub(crate) fn link(module: &Module<'_>, library: &Library) -> Result<(), CompileError> {
    let runtime = Module::parse(module.context(), &library.contents, "runtime");
    anywarp_library::link_runtime(module, runtime.map_err(CompileError::internal)?)
}
