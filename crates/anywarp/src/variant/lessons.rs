//! What earlier processes have learned about one piece of code.
//!
//! A lesson is only advice. Its facts are checked against each launch like any others, and the
//! compiler refuses those that do not fit the kernel.

use anywarp_core::{Digest, Facts};

use super::Home;
use super::actual::Actual;
use super::watch::weight;
use crate::Compiler;

/// The latest this many are stored.
const STORED: usize = 16;

/// Facts that were proposed, and whether their variant was faster, if its trial ended.
type Lesson = (Facts, Option<bool>);

pub(super) struct Lessons {
    compiler: Compiler,
    key: Option<Digest>,
    /// The oldest first.
    unused: Vec<Lesson>,
}

impl Lessons {
    pub fn read(home: Home<'_>, base: &Facts) -> Self {
        let (compiler, module) = (home.compiler().clone(), home.module);
        let target = module.program.target_on(&module.device);
        let key = compiler.record_key(&(module.program.unit(), home.kernel, target, base)).ok();
        let mut unused: Vec<Lesson> = key.and_then(|key| compiler.record(key)).unwrap_or_default();
        unused.retain(|(facts, _)| facts.arrays == base.arrays);
        Self { compiler, key, unused }
    }

    /// Gives, once, a lesson that holds for this launch and has more [`weight`] than `served`: one
    /// that was faster before any other, and else the one that assumes most.
    pub fn take(&mut self, launch: &Actual<'_>, served: usize) -> Option<Lesson> {
        let lessons = self.unused.iter().enumerate();
        let fitting =
            lessons.filter(|(_, (facts, _))| weight(facts) > served && launch.meets(facts));
        let (at, _) =
            fitting.max_by_key(|(_, (facts, was))| (*was == Some(true), weight(facts)))?;
        Some(self.unused.remove(at))
    }

    /// Keeps what other processes have stored meanwhile. Of two that write at once, one is lost.
    pub fn write(&self, facts: &Facts, verdict: Option<bool>) {
        let Some(key) = self.key else { return };
        let mut stored: Vec<Lesson> = self.compiler.record(key).unwrap_or_default();
        let earlier = stored.iter().position(|(known, _)| known == facts);
        let verdict = verdict.or(earlier.and_then(|at| stored.remove(at).1));
        stored.push((facts.clone(), verdict));
        stored.drain(..stored.len().saturating_sub(STORED));
        self.compiler.set_record(key, &stored);
    }
}
