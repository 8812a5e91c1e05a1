//! Launching a kernel with an array of pointers to its arguments.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use anywarp::{Argument, Extent, Kernel, Launch, Parameter, Signature, Type, constant};
use smallvec::SmallVec;

use crate::buffer::anywarp_buffer;
use crate::handles::{self, Object};
use crate::module::{anywarp_module, warning_text};
use crate::pointers::{self, giving};
use crate::status::anywarp_status::ANYWARP_ERROR_INVALID_LAUNCH;
use crate::status::{Failure, Result, anywarp_status, boundary};

/// A launch with up to this many arguments allocates nothing.
type List<T> = SmallVec<[T; 16]>;

/// One kernel of a module, which it keeps loaded.
pub struct anywarp_kernel(Kernel);

impl Object for anywarp_kernel {
    const KIND: &str = "a kernel";
}

/// The shape of a launch. The members after `block` may be left as zeros.
#[repr(C)]
pub struct anywarp_launch {
    /// 1 to 3. Past this many, the sizes in `grid` and `block` are 0 or 1.
    pub dimensions: u32,
    /// How many blocks to run, in OpenCL too.
    pub grid: [u32; 3],
    /// How many threads each block has.
    pub block: [u32; 3],
    /// The size of `extern __shared__` memory.
    pub shared_size: usize,
    /// What OpenCL C's get_global_id counts from.
    pub global_offset: [u64; 3],
    /// The indices of the parameters whose values are compiled into the code.
    pub constants: *const usize,
    pub constant_count: usize,
}

impl anywarp_launch {
    fn shape(&self) -> Result<Launch> {
        let dimensions = self.dimensions as usize;
        let extent = |sizes: &[u32; 3]| -> Result<Extent> {
            let problem = match sizes.split_at_checked(dimensions) {
                Some((_, rest)) if dimensions > 0 && rest.iter().any(|&size| size > 1) => {
                    "`grid` or `block` has a size above 1 past that many"
                }
                Some((used, _)) if dimensions > 0 => return Ok(Extent::try_from(used)?),
                _ => "must be 1, 2 or 3",
            };
            let message = format!("`dimensions` is {dimensions}, but {problem}");
            Err(Failure::new(ANYWARP_ERROR_INVALID_LAUNCH, message))
        };
        let launch = Launch::new(extent(&self.grid)?, extent(&self.block)?);
        Ok(launch.shared_bytes(self.shared_size).global_offset(self.global_offset))
    }
}

/// The kernel with this source name, symbol or name expression. It is compiled at its first launch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_module_kernel(
    module: *const anywarp_module,
    name: *const c_char,
    result: *mut *mut anywarp_kernel,
) -> anywarp_status {
    // SAFETY: the header's contract.
    unsafe {
        giving(result, || {
            let module = &handles::get(module, "`module`")?.0;
            Ok(handles::add(anywarp_kernel(module.kernel(pointers::text(name, "name")?)?)))
        })
    }
}

/// Compiles the code that a launch of this shape with no constants would use, and runs nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_kernel_prepare(
    kernel: *mut anywarp_kernel,
    launch: *const anywarp_launch,
) -> anywarp_status {
    boundary(|| {
        let kernel = &handles::get(kernel, "`kernel`")?.0;
        // SAFETY: the header's contract.
        Ok(kernel.prepare(unsafe { pointers::reference(launch, "launch") }?.shape()?)?)
    })
}

/// The back end's warnings about the kernel's code so far, or "". The text lasts until this thread
/// next asks for a module's or a kernel's warnings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_kernel_warnings(
    kernel: *const anywarp_kernel,
    result: *mut *const c_char,
) -> anywarp_status {
    let text = || Ok(warning_text(handles::get(kernel, "`kernel`")?.0.warnings().iter()));
    // SAFETY: the header's contract.
    unsafe { giving(result, text) }
}

