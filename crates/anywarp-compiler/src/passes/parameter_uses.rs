//! Finds what each kernel does with its parameters, which decides the facts that it can use.
//!
//! Every access is traced back to where its address came from. An address that was loaded from
//! memory or made from a number is *stray*: it may point into any buffer.

use anywarp_core::{CompileError, ParameterUse, Signature};
use anywarp_llvm::{AttributePlace, Module, Opcode, Value, ValueKind};
use anywarp_simt::portable::{Builtin, callees, is_plain_access, reverse_post_order};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::runtime_library::{FAIL_ASSERTION, PRINT, PRINT_MESSAGE, RECORD_PANIC};

/// Nothing here exploits behaviour that LLVM leaves undefined and portable IR defines.
const PIPELINE: &str = "function(sroa,dce)";
const ALLOCATE: &str = "anywarp.heap.allocate";
/// The starts of the names of intrinsics that take a pointer and neither use nor keep it.
const HINTS: &[&str] = &["llvm.lifetime.", "llvm.invariant.", "llvm.objectsize", "llvm.prefetch"];

/// `unit` is closed, so all its calls are direct.
pub(crate) fn run(
    unit: &Module<'_>,
    kernels: &[Signature],
) -> Result<Vec<Vec<ParameterUse>>, CompileError> {
    if kernels.iter().all(|kernel| kernel.parameters.is_empty()) {
        return Ok(Vec::new());
    }
    let copy = unit.clone();
    copy.strip_debug_info();
    copy.run_passes(PIPELINE, None).map_err(CompileError::internal)?;
    let of = |kernel: &Signature| copy.function(&kernel.symbol).map(uses).unwrap_or_default();
    Ok(kernels.iter().map(of).collect())
}

fn uses(kernel: Value<'_>) -> Vec<ParameterUse> {
    let mut accesses = Accesses::default();
    let functions = reverse_post_order([kernel], callees);
    functions.iter().flat_map(|function| function.instructions()).for_each(|it| accesses.add(it));
    let (read, written) = (accesses.trace(&accesses.read), accesses.trace(&accesses.written));
    let mut observed = accesses.trace(&accesses.observed).values;
    let parameters = kernel.parameters();
    for pair in &accesses.compared {
        // Two addresses within one array compare alike wherever that array is.
        let Origins { values, has_stray } = accesses.trace(pair);
        let is_array = |it: &&Value<'_>| parameters.contains(it) || is_own_memory(**it);
        if has_stray || values.iter().filter(is_array).count() > 1 {
            observed.extend(values);
        }
    }
    let has_unseen_writes = written.has_stray || accesses.is_opaque;
    let has_unseen_reads = read.has_stray || accesses.prints;
    let describe = |(index, parameter): (u32, &Value<'_>)| {
        let is_written = written.values.contains(parameter);
        let is_by_value = kernel.attribute(AttributePlace::Parameter(index), "byval").is_some();
        let (is_used, is_pointer) = (parameter.is_used(), parameter.ty().is_pointer());
        let is_private = !is_written || !(has_unseen_reads || accesses.has_barriers);
        ParameterUse {
            is_used,
            is_written,
            can_fold_contents: is_pointer
                && !is_written
                && !observed.contains(parameter)
                && (is_by_value || !has_unseen_writes),
            // LLVM takes `noalias` to rule out the writes of other threads and kernels too.
            can_be_distinct: is_used
                && is_pointer
                && !is_by_value
                && is_private
                && !has_unseen_writes
                && !accesses.has_atomics,
        }
    };
    (0..).zip(&parameters).map(describe).collect()
}

/// All that a kernel and its callees do with addresses.
#[derive(Default)]
struct Accesses<'c> {
    read: Vec<Value<'c>>,
    written: Vec<Value<'c>>,
    /// Addresses that are kept, turned into numbers, or read in a way that expects changes.
    observed: Vec<Value<'c>>,
    compared: Vec<[Value<'c>; 2]>,
    /// The arguments of each parameter, and the results of each function.
    inputs: FxHashMap<Value<'c>, Vec<Value<'c>>>,
    has_barriers: bool,
    /// Also fences and volatile accesses.
    has_atomics: bool,
    /// There is assembly, or a call of something unknown.
    is_opaque: bool,
    /// `%s` reads through an address in memory.
    prints: bool,
}

struct Origins<'c> {
    /// Every value that the addresses may derive from.
    values: FxHashSet<Value<'c>>,
    has_stray: bool,
}

