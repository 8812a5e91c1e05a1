//! Finding HIP code that assumes 64 lanes.
//!
//! The HIP prelude tells a marker how many lanes each shuffle needs. The number is seldom a literal
//! (`for (int d = 32; d > 0; d /= 2)`), so it is read from an optimised copy of the module. What
//! stays unknown there is checked by the prelude at run time.

use anywarp_core::CompileError;
use anywarp_core::limits::WARP_LANES;
use anywarp_llvm::{Module, Value};

use super::{direct_calls, names, refusal, run_passes};

pub(super) const MARKER: &str = "anywarp.import.needs_lanes";

pub(super) fn refuse_wide_warps(module: &Module<'_>) -> Result<(), CompileError> {
    let Some(marker) = module.function(MARKER) else { return Ok(()) };
    let optimised = module.clone();
    run_passes(&optimised, "default<O2>")?;
    for call in optimised.function(MARKER).map(direct_calls).unwrap_or_default() {
        let needed = call.arguments().first().and_then(|lanes| lanes.as_u64()).unwrap_or(0);
        let function = module.function(&call.block().function().name());
        if let Some(function) = function.filter(|_| needed > WARP_LANES.into()) {
            let place = names::location(call).map(|at| format!(" at {at}")).unwrap_or_default();
            let message = format!(
                "the shuffle{place} assumes {needed} lanes, but a warp has {WARP_LANES}; \
                 use `warpSize`"
            );
            refusal::function(module, function, &message);
        }
    }
    direct_calls(marker).into_iter().for_each(Value::erase);
    Ok(())
}
