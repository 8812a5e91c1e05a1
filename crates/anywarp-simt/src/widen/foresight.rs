//! Scalar tests that show a varying condition to be the same in all lanes.
//!
//! `i < n` holds for a whole warp if it holds in the last lane. With such a test, the usual bounds
//! check costs one scalar comparison, and its vector form is computed only by a warp at the edge.

use anywarp_llvm::{IntTest, Opcode, Value};

use super::Widener;
use crate::analysis::cfg::BlockId;
use crate::analysis::shape::Pattern;
use crate::analysis::shape_rules::index_bits;
use crate::ir;

/// With shorter pieces, the scalar tests cost more than the vector one.
const SHORTEST_PIECE: u32 = 8;
/// How far [`Widener::can_foresee`] looks through logic.
const LOGIC_DEPTH: u32 = 4;

/// Each test is an `i1` that is never poison. When it is false, nothing is known.
#[derive(Clone, Copy, Default)]
pub struct Foresight<'c> {
    pub always: Option<Value<'c>>,
    pub never: Option<Value<'c>>,
}

impl Foresight<'_> {
    fn negated(self) -> Self {
        Self { always: self.never, never: self.always }
    }
}

enum Logic<'c> {
    Not(Value<'c>),
    And(Value<'c>, Value<'c>),
    Or(Value<'c>, Value<'c>),
    Same(Value<'c>),
}

fn as_logic(condition: Value<'_>) -> Option<Logic<'_>> {
    let is = |value: Value<'_>, truth: u64| value.as_u64() == Some(truth);
    match (
        condition.opcode().filter(|_| condition.ty().int_bits() == Some(1))?,
        &condition.operands()[..],
    ) {
        (Opcode::LLVMXor, &[a, b]) if is(b, 1) => Some(Logic::Not(a)),
        (Opcode::LLVMAnd, &[a, b]) => Some(Logic::And(a, b)),
        (Opcode::LLVMOr, &[a, b]) => Some(Logic::Or(a, b)),
        (Opcode::LLVMSelect, &[a, b, c]) if is(c, 0) => Some(Logic::And(a, b)),
        (Opcode::LLVMSelect, &[a, b, c]) if is(b, 1) => Some(Logic::Or(a, c)),
        (Opcode::LLVMFreeze, &[a]) => Some(Logic::Same(a)),
        _ => None,
    }
}

/// `counting test bound`, where the bound does not change within a piece.
struct Comparison<'c> {
    counting: Value<'c>,
    test: IntTest,
    bound: Value<'c>,
    pattern: Pattern,
    bits: u32,
}

impl<'c> Widener<'_, 'c> {
    pub fn foresight_of(&self, condition: Value<'c>) -> Foresight<'c> {
        if !self.shape(condition).is_uniform() {
            return self.wide(condition).foresight;
        }
        let always = self.code.freeze(self.scalar(condition));
        Foresight { always: Some(always), never: Some(self.code.not(always)) }
    }

    /// Whether `condition`, which need not have been written yet, will have both tests.
    pub fn can_foresee(&self, condition: Value<'c>) -> bool {
        self.can_foresee_within(condition, LOGIC_DEPTH)
    }

    /// Whether scalar tests can tell that no lane leaves the loop in an iteration.
    pub fn foresees_exits(&self, header: BlockId) -> bool {
        let branches = self.region.cfg.exit_branches(header);
        let mut conditions = branches.filter_map(|(_, branch)| branch.branch_condition());
        conditions.all(|condition| self.can_foresee(condition))
    }

    fn can_foresee_within(&self, condition: Value<'c>, depth: u32) -> bool {
        let inner = |part| depth > 0 && self.can_foresee_within(part, depth - 1);
        self.shape(condition).is_uniform()
            || match as_logic(condition) {
                Some(Logic::Not(a) | Logic::Same(a)) => inner(a),
                Some(Logic::And(a, b) | Logic::Or(a, b)) => inner(a) && inner(b),
                None => self.as_comparison(condition).is_some(),
            }
    }

    /// Writes the tests for a varying instruction. Those that no branch uses are dead code.
    pub fn foresee(&self, condition: Value<'c>) -> Foresight<'c> {
        let code = self.code;
        let both = |a: Foresight<'c>, b: Foresight<'c>| Foresight {
            always: a.always.zip(b.always).map(|(a, b)| code.and(a, b)),
            never: a.never.into_iter().chain(b.never).reduce(|a, b| code.or(a, b)),
        };
        let of = |part| self.foresight_of(part);
        match as_logic(condition) {
            Some(Logic::Same(a)) => of(a),
            Some(Logic::Not(a)) => of(a).negated(),
            Some(Logic::And(a, b)) => both(of(a), of(b)),
            Some(Logic::Or(a, b)) => both(of(a).negated(), of(b).negated()).negated(),
            None => self
                .as_comparison(condition)
                .map(|c| self.foresee_comparison(&c))
                .unwrap_or_default(),
        }
    }

    fn as_comparison(&self, condition: Value<'c>) -> Option<Comparison<'c>> {
        let test = condition.is(Opcode::LLVMICmp).then(|| condition.int_test())?;
        let (left, right) = (condition.operand(0), condition.operand(1));
        let (a, b) = (self.shape(left).pattern()?, self.shape(right).pattern()?);
        let (counting, test, bound, pattern) = match (a.stride, b.stride) {
            (_, 0) => (left, test, right, a.cut(b.piece)),
            (0, _) => (right, ir::mirrored(test), left, b.cut(a.piece)),
            _ => return None,
        };
        let bits = index_bits(left.ty())?;
        let wraps_at_most_once = pattern.span()?.unsigned_abs() < 1 << (bits - 1);
        (wraps_at_most_once && pattern.piece >= SHORTEST_PIECE).then_some(Comparison {
            counting,
            test,
            bound,
            pattern,
            bits,
        })
    }

    fn foresee_comparison(&self, comparison: &Comparison<'c>) -> Foresight<'c> {
        use IntTest::*;
        let (code, &Comparison { counting, test, bound, pattern, bits }) = (self.code, comparison);
        let is_signed = matches!(test, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE);
        let of_piece = |first: u32| {
            let mut ends =
                [first, first + pattern.piece - 1].map(|lane| self.in_lane(counting, lane));
            if pattern.stride < 0 {
                ends.reverse();
            }
            let ([low, high], bound) = (ends, self.in_lane(bound, first));
            let holds_for = |end| code.icmp(test, end, bound);
            let outside =
                || code.or(code.icmp(LLVMIntULT, bound, low), code.icmp(LLVMIntUGT, bound, high));
            let [always, never] = match test {
                _ if pattern.stride == 0 => {
                    return [holds_for(low), code.not(holds_for(low))].map(Some);
                }
                LLVMIntEQ => [None, Some(outside())],
                LLVMIntNE => [Some(outside()), None],
                LLVMIntULT | LLVMIntULE | LLVMIntSLT | LLVMIntSLE => {
                    [Some(holds_for(high)), Some(code.not(holds_for(low)))]
                }
                _ => [Some(holds_for(low)), Some(code.not(holds_for(high)))],
            };
            if pattern.is_confined(bits) {
                return [always, never];
            }
            let in_order = code.icmp(if is_signed { LLVMIntSLE } else { LLVMIntULE }, low, high);
            [always, never].map(|test| test.map(|test| code.and(test, in_order)))
        };
        let pieces: Vec<_> = pattern.first_lanes().map(of_piece).collect();
        let patterns_hold = self.all_hold(&[counting, bound]);
        let [always, never] = [0, 1].map(|side| {
            let tests: Vec<_> = pieces
                .iter()
                .map(|piece| Some(code.freeze(piece[side]?)))
                .collect::<Option<_>>()?;
            tests.into_iter().chain(patterns_hold).reduce(|a, b| code.and(a, b))
        });
        Foresight { always, never }
    }
}
