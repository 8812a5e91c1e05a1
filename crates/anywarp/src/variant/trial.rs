//! Decides from the application's own launches whether a new variant is faster than the code in use.
//!
//! The two take turns, so that both meet the same noise. Noise only ever adds time, so each is judged
//! by its lower quartile.

use std::time::Duration;

/// After this many times of each, a variant is kept at or below the first ratio, and dropped at or
/// above the second. A clear case ends early.
const VERDICTS: [(usize, f64, f64); 3] = [(6, 0.8, 1.5), (16, 0.92, 1.15), (40, 0.98, 0.98)];

#[derive(Default)]
pub(super) struct Trial {
    turns: u32,
    /// Of the code in use, and of the candidate.
    times: [Vec<Duration>; 2],
}

impl Trial {
    /// Whether the next launch is the candidate's. In the Thue-Morse order, each gets an equal share
    /// of every step of an application's short loop, and of a slow drift.
    pub fn next_turn(&mut self) -> bool {
        self.turns = self.turns.wrapping_add(1);
        self.turns.count_ones() % 2 == 1
    }

    /// Gives whether the candidate is faster, once that is decided.
    pub fn add(&mut self, is_candidate: bool, time: Duration) -> Option<bool> {
        let times = &mut self.times[usize::from(is_candidate)];
        times.insert(times.partition_point(|&other| other < time), time);
        let count = self.times[0].len().min(self.times[1].len());
        let &(_, keep, drop) = VERDICTS.iter().rfind(|verdict| verdict.0 <= count)?;
        let [old, new] = self.times.each_ref().map(|times| times[times.len() / 4].as_secs_f64());
        if new >= drop * old { Some(false) } else { (new <= keep * old).then_some(true) }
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
        for period in [2, 3, 4] {
            for light in 0..period {
                let work = |launch| if launch % period == light { 100 } else { 1000 };
                assert!(!verdict(|launch, _| work(launch)), "{light} of {period}");
            }
        }
    }
}
