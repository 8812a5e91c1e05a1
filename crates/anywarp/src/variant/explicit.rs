//! Variants for the arguments that the caller has marked with [`constant`](crate::constant).

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, OnceLock};

use anywarp_core::{Facts, KnownBytes, Severity};
use smallvec::SmallVec;

use super::actual::{Actual, Piece};
use super::{Base, Home};
use crate::{Diagnostic, Error, Result, lock, packing};

/// So many sets of constants get a variant at their first launch.
const AT_ONCE: usize = 5;
/// Later ones get theirs at this launch, so that values which never come back compile nothing.
const EARNED_AT: u32 = 32;
const VARIANTS: usize = 32;
/// How many sets of constants are counted towards [`EARNED_AT`] at a time.
const COUNTED: usize = 64;

#[derive(Default)]
pub(super) struct Explicit {
    /// Filled once and in order, so that a launch finds its own without a lock.
    slots: [OnceLock<Box<Slot>>; VARIANTS],
    filling: Mutex<()>,
    /// The hashes of constants that have no variant, with their launches; the latest last.
    counts: Mutex<Vec<(u64, u32)>>,
    /// The parameters whose arrays the kernel's code kept from being folded.
    unfolded: Mutex<Vec<usize>>,
    /// Why a variant could not be had. No more are tried, since each may cost the time limit.
    failure: OnceLock<Error>,
}

struct Slot {
    parameters: Vec<usize>,
    base: Base,
}

pub(super) enum Found<'a> {
    Variant(&'a Base),
    /// The constants change too often, or a variant has failed.
    NoRoom,
    NothingToFold,
}

/// What one launch asks to have folded.
struct Wanted<'a> {
    launch: &'a Actual<'a>,
    parameters: SmallVec<[usize; 16]>,
    /// The contents of the arrays among them, one after the other.
    contents: SmallVec<[u8; Facts::ARRAY_BYTES]>,
}

impl Explicit {
    pub fn variants(&self) -> impl Iterator<Item = &Base> {
        self.slots.iter().map_while(OnceLock::get).map(|slot| &slot.base)
    }

    pub fn warnings(&self, home: Home<'_>) -> Vec<Diagnostic> {
        let signature = &home.module.program.unit().kernels[home.kernel];
        let unfolded = |&index: &usize| {
            format!(
                "{} is not folded: the kernel uses its address, reads it as volatile or atomic, or \
                 writes through a pointer that is held in memory",
                packing::subject(signature, index)
            )
        };
        let failed =
            |error| format!("`{}` gets no more variants, because: {error}", signature.name);
        let warning = |message| {
            let located = anywarp_core::Diagnostic::error(signature.location.clone(), message);
            anywarp_core::Diagnostic { severity: Severity::Warning, ..located }
        };
        let mut messages: Vec<_> = lock(&self.unfolded).iter().map(unfolded).collect();
        messages.extend(self.failure.get().map(failed));
        Diagnostic::list(&messages.into_iter().map(warning).collect::<Vec<_>>())
    }