/// Runs the kernel, and waits for it. `arguments` has one pointer for each parameter:
///
/// - for a number, vector or struct, to a value of exactly that type;
/// - for a pointer, to an `anywarp_buffer *`, which may be null;
/// - for an OpenCL `local` pointer, to its size in bytes, as a `size_t`.
///
/// On the CPU the kernel runs in your process, and one that is not checked can damage it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_kernel_launch(
    kernel: *mut anywarp_kernel,
    launch: *const anywarp_launch,
    arguments: *mut *mut c_void,
    count: usize,
) -> anywarp_status {
    // SAFETY: the header's contract, and this function's.
    boundary(|| unsafe {
        let kernel = &handles::get(kernel, "`kernel`")?.0;
        let launch = pointers::reference(launch, "launch")?;
        let constants = pointers::array(launch.constants, launch.constant_count, "constants")?;
        let signature = kernel.signature();
        check_counts(signature, count, constants)?;
        let mut values = List::new();
        for (index, &value) in pointers::array(arguments, count, "arguments")?.iter().enumerate() {
            values.push(read(signature, index, value)?);
        }
        with_arguments(&values, constants, |list| Ok(kernel.launch(launch.shape()?, list)?))
    })
}

fn check_counts(kernel: &Signature, given: usize, constants: &[usize]) -> Result<()> {
    let wanted = kernel.parameters.len();
    if given != wanted {
        let plural = if wanted == 1 { "" } else { "s" };
        let message = format!("`{kernel}` takes {wanted} argument{plural}, but got {given}");
        return Err(Failure::invalid(message));
    }
    constants.iter().find(|&&index| index >= wanted).map_or(Ok(()), |index| {
        Err(Failure::invalid(format_args!("`{kernel}` has no parameter {index} to be a constant")))
    })
}

enum Value<'a> {
    Plain(Argument<'a>),
    Buffer(Arc<anywarp_buffer>),
}

/// # Safety
///
/// `value` is null, or points to what [`anywarp_kernel_launch`] asks for this parameter.
unsafe fn read<'a>(kernel: &Signature, index: usize, value: *const c_void) -> Result<Value<'a>> {
    let parameter @ Parameter { ty, .. } = &kernel.parameters[index];
    let subject = format_args!("parameter {index} (`{parameter}`) of `{}`", kernel.name);
    if value.is_null() {
        let message =
            format!("`arguments[{index}]` is null, and must point to a value for {subject}");
        return Err(Failure::invalid(message));
    }
    // SAFETY: it is not null, so it points to a value of the type that each arm reads.
    Ok(Value::Plain(unsafe {
        let bytes = || pointers::array(value.cast::<u8>(), ty.size() as usize, "arguments");
        match ty {
            Type::Pointer { .. } => match value.cast::<*const anywarp_buffer>().read_unaligned() {
                buffer if buffer.is_null() => Argument::null(),
                buffer => {
                    let name = format_args!("the buffer for {subject}");
                    return Ok(Value::Buffer(handles::get(buffer, name)?));
                }
            },
            Type::Local { .. } => Argument::local(value.cast::<usize>().read_unaligned()),
            &Type::Scalar(scalar) => {
                let mut bits = [0; 16];
                bits[..scalar.size() as usize].copy_from_slice(bytes()?);
                Argument::scalar_bits(scalar, u128::from_le_bytes(bits))
            }
            _ => Argument::bytes(bytes()?),
        }
    }))
}

fn with_arguments<'a>(
    values: &[Value<'a>],
    constants: &[usize],
    launch: impl FnOnce(&[Argument<'_>]) -> Result<()>,
) -> Result<()> {
    let mut buffers = List::new();
    for value in values {
        if let Value::Buffer(buffer) = value {
            buffers.push(buffer);
        }
    }
    // Each is locked once and in one order, or launches could deadlock with waiting writes.
    buffers.sort_unstable_by_key(|buffer| Arc::as_ptr(buffer));
    buffers.dedup_by_key(|buffer| Arc::as_ptr(buffer));
    let memory: List<_> = buffers.iter().map(|buffer| buffer.memory()).collect();
    let argument = |value: &Value<'a>| match value {
        Value::Plain(argument) => *argument,
        Value::Buffer(buffer) => {
            let at = buffers.partition_point(|other| Arc::as_ptr(other) < Arc::as_ptr(buffer));
            Argument::from(&*memory[at])
        }
    };
    let mut list: List<_> = values.iter().map(argument).collect();
    constants.iter().for_each(|&index| list[index] = constant(list[index]));
    launch(&list)
}
