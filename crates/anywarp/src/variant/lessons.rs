//! What earlier processes have learned about one piece of code.
//!
//! A lesson is only advice. Its facts are checked against each launch like any others, and the
//! compiler refuses those that do not fit the kernel.

use anywarp_core::{Digest, Facts};
use serde::{Deserialize, Serialize};

use super::Home;
use super::actual::Actual;
use super::trial::Trial;
use super::watch::weight;
use crate::Compiler;

/// The latest this many are stored.
const STORED: usize = 16;

/// How far the variant for some facts has come.
#[derive(Serialize, Deserialize)]
pub(super) enum Progress {
    /// So many processes have begun to compile it.
    Begun(u32),
    /// Its process ended first.
    OnTrial(Trial),
    Faster,
    NoFaster,
}

type Lesson = (Facts, Progress);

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
        let kernel = (module.program.unit(), home.kernel, home.takes_offset);
        let key = compiler.record_key(&(kernel, target, base)).ok();
        let mut unused: Vec<Lesson> = key.and_then(|key| compiler.record(key)).unwrap_or_default();
        unused.retain(|(facts, _)| facts.arrays == base.arrays);
        Self { compiler, key, unused }
    }

    /// Gives, once, a lesson that holds for this launch and has more [`weight`] than `served`: one
    /// that was faster before any other, and else the one that assumes most.
    pub fn take(&mut self, launch: &Actual<'_>, served: usize) -> Option<Lesson> {
        let fits = |facts: &Facts| weight(facts) > served && launch.meets(facts);
        let rank = |(facts, was): &Lesson| (matches!(was, Progress::Faster), weight(facts));
        let fitting = self.unused.iter().enumerate().filter(|(_, lesson)| fits(&lesson.0));
        let (at, _) = fitting.max_by_key(|(_, lesson)| rank(lesson))?;
        Some(self.unused.remove(at))
    }

    /// Keeps what other processes have stored meanwhile. Of two that write at once, one is lost.
    pub fn write(&self, facts: &Facts, progress: Progress) {
        use Progress::*;
        let Some(key) = self.key else { return };
        let mut stored: Vec<Lesson> = self.compiler.record(key).unwrap_or_default();
        let earlier = stored.iter().position(|(known, _)| known == facts);
        let progress = match (earlier.map(|at| stored.remove(at).1), progress) {
            (Some(Begun(earlier)), Begun(more)) => Begun(earlier.saturating_add(more)),
            (Some(verdict @ (Faster | NoFaster)), Begun(_) | OnTrial(_)) => verdict,
            (_, progress) => progress,
        };
        stored.push((facts.clone(), progress));
        stored.drain(..stored.len().saturating_sub(STORED));
        self.compiler.set_record(key, &stored);
    }
}
