//! Variants that nobody asked for: proposed by a [`Watch`], compiled in the background, kept if they
//! win a [`Trial`], and remembered for the next process.
//!
//! Nothing here waits for a compile or another launch, and no failure here reaches the application.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anywarp_core::{Facts, Image};
use anywarp_runtime::Event;

use super::actual::Actual;
use super::lessons::{Lessons, Progress};
use super::trial::Trial;
use super::watch::{Watch, weight};
use super::{Choice, Code, Home, VariantState};
use crate::{Result, lock};

/// How many variants one process makes on top of one piece of code.
const VARIANTS: usize = 4;
/// How many timed launches may be waiting in streams.
const QUEUED_PROBES: usize = 32;
/// After so many processes have ended during a compile, each must run longer than the last to begin it.
const EAGER_STARTS: u32 = 2;

pub(super) struct Automatic {
    /// Filled once and in order, so that a launch finds its own without a lock.
    kept: [OnceLock<Box<Kept>>; VARIANTS],
    /// How many launches pass before one takes the lock. Threads may miscount it.
    pause: AtomicU32,
    state: Mutex<State>,
}

struct Kept {
    facts: Facts,
    code: Arc<Code>,
}

struct State {
    /// What the code underneath was asked to assume, and the [`weight`] of what it does assume.
    base: (Facts, usize),
    lessons: Lessons,
    watch: Option<Watch>,
    attempts: Vec<Attempt>,
    /// How many more may be compiled or loaded.
    allowance: usize,
    queued: VecDeque<(Purpose, [Arc<dyn Event>; 2])>,
}

struct Attempt {
    facts: Facts,
    stage: Stage,
}

enum Stage {
    /// One that an earlier process has kept needs no trial.
    Compiling {
        image: Arc<OnceLock<Result<Arc<Image>>>>,
        trial: Option<Trial>,
    },
    OnTrial(Arc<Code>, Trial),
    Kept,
    Dropped,
}

/// Asks for the time of one launch.
pub(crate) struct Probe<'a>(&'a Automatic, Purpose);

#[derive(Clone, Copy)]
enum Purpose {
    Watch,
    Trial { attempt: usize, is_candidate: bool },
}

impl Probe<'_> {
    pub fn took(self, time: Duration) {
        if let Ok(mut state) = self.0.state.try_lock() {
            self.0.add_time(&mut state, self.1, time);
        }
    }

    /// For a launch that lies between these two events of a stream.
    pub fn queued(self, start: Arc<dyn Event>, end: Arc<dyn Event>) {
        if let Ok(mut state) = self.0.state.try_lock() {
            state.queued.push_back((self.1, [start, end]));
        }
    }
}

impl Automatic {
    /// `assumed` is all or part of `asked`.
    pub fn new(home: Home<'_>, asked: &Facts, assumed: &Facts) -> Self {
        let state = State {
            base: (asked.clone(), weight(assumed)),
            lessons: Lessons::read(home, asked),
            watch: None,
            attempts: Vec::new(),
            allowance: VARIANTS,
            queued: VecDeque::new(),
        };
        Self { kept: Default::default(), pause: 0.into(), state: state.into() }
    }

    pub fn variants(&self) -> Vec<(Facts, VariantState)> {
        let describe = |Attempt { facts, stage }: &Attempt| {
            let state = match stage {
                Stage::Compiling { .. } => VariantState::Compiling,
                Stage::OnTrial(..) => VariantState::OnTrial,
                Stage::Kept => VariantState::Kept,
                Stage::Dropped => VariantState::Dropped,
            };
            (facts.clone(), state)
        };
        lock(&self.state).attempts.iter().map(describe).collect()
    }

    /// `base` is right for the launch.
    #[inline]
    pub fn choose<'a>(&'a self, home: Home<'_>, launch: &Actual<'_>, base: &'a Code) -> Choice<'a> {
        let (on_trial, probe) = match self.pause.load(Ordering::Relaxed).checked_sub(1) {
            Some(pause) => {
                self.pause.store(pause, Ordering::Relaxed);
                (None, None)
            }
            None => self.attend(home, launch),
        };
        let kept = self.kept.iter().map_while(OnceLock::get);
        let latest = kept.filter(|kept| launch.meets(&kept.facts)).last();
        Choice { base, kept: latest.map(|kept| &*kept.code), on_trial, probe }
    }

    #[cold]
    fn attend(
        &self,
        home: Home<'_>,
        launch: &Actual<'_>,
    ) -> (Option<Arc<Code>>, Option<Probe<'_>>) {
        let Ok(mut guard) = self.state.try_lock() else { return (None, None) };
        if home.compiler().check_process().is_err() {
            return (None, None);
        }
        let state = &mut *guard;
        self.collect_times(state);
        let met = state.attempts.iter().map(|it| &it.facts).filter(|facts| launch.meets(facts));
        let mut served = met.map(weight).fold(state.base.1, usize::max);
        if let Some((facts, progress)) = state.lessons.take(launch, served) {
            served = state.resume(home, launch, facts, progress).unwrap_or(served);
        }
        let has_room = state.queued.len() < QUEUED_PROBES;
        let probe = |purpose| has_room.then_some(Probe(self, purpose));
        for attempt in 0..state.attempts.len() {
            if !launch.meets(&state.attempts[attempt].facts) {
                continue;
            }
            self.load_if_ready(home, state, attempt);
            if let (Stage::OnTrial(code, trial), true) =
                (&mut state.attempts[attempt].stage, has_room)
            {
                let is_candidate = trial.next_turn();
                let code = is_candidate.then(|| Arc::clone(code));
                return (code, probe(Purpose::Trial { attempt, is_candidate }));
            }
        }

        let watch = state.watch.get_or_insert_with(|| Watch::new(launch));
        let proposal = watch.see(launch, served);
        let pause = watch.pause();
        if let Some(facts) = proposal.and_then(|facts| state.complete(facts, served)) {
            let image = home.cached(&facts);
            state.begin(home, facts, image, Some(Trial::default()));
        }
        let is_over = state.allowance == 0
            && state.attempts.iter().all(|it| matches!(it.stage, Stage::Kept | Stage::Dropped));
        self.pause.store(if is_over { u32::MAX } else { pause }, Ordering::Relaxed);
        (None, probe(Purpose::Watch).filter(|_| state.allowance > 0))
    }

