//! The results of warp operations, as docs/portable-ir.md defines them.

use anywarp_core::{Reduction, Shuffle, WarpOp};

use crate::{LANES, lanes};

/// What one lane brings to a warp operation.
#[derive(Clone, Copy, Default)]
pub(crate) struct Offer {
    pub site: u32,
    pub mask: u32,
    pub value: u32,
    pub n: u32,
    pub width: u32,
}

pub(crate) fn source_lane(mode: Shuffle, lane: usize, offer: &Offer) -> usize {
    let (n, within) = (offer.n as usize % LANES, (offer.width as usize).wrapping_sub(1) % LANES);
    let (first, last) = (lane & !within, lane | within);
    let source = match mode {
        Shuffle::Index => Some(first | n & within),
        Shuffle::Up => lane.checked_sub(n).filter(|&source| source >= first),
        Shuffle::Down => Some(lane + n).filter(|&source| source <= last),
        Shuffle::Xor => Some(lane ^ n).filter(|&source| source <= last),
    };
    source.unwrap_or(lane)
}

/// What `lane` gets, when the lanes of `group` meet.
pub(crate) fn result(operation: WarpOp, lane: usize, group: u32, offers: &[Offer]) -> u32 {
    let own = &offers[lane];
    let those = |test: &dyn Fn(u32) -> bool| {
        lanes(group & own.mask)
            .filter(|&it| test(offers[it].value))
            .fold(0, |set, it| set | 1 << it)
    };
    match operation {
        WarpOp::Sync => 0,
        WarpOp::Ballot => those(&|value| value != 0),
        WarpOp::Match => those(&|value| value == own.value),
        WarpOp::Shuffle(mode) => {
            let source = source_lane(mode, lane, own);
            if group >> source & 1 != 0 { offers[source].value } else { 0 }
        }
        WarpOp::Reduce(how) => {
            let values = lanes(group & own.mask).map(|it| offers[it].value);
            values.fold(how.identity() as u32, |a, b| match how {
                Reduction::Add => a.wrapping_add(b),
                Reduction::And => a & b,
                Reduction::Or => a | b,
                Reduction::Xor => a ^ b,
                Reduction::SignedMin => (a as i32).min(b as i32) as u32,
                Reduction::SignedMax => (a as i32).max(b as i32) as u32,
                Reduction::UnsignedMin => a.min(b),
                Reduction::UnsignedMax => a.max(b),
            })
        }
    }
}