impl<'c> Accesses<'c> {
    fn add(&mut self, instruction: Value<'c>) {
        use Opcode::*;
        let pointers = || instruction.operands().into_iter().filter(|&it| is_address(it));
        match instruction.opcode() {
            Some(LLVMLoad) if is_plain_access(instruction) => self.read.extend(pointers()),
            Some(LLVMLoad) => {
                self.has_atomics = true;
                self.read.extend(pointers());
                self.observed.extend(pointers());
            }
            Some(LLVMStore) => {
                self.has_atomics |= !is_plain_access(instruction);
                self.written.push(instruction.operand(1));
                self.observed.extend(Some(instruction.operand(0)).filter(|&it| is_address(it)));
            }
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence | LLVMVAArg) => {
                self.has_atomics = true;
                self.written.extend(pointers().take(1));
                self.observed.extend(pointers());
            }
            Some(LLVMICmp) if is_address(instruction.operand(0)) => {
                self.compared.push([instruction.operand(0), instruction.operand(1)]);
            }
            Some(LLVMRet) => {
                self.inputs.entry(instruction.block().function()).or_default().extend(pointers());
            }
            Some(LLVMCall) => self.add_call(instruction),
            opcode if opcode.is_some_and(passes_on) => {}
            _ => self.observed.extend(pointers()),
        }
    }

    fn add_call(&mut self, call: Value<'c>) {
        let arguments = call.arguments();
        let pointers = || arguments.iter().copied().filter(|&it| is_address(it));
        let callee = call.callee();
        if let Some(callee) = callee.filter(|it| !it.is_declaration()) {
            let parameters = callee.parameters();
            self.is_opaque |= parameters.len() != arguments.len();
            self.observed.extend(arguments.iter().skip(parameters.len()));
            for (index, (parameter, &argument)) in (0..).zip(parameters.into_iter().zip(&arguments))
            {
                if callee.attribute(AttributePlace::Parameter(index), "byval").is_some() {
                    self.read.push(argument);
                }
                self.inputs.entry(parameter).or_default().push(argument);
            }
            return;
        }
        let name = callee.map(Value::name).unwrap_or_default();
        let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let is_copy = starts(&["llvm.memcpy", "llvm.memmove", "llvm.memset"]);
        if let Some(builtin) = Builtin::called_by(call) {
            self.has_barriers |= builtin.synchronises();
        } else if is_copy && arguments.last().is_some_and(|is_volatile| is_volatile.is_zero()) {
            self.written.extend(pointers().take(1));
            self.read.extend(pointers().skip(1));
        } else if [PRINT, PRINT_MESSAGE, RECORD_PANIC, FAIL_ASSERTION].contains(&name.as_str()) {
            // What a panic reads can change only its message.
            self.prints |= name == PRINT || name == PRINT_MESSAGE;
            self.read.extend(pointers());
        } else if !starts(HINTS) {
            self.is_opaque |= !starts(&["llvm.", "anywarp."])
                || starts(&["llvm.nvvm.", "llvm.amdgcn.", "anywarp.host."]);
            self.has_atomics |= is_copy;
            self.written.extend(pointers());
            self.observed.extend(pointers());
        }
    }

    fn trace(&self, addresses: &[Value<'c>]) -> Origins<'c> {
        let mut origins = Origins { values: FxHashSet::default(), has_stray: false };
        let mut pending = addresses.to_vec();
        while let Some(value) = pending.pop() {
            if !origins.values.insert(value) || is_own_memory(value) {
                continue;
            }
            let callee = value.callee().filter(|callee| !callee.is_declaration());
            if callee.is_some() || value.kind() == ValueKind::LLVMArgumentValueKind {
                pending.extend(self.inputs.get(&callee.unwrap_or(value)).into_iter().flatten());
            } else if value.opcode().or(value.constant_opcode()).is_some_and(passes_on) {
                pending.extend(value.operands().into_iter().filter(|&it| is_address(it)));
            } else {
                origins.has_stray |= !(value.is_undef() || value.is_constant() && value.is_zero());
            }
        }
        origins
    }
}

fn is_address(value: Value<'_>) -> bool {
    value.ty().scalar().is_pointer()
}

/// Whether the result points where an operand does.
fn passes_on(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast | LLVMFreeze | LLVMPHI | LLVMSelect
    )
}

/// Whether this is the start of memory in which no buffer lies.
fn is_own_memory(value: Value<'_>) -> bool {
    value.is_global_variable()
        || value.is(Opcode::LLVMAlloca)
        || matches!(Builtin::called_by(value), Some(Builtin::State | Builtin::DynamicShared))
        || value.callee().is_some_and(|callee| callee.name() == ALLOCATE)
}
