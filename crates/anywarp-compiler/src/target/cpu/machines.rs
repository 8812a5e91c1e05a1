//! Keeps a code generator between jobs, since filling its tables takes milliseconds.

use std::sync::{Mutex, PoisonError};

use anywarp_core::{CompileError, CpuLevel};
use anywarp_llvm::{CodeForm, Context, Module, TargetMachine};

static IDLE: Mutex<Option<(CpuLevel, TargetMachine)>> = Mutex::new(None);

pub(super) fn with<T>(
    level: CpuLevel,
    work: impl FnOnce(&TargetMachine) -> Result<T, CompileError>,
) -> Result<T, CompileError> {
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = idle().take_if(|(kept, _)| *kept == level);
    let machine = kept.map_or_else(|| super::processor::machine(level), |(_, it)| Ok(it))?;
    let result = work(&machine)?;
    *idle() = Some((level, machine));
    Ok(result)
}

/// A loop with a constant in memory, which is what makes the generator fill its last tables.
const SAMPLE: &str = "
define void @sample(ptr %values, i64 %count) {
start:
  br label %loop
loop:
  %at = phi i64 [0, %start], [%next, %loop]
  %address = getelementptr <4 x i32>, ptr %values, i64 %at
  %value = load <4 x i32>, ptr %address
  %changed = add <4 x i32> %value, <i32 1, i32 2, i32 3, i32 5>
  store <4 x i32> %changed, ptr %address
  %next = add i64 %at, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %end
end:
  ret void
}";

/// Gets the generator ready, for another thread's first job. It must end before any job that links
/// begins, since lld resets the options that it reads.
pub fn prepare_cpu_generator(level: CpuLevel) -> Result<(), CompileError> {
    let context = Context::default();
    with(level, |machine| {
        let sample = Module::parse(&context, SAMPLE.as_bytes(), "sample");
        let sample = sample.map_err(CompileError::internal)?;
        machine.adopt(&sample);
        super::processor::describe_processor(&sample, level);
        machine.generate(&sample, CodeForm::Object).map(drop).map_err(CompileError::internal)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_compiles_at_every_level() {
        CpuLevel::ALL.into_iter().for_each(|level| prepare_cpu_generator(level).unwrap());
    }
}
