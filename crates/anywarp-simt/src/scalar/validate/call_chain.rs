//! How a kernel reaches an instruction, through inlined calls and real ones.

use std::collections::VecDeque;
use std::iter::successors;

use anywarp_core::portable::is_library_file;
use anywarp_core::{Diagnostic, Location};
use anywarp_llvm::{SourceLine, Value};
use rustc_hash::FxHashMap;

/// For each function that stays a call, the last call on a shortest path to it from the kernel.
pub struct CallChains<'c>(FxHashMap<Value<'c>, Value<'c>>);

impl<'c> CallChains<'c> {
    pub fn from(kernel: Value<'c>) -> Self {
        let (mut calls, mut pending) = (FxHashMap::default(), VecDeque::from([kernel]));
        while let Some(function) = pending.pop_front() {
            for call in function.instructions() {
                let Some(callee) = call.callee().filter(|&callee| callee != kernel) else {
                    continue;
                };
                calls.entry(callee).or_insert_with(|| {
                    pending.push_back(callee);
                    call
                });
            }
        }
        Self(calls)
    }

    /// An error at the user's line of `instruction`, with a line of detail for each function.
    pub fn error(&self, instruction: Value<'c>, message: String) -> Diagnostic {
        let caller = |at: &Value<'c>| self.0.get(&at.block().function()).copied();
        let mut frames: Vec<_> =
            successors(Some(instruction), caller).flat_map(Value::frames).collect();
        frames.retain(|frame| !is_library_file(&frame.line.file));
        // clang gives an OpenCL kernel a twin of the same name that holds its body.
        frames.dedup_by(|outer, inner| outer.function == inner.function);
        let place = |SourceLine { file, line, column }: SourceLine| Location { file, line, column };

        let known = frames.iter().find(|frame| frame.line.line > 0).or(frames.first());
        let mut diagnostic = Diagnostic::error(known.map(|it| place(it.line.clone())), message);
        for (depth, frame) in frames.into_iter().filter(|it| !it.function.is_empty()).enumerate() {
            diagnostic.detail += &match depth {
                0 => format!("  in `{}`\n", frame.function),
                _ => format!("  called from `{}` at {}\n", frame.function, place(frame.line)),
            };
        }
        diagnostic
    }
}
