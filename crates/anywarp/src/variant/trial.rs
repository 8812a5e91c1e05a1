//! Decides from the application's own launches whether a new variant is faster than the code in use.
//!
//! The two take turns, so that both meet the same noise. Noise only ever adds time, so they are
//! compared by their minima, lower quartiles and medians.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// After this many times of each, a clear case ends: all three ratios are beyond the margin.
const EARLY: (usize, f64) = (8, 1.1);
/// After this many, the middle ratio must be beyond the margin.
const LAST: (usize, f64) = (40, 1.02);
/// The fraction of the golden ratio, for its irregular bits.
const ORDER: u64 = 0x9e37_79b9_7f4a_7c15;
const TICK: Duration = Duration::from_nanos(1);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Trial {
    turns: u32,
    /// Of the code in use, and of the candidate.
    times: [Vec<Duration>; 2],
}

impl Trial {
    /// Whether the next launch is the candidate's. Each has one of every two launches, in an order
    /// that keeps step with no short loop of the application's.
    pub fn next_turn(&mut self) -> bool {
        let (pair, is_second) = (self.turns / 2, self.turns % 2 == 1);
        self.turns = self.turns.wrapping_add(1);
        (ORDER.rotate_right(pair) & 1 == 1) != is_second
    }

    /// Gives whether the candidate is faster, once that is decided.
    pub fn add(&mut self, is_candidate: bool, time: Duration) -> Option<bool> {
        let times = &mut self.times[usize::from(is_candidate)];
        times.insert(times.partition_point(|&other| other < time), time);
        let count = self.times[0].len().min(self.times[1].len());
        if count < EARLY.0 {
            return None;
        }
        let mut speed_ups = [0, 1, 2].map(|quarter| {
            let [old, new] = self.times.each_ref().map(|times| times[times.len() * quarter / 4]);
            // A device's clock may be too coarse to see either.
            (old + TICK).div_duration_f64(new + TICK)
        });
        speed_ups.sort_by(f64::total_cmp);
        match speed_ups {
            [least, ..] if least >= EARLY.1 => Some(true),
            [.., most] if most <= 1.0 / EARLY.1 => Some(false),
            [_, middle, _] => (count >= LAST.0).then_some(middle >= LAST.1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `time` has the launch's number, and whether it is the candidate's.
    fn verdict(mut time: impl FnMut(u64, bool) -> u64) -> bool {
        let mut trial = Trial::default();
        let mut turn = |launch| {
            let is_candidate = trial.next_turn();
            trial.add(is_candidate, Duration::from_micros(time(launch, is_candidate)))
        };
        (0..100).find_map(&mut turn).unwrap()
    }

    #[test]
    fn only_a_faster_candidate_is_kept() {
        for (candidate, is_kept) in [(500, true), (950, true), (1000, false), (2000, false)] {
            assert_eq!(verdict(|_, is_new| if is_new { candidate } else { 1000 }), is_kept);
        }
    }

    #[test]
    fn hiccups_in_a_third_of_the_launches_change_nothing() {
        for seed in 0..200u64 {
            for (candidate, is_kept) in [(900, true), (1000, false)] {
                let mut state = seed;
                let time = |_, is_new| {
                    state =
                        state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                    let hiccup = if (state >> 33) % 3 == 0 { (state >> 40) % 5000 } else { 0 };
                    hiccup + if is_new { candidate } else { 1000 }
                };
                assert_eq!(verdict(time), is_kept, "seed {seed}");
            }
        }
    }

    #[test]
    fn launches_of_alternating_sizes_favour_neither() {
        for period in 2..=8 {
            for light in 0..period {
                let work = |launch| if launch % period == light { 100 } else { 1000 };
                assert!(!verdict(|launch, _| work(launch)), "{light} of {period}");
            }
        }
    }
}
