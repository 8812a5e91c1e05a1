//! Analyses all regions together, since each takes its values and its lanes from the others.

use std::collections::BTreeSet;

use anywarp_core::CompileError;
use anywarp_llvm::{Module, Type, Value};

use crate::analysis::cfg::Cfg;
use crate::analysis::divergence::Divergence;
use crate::analysis::shape::Shape;
use crate::analysis::shape_rules::Inputs;
use crate::analysis::threads::ThreadLayout;
use crate::builtin::Builtin;
use crate::scalar::regions::{Region, Regions};

/// How a warp's lanes can enter a region, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrival {
    /// All 32 together.
    Full,
    /// Together, less those that have returned or do not exist.
    Together,
    /// In any groups, while others wait elsewhere.
    Apart,
}

pub struct RegionPlan<'c> {
    pub function: Value<'c>,
    pub follows: Option<Builtin>,
    pub cfg: Cfg<'c>,
    pub divergence: Divergence<'c>,
    pub arrival: Arrival,
    /// The regions at which its lanes can go on.
    pub next: Vec<usize>,
    /// Whether lanes that have run it can have returned.
    pub may_return: bool,
}

pub struct Plan<'c> {
    pub threads: ThreadLayout,
    pub regions: Vec<RegionPlan<'c>>,
    pub slots: Vec<(Type<'c>, Shape)>,
}

impl<'c> Plan<'c> {
    pub fn new(
        module: &Module<'c>,
        regions: &Regions<'c>,
        threads: ThreadLayout,
    ) -> Result<Self, CompileError> {
        let Regions { regions, slot_types } = regions;
        let calls: Vec<_> = regions.iter().map(builtin_calls).collect();
        let mut readers = vec![Vec::new(); slot_types.len()];
        for (region, calls) in calls.iter().enumerate() {
            for &(_, builtin) in calls {
                if let Builtin::Restore(slot) = builtin {
                    readers[slot].push(region);
                }
            }
        }
        let mut slots: Vec<Option<Shape>> = vec![None; slot_types.len()];
        let mut arrivals = vec![None; regions.len()];
        let first = if threads.has_only_full_warps() { Arrival::Full } else { Arrival::Together };
        arrivals[0] = Some(first);
        let mut plans: Vec<_> = regions.iter().map(|_| None).collect();

        // Slots and arrivals only ever get worse, so this ends.
        let mut stale = BTreeSet::from([0]);
        while let Some(index) = stale.pop_first() {
            let Some(arrival) = arrivals[index] else { continue };
            let mut weaken = |slots: &mut [Option<Shape>], slot: usize, shape: Shape| {
                let shape = slots[slot].map_or(shape, |old| old.either(shape));
                if slots[slot].replace(shape) != Some(shape) {
                    stale.extend(&readers[slot]);
                }
            };
            // Lanes that are apart overwrite a slot at different times, so each needs its own copy.
            for &(_, builtin) in calls[index].iter().filter(|_| arrival == Arrival::Apart) {
                if let Builtin::Restore(slot) | Builtin::Save(slot) = builtin {
                    weaken(&mut slots, slot, Shape::Varying);
                }
            }
            let full = arrival == Arrival::Full;
            let inputs = Inputs {
                layout: module.layout(),
                threads,
                slots: &slots,
                full,
                is_whole_block: false,
            };
            let (plan, onward) = analyse(&regions[index], &calls[index], arrival, &inputs);
            for &(call, builtin) in &calls[index] {
                if let Builtin::Save(slot) = builtin {
                    let shape = plan.divergence.shapes.of(call.operand(0));
                    weaken(&mut slots, slot, shape.certain_pattern().into());
                }
            }
            for &next in &plan.next {
                let after_barrier = regions[next].follows == Some(Builtin::Barrier);
                let arrival = Some(if after_barrier { onward } else { Arrival::Apart });
                if arrival > arrivals[next] {
                    arrivals[next] = arrival;
                    stale.insert(next);
                }
            }
            plans[index] = Some(plan);
        }
        let shapes = slots.into_iter().map(|shape| shape.unwrap_or(Shape::UNIFORM));
        let regions = plans.into_iter().collect::<Option<_>>();
        let regions =
            regions.ok_or_else(|| CompileError::internal("a region cannot be reached"))?;
        Ok(Self { threads, regions, slots: slot_types.iter().copied().zip(shapes).collect() })
    }

    /// Whether a loop has a barrier in it.
    pub fn repeats_a_region(&self) -> bool {
        self.regions.iter().enumerate().any(|(at, it)| it.next.iter().any(|&next| next <= at))
    }

    /// Whether a warp's lanes are always at the same place.
    pub fn keeps_warps_together(&self) -> bool {
        self.regions.iter().all(|region| region.arrival != Arrival::Apart)
    }
}

fn builtin_calls<'c>(region: &Region<'c>) -> Vec<(Value<'c>, Builtin)> {
    let with_builtin = |call| Some((call, Builtin::called_by(call)?));
    region.function.instructions().into_iter().filter_map(with_builtin).collect()
}

/// Also returns how the region's lanes arrive at the barriers that end it.
fn analyse<'c>(
    region: &Region<'c>,
    calls: &[(Value<'c>, Builtin)],
    arrival: Arrival,
    inputs: &Inputs<'_>,
) -> (RegionPlan<'c>, Arrival) {
    let cfg = Cfg::new(region.function);
    let divergence = Divergence::new(&cfg, inputs);
    let suspends = calls.iter().filter(|&&(_, builtin)| builtin == Builtin::Suspend);
    let next =
        suspends.filter_map(|(call, _)| call.operand(0).as_u64()).map(|n| n as usize).collect();
    let onward = match cfg.id(region.suspended) {
        Some(end) if divergence.joins.contains(&end) => Arrival::Apart,
        Some(end) if divergence.is_narrowed(&cfg, end) => arrival.max(Arrival::Together),
        _ => arrival,
    };
    // One edge to the returning block is for the lanes that were not running to begin with.
    let may_return = (0..cfg.blocks.len()).any(|block| {
        cfg.successors[block].is_empty()
            && cfg.blocks[block] != region.suspended
            && cfg.predecessors[block] != [0]
    });
    let Region { function, follows, .. } = *region;
    (RegionPlan { function, follows, cfg, divergence, arrival, next, may_return }, onward)
}