    fn collect_times(&self, state: &mut State) {
        let is_done = |end: &Arc<dyn Event>| !matches!(end.has_happened(), Ok(false));
        while state.queued.front().is_some_and(|(_, [_, end])| is_done(end)) {
            let Some((purpose, [start, end])) = state.queued.pop_front() else { break };
            if let Ok(Some(time)) = end.wait().and_then(|()| end.time_since(&*start)) {
                self.add_time(state, purpose, time);
            }
        }
    }

    fn add_time(&self, state: &mut State, purpose: Purpose, time: Duration) {
        let Purpose::Trial { attempt, is_candidate } = purpose else {
            return state.watch.iter_mut().for_each(|watch| watch.add_time(time));
        };
        let Attempt { facts, stage } = &mut state.attempts[attempt];
        let Stage::OnTrial(code, trial) = stage else { return };
        let Some(is_faster) = trial.add(is_candidate, time) else { return };
        tracing::info!(?facts, is_faster, "tried a variant");
        *stage = if is_faster { self.keep(facts, Arc::clone(code)) } else { Stage::Dropped };
        state.lessons.write(facts, if is_faster { Progress::Faster } else { Progress::NoFaster });
    }

    fn load_if_ready(&self, home: Home<'_>, state: &mut State, attempt: usize) {
        let Attempt { facts, stage } = &mut state.attempts[attempt];
        let Stage::Compiling { image, trial } = stage else { return };
        let Some(image) = image.get() else { return };
        *stage = match image.clone().and_then(|image| home.load(&image)) {
            Ok(code) => match trial.take() {
                Some(trial) => Stage::OnTrial(code.into(), trial),
                None => {
                    tracing::info!(?facts, "loaded a remembered variant");
                    self.keep(facts, code.into())
                }
            },
            Err(error) => {
                tracing::info!(?facts, %error, "gave up a variant");
                Stage::Dropped
            }
        };
    }

    /// The state's lock is held.
    fn keep(&self, facts: &Facts, code: Arc<Code>) -> Stage {
        let Some(slot) = self.kept.iter().find(|slot| slot.get().is_none()) else {
            return Stage::Dropped;
        };
        slot.get_or_init(|| Box::new(Kept { facts: facts.clone(), code }));
        Stage::Kept
    }
}

impl State {
    /// Makes a proposal into the facts of a new variant, if one is allowed and worth it.
    fn complete(&self, mut facts: Facts, served: usize) -> Option<Facts> {
        // The last has to serve all that is to come, so it leaves out whatever has ever changed.
        for Attempt { facts: earlier, .. } in self.attempts.iter().filter(|_| self.allowance == 1) {
            facts.values.retain(|value| earlier.values.contains(value));
            facts.block = facts.block.filter(|_| facts.block == earlier.block);
            facts.grid = facts.grid.filter(|_| facts.grid == earlier.grid);
        }
        facts.arrays.clone_from(&self.base.0.arrays);
        (self.allowance > 0 && weight(&facts) > served).then_some(facts)
    }

    /// Goes on where an earlier process stopped, and gives the facts' weight unless it is too soon.
    fn resume(
        &mut self,
        home: Home<'_>,
        launch: &Actual<'_>,
        facts: Facts,
        progress: Progress,
    ) -> Option<usize> {
        let served = weight(&facts);
        if matches!(progress, Progress::NoFaster) || self.allowance == 0 {
            self.attempts.push(Attempt { facts, stage: Stage::Dropped });
            return Some(served);
        }
        let image = home.cached(&facts);
        let trial = match progress {
            Progress::Begun(starts) if image.is_none() && starts >= EAGER_STARTS => {
                self.watch.get_or_insert_with(|| Watch::new(launch)).wait_longer(starts - 1);
                return None;
            }
            Progress::Begun(_) => Some(Trial::default()),
            Progress::OnTrial(trial) => Some(trial),
            Progress::Faster | Progress::NoFaster => None,
        };
        self.begin(home, facts, image, trial);
        Some(served)
    }

    fn begin(
        &mut self,
        home: Home<'_>,
        facts: Facts,
        cached: Option<Arc<Image>>,
        trial: Option<Trial>,
    ) {
        self.allowance -= 1;
        let image = Arc::new(cached.map(Ok).map(OnceLock::from).unwrap_or_default());
        if image.get().is_none() {
            self.lessons.write(&facts, Progress::Begun(1));
            let result = Arc::clone(&image);
            home.compiler()
                .image_in_background(home.job(facts.clone()), move |it| _ = result.set(it));
        }
        self.attempts.push(Attempt { facts, stage: Stage::Compiling { image, trial } });
    }
}

/// Lets programs that launch a kernel only a few times finish a trial between them.
impl Drop for State {
    fn drop(&mut self) {
        for Attempt { facts, stage } in self.attempts.drain(..) {
            if let Stage::OnTrial(_, trial) = stage {
                self.lessons.write(&facts, Progress::OnTrial(trial));
            }
        }
    }
}
