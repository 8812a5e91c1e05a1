//! The options of NVRTC, and those of nvcc and hipRTC that concern device code.

use anywarp_core::{SourceOptions, Switch};

use super::Effect::{Does, Ignored, IgnoredValue, Refused, Sets, Value};
use super::Flag;

pub(super) const FLAGS: &[Flag] = &[
    Flag("--gpu-architecture -arch", Value(architecture)),
    Flag("--use_fast_math -use_fast_math", Does(|options| options.fast_math = true)),
    Flag("--fmad -fmad", Value(|it, value| set(it, Switch::NoContraction, !boolean(value)?))),
    Flag("--prec-div -prec-div --prec-sqrt -prec-sqrt", Value(precise)),
    // Flushing is a licence to lose subnormal numbers, and keeping them is within it.
    Flag("--ftz -ftz", Value(|_, value| boolean(value).map(drop))),
    Flag("--device-as-default-execution-space -default-device", Sets(Switch::DeviceByDefault)),
    Flag(
        "--no-source-include -no-source-include",
        Refused("`#include \"...\"` always looks beside the source's path"),
    ),
    Flag("--device-c -dc", Sets(Switch::Relocatable)),
    Flag("--device-w -dw", Does(|options| _ = options.switches.remove(&Switch::Relocatable))),
    Flag(
        "--relocatable-device-code -rdc",
        Value(|options, value| set(options, Switch::Relocatable, boolean(value)?)),
    ),
    Flag("--device-int128 -device-int128", Sets(Switch::Int128)),
    Flag("--device-float128 -device-float128", Refused("kernels have no 128-bit float")),
    Flag("--optix-ir -optix-ir", Refused("anywarp does not compile for OptiX")),
    Flag(
        "--restrict -restrict --device-debug -G --generate-line-info -lineinfo \
         --extensible-whole-program -ewp --extra-device-vectorization -extra-device-vectorization \
         --dlink-time-opt -dlto --gen-opt-lto -gen-opt-lto --no-cache -no-cache --pch -pch \
         --display-error-number -err-no --no-display-error-number -no-err-no --minimal -minimal \
         --fdevice-syntax-only -fdevice-syntax-only --expt-relaxed-constexpr \
         -expt-relaxed-constexpr --extended-lambda -extended-lambda --expt-extended-lambda \
         -expt-extended-lambda -m64",
        Ignored,
    ),
    Flag(
        "--ptxas-options -Xptxas --maxrregcount -maxrregcount --dopt -dopt --Ofast-compile -Ofc \
         --modify-stack-limit -modify-stack-limit --jump-table-density -jtd \
         --device-stack-protector -device-stack-protector --frandom-seed -frandom-seed \
         --builtin-move-forward -builtin-move-forward --builtin-initializer-list \
         -builtin-initializer-list --create-pch -create-pch --use-pch -use-pch --pch-dir -pch-dir \
         --pch-verbose -pch-verbose --pch-messages -pch-messages --instantiate-templates-in-pch \
         -instantiate-templates-in-pch --optimization-info -opt-info --diag-error -diag-error \
         --diag-suppress -diag-suppress --diag-warn -diag-warn --brief-diagnostics -brief-diag \
         --time -time --split-compile -split-compile --fdevice-time-trace -fdevice-time-trace \
         --compiler-options -Xcompiler -Xcudafe",
        IgnoredValue,
    ),
];

pub(super) const HIP_FLAGS: &[Flag] = &[
    Flag("-ffast-math", Does(|options| options.fast_math = true)),
    Flag("-ffp-contract", Value(|it, value| set(it, Switch::NoContraction, value == "off"))),
    Flag("-fgpu-rdc", Sets(Switch::Relocatable)),
    Flag("--offload-arch -mcpu", IgnoredValue),
    Flag(
        "-fno-gpu-rdc -munsafe-fp-atomics -mno-unsafe-fp-atomics -fgpu-flush-denormals-to-zero \
         -mcumode -mno-cumode -mno-wavefrontsize64 -fPIC",
        Ignored,
    ),
    Flag("-mwavefrontsize64", Refused("a warp has 32 lanes")),
];

fn boolean(value: &str) -> Result<bool, &'static str> {
    match value {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err("takes true or false"),
    }
}

fn set(options: &mut SourceOptions, switch: Switch, is_on: bool) -> Result<(), &'static str> {
    _ = if is_on { options.switches.insert(switch) } else { options.switches.remove(&switch) };
    Ok(())
}

/// An exact result is within what `false` allows.
fn precise(options: &mut SourceOptions, value: &str) -> Result<(), &'static str> {
    options.switches.extend(boolean(value)?.then_some(Switch::NoFastMath));
    Ok(())
}

fn architecture(options: &mut SourceOptions, name: &str) -> Result<(), &'static str> {
    if name == "native" || name.starts_with("gfx") {
        options.cuda_arch = None;
        return Ok(());
    }
    let number = name.strip_prefix("sm_").or_else(|| name.strip_prefix("compute_"));
    let number = number.and_then(|it| it.trim_end_matches(['a', 'f']).parse::<u8>().ok());
    let number = number.ok_or("takes an architecture such as sm_90 or compute_75")?;
    options.cuda_arch = Some(u32::from(number) * 10);
    Ok(())
}