    /// The contents of an array are not known until a launch that `is_queued` has its turn.
    pub fn find(&self, home: Home<'_>, launch: &Actual<'_>, is_queued: bool) -> Result<Found<'_>> {
        let mut wanted = Wanted { launch, parameters: SmallVec::new(), contents: SmallVec::new() };
        for (index, argument) in launch.arguments.iter().enumerate() {
            if !(argument.is_constant() || home.folds_all()) || !launch.usage(index).is_used {
                continue;
            }
            if let Some(buffer) = argument.buffer() {
                if argument.is_constant() {
                    self.check_array(home, launch, index, buffer.size())?;
                }
                let fits = (1..=Facts::ARRAY_BYTES).contains(&buffer.size()) && !is_queued;
                if !(fits && launch.usage(index).can_fold_contents && launch.is_clear(index)) {
                    continue;
                }
                buffer.read(|bytes| wanted.contents.extend_from_slice(bytes))?;
            }
            wanted.parameters.push(index);
        }
        if wanted.parameters.is_empty() && !home.folds_all() {
            return Ok(Found::NothingToFold);
        }
        let filled = || self.slots.iter().map_while(OnceLock::get);
        let serving = || filled().find(|slot| wanted.is_served_by(slot)).map(|slot| &slot.base);
        if let Some(base) = serving() {
            return Ok(Found::Variant(base));
        }
        if !home.can_compile() {
            return Ok(Found::NothingToFold);
        }
        home.compiler().check_process()?;
        let count = filled().count();
        if count == VARIANTS || self.failure.get().is_some() {
            return Ok(Found::NoRoom);
        }
        let is_earned = count >= AT_ONCE && self.count(wanted.hash()) >= EARNED_AT;
        if count >= AT_ONCE && !is_earned {
            return Ok(Found::NoRoom);
        }
        let _filling = lock(&self.filling);
        if let Some(base) = serving() {
            return Ok(Found::Variant(base));
        }
        let allowed = &self.slots[..if is_earned { VARIANTS } else { AT_ONCE }];
        let slot = allowed.get(filled().count()).filter(|_| self.failure.get().is_none());
        let Some(slot) = slot else { return Ok(Found::NoRoom) };
        let facts = Facts { grid: home.folds_all().then_some(launch.grid), ..wanted.facts() };
        let base = match Base::load(home, facts) {
            Ok(base) => base,
            // That mode exists to find such failures.
            Err(error) if home.folds_all() => return Err(error),
            Err(error) => {
                // If this fails too, the constants are not to blame.
                home.base_for(launch.block)?;
                self.failure.get_or_init(|| error);
                return Ok(Found::NoRoom);
            }
        };
        let parameters = wanted.parameters.to_vec();
        Ok(Found::Variant(&slot.get_or_init(|| Box::new(Slot { parameters, base })).base))
    }

    /// Refuses what the caller can know to be wrong, and warns of what only the analysis finds.
    fn check_array(
        &self,
        home: Home<'_>,
        launch: &Actual<'_>,
        index: usize,
        size: usize,
    ) -> Result<()> {
        let (usage, limit) = (launch.usage(index), Facts::ARRAY_BYTES);
        let refuse = |problem| Err(packing::not_a_constant(launch.signature(), index, problem));
        if size > limit {
            return refuse(&format!("the array has {size} bytes, and a constant at most {limit}"));
        }
        // A bundle knows its kernels' uses, and refuses the same launches with no compiler.
        let is_analysed =
            || home.module.program.can_compile() || home.module.program.bundle_info().is_some();
        if !usage.can_fold_contents && is_analysed() {
            if usage.is_written {
                return refuse("the kernel may write to the array");
            }
            home.compiler().check_process()?;
            let mut unfolded = lock(&self.unfolded);
            if !unfolded.contains(&index) {
                unfolded.push(index);
            }
        }
        Ok(())
    }

    /// Counts a launch, and gives the total for its constants.
    fn count(&self, hash: u64) -> u32 {
        let mut counts = lock(&self.counts);
        let known = counts.iter().position(|&(other, _)| other == hash);
        let count = known.map_or(0, |at| counts.remove(at).1).saturating_add(1);
        if counts.len() == COUNTED {
            counts.remove(0);
        }
        counts.push((hash, count));
        count
    }
}

impl Wanted<'_> {
    fn arrays(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let mut rest = &self.contents[..];
        self.parameters.iter().filter_map(move |&index| {
            Some((index, rest.split_off(..self.launch.arguments[index].buffer()?.size())?))
        })
    }

    fn is_served_by(&self, slot: &Slot) -> bool {
        let facts = &slot.base.facts;
        let arrays = facts.arrays.iter().map(|it| (it.parameter as usize, &it.bytes[..]));
        slot.parameters[..] == self.parameters[..]
            && self.launch.meets(facts)
            && self.arrays().eq(arrays)
    }

    fn hash(&self) -> u64 {
        let (launch, mut hasher) = (self.launch, DefaultHasher::new());
        (launch.block, &self.parameters[..], &self.contents[..]).hash(&mut hasher);
        for &index in self.parameters.iter().filter(|&&at| launch.arguments[at].buffer().is_none())
        {
            let parameter = &launch.signature().parameters[index];
            hasher
                .write(&launch.bytes[parameter.offset as usize..][..parameter.ty.size() as usize]);
        }
        hasher.finish()
    }

    fn facts(&self) -> Facts {
        let launch = self.launch;
        // A slice's length goes with its contents.
        let lengths = self.parameters.iter().filter_map(|&at| launch.signature().length_of(at));
        let folded = self.parameters.iter().copied().chain(lengths.map(|(at, _)| at));
        let pieces = folded.flat_map(|at| Piece::all_of(launch.signature(), at));
        let array = |(index, bytes): (usize, &[u8])| KnownBytes {
            parameter: index as u32,
            offset: 0,
            bytes: bytes.into(),
        };
        Facts {
            block: Some(launch.block),
            grid: None,
            values: pieces.filter_map(|piece| launch.known(&piece)).collect(),
            arrays: self.arrays().map(array).collect(),
            aligned: launch.aligned(),
            distinct: launch.distinct(),
            ..Facts::default()
        }
    }
}
