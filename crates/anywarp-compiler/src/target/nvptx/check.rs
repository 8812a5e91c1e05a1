//! Refusing what PTX cannot express, before LLVM or the driver would fail without a location.

use std::ops::Range;

use anywarp_core::gpu_abi::Hidden;
use anywarp_core::limits::PRIVATE_BYTES;
use anywarp_core::{CompileError, ImageKernel, NvidiaTarget};
use anywarp_llvm::{Module, Opcode, Ordering, Value};
use anywarp_simt::portable::accessed;

use crate::target::gpu::{self, Gpu};

pub(super) const RULES: Gpu<'static> =
    Gpu { place: "NVIDIA GPUs", private_bytes: PRIVATE_BYTES, is_native: &is_native };

const STATIC_SHARED_BYTES: u64 = 48 << 10;

/// The most that a kernel's parameters may take, before and from [`LARGE_PARAMETERS_PTX`].
const PARAMETER_BYTES: [u64; 2] = [4352, 32764];
const LARGE_PARAMETERS_PTX: u32 = 81;

/// The first word of each instruction of PTX 9.0.
const OPCODES: &str = "abs activemask add addc alloca and applypriority atom bar barrier bfe bfi \
    bfind bmsk bra brev brkpt brx call clusterlaunchcontrol clz cnot copysign cos cp createpolicy \
    cvt cvta discard div dp2a dp4a elect ex2 exit fence fma fns getctarank griddepcontrol isspacep \
    istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min mma mov \
    movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red \
    redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore \
    stacksave stmatrix sub subc suld suq sured sust szext tanh tcgen05 tensormap testp tex tld4 \
    trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin \
    vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma wmma xor";

/// The families of intrinsics that are newer than sm_75 with PTX 7.0, each with its first target. The
/// first match counts. LLVM would fail on them too, but with no location.
const LATER_INTRINSICS: [(&str, &str); 3] = [
    (
        "sm_90+ptx80",
        "cp.async.bulk elect.sync fence.proxy.async mbarrier.arrive.expect mbarrier.expect \
         mbarrier.complete",
    ),
    (
        "sm_90",
        "barrier.cluster fence.sc.cluster getctarank griddepcontrol is_explicit_cluster mapa \
         isspacep.shared.cluster mbarrier.try.wait read.ptx.sreg.cluster read.ptx.sreg.ncluster \
         stmatrix",
    ),
    ("sm_80+ptx70", "cp.async mbarrier redux.sync ff2bf16x2 ff2f16x2 f2bf16 f2tf32"),
];

/// The families that only a target with a suffix has, with the processors that may have one.
const SPECIAL_INTRINSICS: [(&str, Range<u32>); 3] =
    [("wgmma", 90..91), ("setmaxnreg", 90..122), ("tcgen05", 100..111)];

fn is_native(call: Value<'_>) -> bool {
    match call.callee().and_then(Value::intrinsic_name) {
        Some(name) => name.starts_with("llvm.nvvm.") || name == "llvm.arithmetic.fence",
        // `code` has more to say about assembly.
        None => call.called_value().assembly_parts().is_some(),
    }
}

pub(super) fn code<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    target: NvidiaTarget,
) -> Result<(), CompileError> {
    let mut refusals = gpu::check(module, kernel, &RULES);
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        let problem = match instruction.opcode() {
            Some(Opcode::LLVMCall) => {
                assembly_problem(instruction).or_else(|| intrinsic_problem(instruction, target))
            }
            _ => atomic_problem(module, instruction),
        };
        problem.into_iter().for_each(|message| refusals.add(instruction, message));
    }
    refusals.into_result()
}

fn intrinsic_problem(call: Value<'_>, target: NvidiaTarget) -> Option<String> {
    let intrinsic = call.callee()?.intrinsic_name()?;
    let name = intrinsic.strip_prefix("llvm.nvvm.")?;
    let is_among = |families: &str| families.split_whitespace().any(|it| name.starts_with(it));
    let needs = if let Some((_, range)) = SPECIAL_INTRINSICS.iter().find(|it| is_among(it.0)) {
        let has_it =
            |it: &NvidiaTarget| range.contains(&it.sm) && it.processor().ends_with(['a', 'f']);
        let first = NvidiaTarget::all().find(has_it).filter(|_| !has_it(&target))?;
        format!("a target such as `{first}`")
    } else {
        let (first, _) = LATER_INTRINSICS.iter().find(|it| is_among(it.1))?;
        NvidiaTarget::parse(first).filter(|&first| !target.runs(first))?;
        format!("`{first}` or later")
    };
    Some(format!("the intrinsic `{intrinsic}` needs {needs}, and the target is `{target}`"))
}

