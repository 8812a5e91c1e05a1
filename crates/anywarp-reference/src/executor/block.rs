//! The scheduler. The threads of a block take turns, so one that spins cannot starve the others;
//! after each round, the barriers and warp operations that have all their threads complete.

use anywarp_core::limits::WARP_LANES;

use super::code::{Code, Meeting, ShuffleMode};
use super::memory::Memory;
use super::thread::{Position, Status, Thread};
use super::{Error, Fault, Launch, Schedule};

pub fn run_grid(
    code: &Code,
    memory: &mut Memory,
    launch: Launch,
    arguments: &[u128],
    schedule: Schedule,
) -> Result<(), Error> {
    let thread_count = launch.block.iter().product();
    let threads = (0..thread_count).map(|_| Thread::new(code)).collect();
    let mut runner = Runner { code, memory, schedule, threads, steps: 0 };
    for z in schedule.order(launch.grid[2]) {
        for y in schedule.order(launch.grid[1]) {
            for x in schedule.order(launch.grid[0]) {
                let block = [x, y, z];
                runner.run_block(launch, block, arguments).map_err(|(thread, fault)| {
                    let line = runner.threads[thread as usize].line();
                    let thread = Position { launch, block, thread }.thread_id();
                    Error::Thread { fault, block, thread, line }
                })?;
            }
        }
    }
    Ok(())
}

impl Schedule {
    fn order(self, count: u32) -> impl Iterator<Item = u32> {
        (0..count).map(move |index| if self.descending { count - 1 - index } else { index })
    }
}

struct Runner<'k, 'm> {
    code: &'k Code,
    memory: &'m mut Memory,
    schedule: Schedule,
    threads: Vec<Thread<'k>>,
    steps: u64,
}

impl Runner<'_, '_> {
    /// A fault comes with the linear index of its thread.
    fn run_block(
        &mut self,
        launch: Launch,
        block: [u32; 3],
        arguments: &[u128],
    ) -> Result<(), (u32, Fault)> {
        self.memory.start_block();
        for (index, thread) in (0..).zip(&mut self.threads) {
            thread.start(arguments, self.memory).map_err(|fault| (index, fault))?;
        }
        while self.threads.iter().any(|thread| thread.status == Status::Ready) {
            for index in self.schedule.order(self.threads.len() as u32) {
                let position = Position { launch, block, thread: index };
                let turn = self.schedule.turn_steps.max(1);
                let ran = self.threads[index as usize].run(self.code, self.memory, &position, turn);
                self.steps += u64::from(ran.map_err(|fault| (index, fault))?);
                if self.steps > self.schedule.step_limit {
                    return Err((index, Fault::StepLimit));
                }
            }
            for warp in self.threads.chunks_mut(WARP_LANES as usize) {
                complete_warp_operations(warp, u32::from_le_bytes([self.schedule.garbage; 4]));
            }
            complete_barrier(&mut self.threads);
        }
        let stuck = self.threads.iter().position(|thread| thread.status != Status::Returned);
        stuck.map_or(Ok(()), |index| Err((index as u32, Fault::Deadlock)))
    }
}

fn complete_barrier(threads: &mut [Thread<'_>]) {
    let vote = |thread: &Thread<'_>| match thread.status {
        Status::Returned => Some(0),
        Status::Waiting { meeting: Meeting::Barrier, arguments, .. } => Some(arguments[0]),
        _ => None,
    };
    if let Some(count) = threads.iter().map(vote).sum::<Option<u32>>() {
        threads.iter_mut().for_each(|thread| thread.resume(count));
    }
}

/// The arguments of each lane at one warp operation; `None` for a lane that is not there.
type Attendance = [Option<[u32; 4]>; WARP_LANES as usize];

fn complete_warp_operations(warp: &mut [Thread<'_>], unspecified: u32) {
    for first in 0..warp.len() {
        let Status::Waiting { meeting, arguments: [mask, ..], .. } = warp[first].status else {
            continue;
        };
        let Some(present) = attendance(warp, meeting, mask) else { continue };
        let votes = (0..).zip(present).map(|(lane, at)| at.map_or(0, |[_, vote, ..]| vote << lane));
        let ballot = votes.fold(0, |all, vote: u32| all | vote);
        for (lane, arguments) in (0..).zip(present) {
            let Some([_, _, n, width]) = arguments else { continue };
            let result = match meeting {
                Meeting::Shuffle(mode) => {
                    let source = source_lane(mode, lane, n % WARP_LANES, width);
                    // A lane outside the mask may or may not have returned yet.
                    let is_gone = mask >> source & 1 == 1 || source as usize >= warp.len();
                    let missing = if is_gone { 0 } else { unspecified };
                    present[source as usize].map_or(missing, |[_, value, ..]| value)
                }
                _ => ballot,
            };
            warp[lane as usize].resume(result);
        }
    }
}

/// `None` while a lane of `mask` has neither returned nor reached such a warp operation with the
/// same mask. A lane that waits with another mask is still at an earlier meeting.
fn attendance(warp: &[Thread<'_>], wanted: Meeting, mask: u32) -> Option<Attendance> {
    if wanted == Meeting::Barrier {
        return None;
    }
    let mut present = Attendance::default();
    for (lane, thread) in warp.iter().enumerate().filter(|(lane, _)| mask >> lane & 1 == 1) {
        present[lane] = match thread.status {
            Status::Returned => None,
            Status::Waiting { meeting, arguments, .. }
                if meeting == wanted && arguments[0] == mask =>
            {
                Some(arguments)
            }
            _ => return None,
        };
    }
    Some(present)
}

fn source_lane(mode: ShuffleMode, lane: u32, n: u32, width: u32) -> u32 {
    let start = lane - lane % width;
    let within = |source| if source < start + width { source } else { lane };
    match mode {
        ShuffleMode::Index => start + n % width,
        ShuffleMode::Up if lane >= start + n => lane - n,
        ShuffleMode::Up => lane,
        ShuffleMode::Down => within(lane + n),
        ShuffleMode::Xor => within(lane ^ n),
    }
}