fn atomic_problem(module: &Module<'_>, access: Value<'_>) -> Option<String> {
    let bytes = module.layout().stored_size_of(accessed(access)?.1);
    let is_atomic = access.is(Opcode::LLVMAtomicCmpXchg)
        || access.ordering() != Ordering::LLVMAtomicOrderingNotAtomic;
    (is_atomic && (bytes > 8 || u64::from(access.alignment()) < bytes)).then(|| {
        "an atomic that is misaligned or wider than 64 bits is not supported on NVIDIA GPUs".into()
    })
}

fn assembly_problem(call: Value<'_>) -> Option<String> {
    let (text, constraints) = call.called_value().assembly_parts()?;
    let is_ours = |constraint: &&str| {
        let letters = constraint.trim_start_matches(['=', '&', '*']);
        constraint.starts_with('~') || letters.chars().all(|c| "cbhrlNqfdinm0123456789".contains(c))
    };
    let why = match constraints.split(',').find(|it| !is_ours(it)) {
        Some(constraint) => format!("PTX has no constraint `{constraint}`"),
        None => format!("`{}` is not a statement of PTX", foreign_statement(&text)?),
    };
    Some(format!("this inline assembly is not for NVIDIA GPUs: {why}"))
}

/// Tells another processor's assembly from PTX, and leaves the details to ptxas.
fn foreign_statement(text: &str) -> Option<String> {
    let lines: Vec<_> = text.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    let text = lines.join("\n");
    let mut pieces = text.split("/*");
    let before_comments = pieces.next().into_iter();
    let text: String =
        before_comments.chain(pieces.filter_map(|it| Some(it.split_once("*/")?.1))).collect();
    let is_foreign = |statement: &&str| {
        // LLVM spells the braces of a block `$(` and `$)`.
        let words = statement.split(|c: char| c.is_whitespace() || "{}()$;".contains(c));
        let is_prefix =
            |word: &&str| word.starts_with('@') || word.ends_with(':') || word.starts_with(':');
        let mut words = words.filter(|word| !word.is_empty());
        let Some(first) =
            words.find(|word| !is_prefix(word) && word.chars().any(char::is_alphabetic))
        else {
            return false;
        };
        let opcode = first.split('.').next().unwrap_or(first);
        let is_known = OPCODES.split(' ').any(|known| known == opcode);
        // A directive has no opcode. A label may hold `${:uid}`, and so be in several words.
        !(opcode.is_empty() || statement.contains(':') || is_known && statement.ends_with(';'))
    };
    text.split_inclusive(';').find(is_foreign).map(|statement| statement.trim().replace('\n', " "))
}

pub(super) fn resources(kernel: &ImageKernel, target: NvidiaTarget) -> Result<(), CompileError> {
    let signature = &kernel.signature;
    let (name, shared) = (&signature.name, kernel.static_shared_bytes);
    let mut bytes = signature.parameters.last().map_or(0, |it| it.offset + it.ty.size());
    if kernel.takes_hidden {
        bytes = bytes.next_multiple_of(align_of::<Hidden>() as u64) + size_of::<Hidden>() as u64;
    }
    let [older, newer] = PARAMETER_BYTES;
    let message = if shared > STATIC_SHARED_BYTES {
        format!(
            "`{name}` has {shared} bytes of static shared memory, and NVIDIA GPUs allow \
             {STATIC_SHARED_BYTES}; dynamic shared memory may be larger"
        )
    } else if bytes > newer {
        format!("the parameters of `{name}` take {bytes} bytes, and NVIDIA GPUs allow {newer}")
    } else if bytes > older && target.ptx < LARGE_PARAMETERS_PTX {
        format!(
            "the parameters of `{name}` take {bytes} bytes, and more than {older} need the target \
             `{}+ptx{LARGE_PARAMETERS_PTX}` or a driver for CUDA 12.1",
            target.processor()
        )
    } else if signature.parameters.iter().any(|it| it.ty.size() == 0) {
        format!("`{name}` has a parameter of no size, which PTX does not allow")
    } else {
        return Ok(());
    };
    Err(CompileError::limit(signature.location.clone(), message))
}
