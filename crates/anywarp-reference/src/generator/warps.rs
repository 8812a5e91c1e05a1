//! Shuffles, votes and ballots, and the divergent constructs that keep a mask for them.

use super::Generator;
use super::scope::{Scope, Shape};
use super::types::Type;
use crate::source::{Statement, line};

pub const FULL_MASK: &str = "0xffffffffu";

/// What must be the same for lanes to meet, even from different places.
#[derive(Clone, Copy)]
enum Operation {
    Shuffle { mode: &'static str, ty: Type, width: u32 },
    Vote(&'static str),
    Sync,
}

impl Generator {
    fn choose_operation(&self) -> Operation {
        match self.random.below(10) {
            0 => Operation::Sync,
            1..=3 => Operation::Vote(self.random.pick(["ballot", "ballot", "any", "all"])),
            _ => Operation::Shuffle {
                mode: self.random.pick(["", "_up", "_down", "_xor"]),
                ty: Some(self.any_type()).filter(|ty| ty.bytes() >= 4).unwrap_or(Type::U32),
                width: self.random.pick([32, 32, 32, 32, 16, 16, 8, 4, 2, 1]),
            },
        }
    }

    fn write_operation(&self, scope: &Scope, mask: &str, operation: Operation) -> Statement {
        let (mode, ty, width) = match operation {
            Operation::Sync => return line(format!("__syncwarp({mask});")),
            Operation::Vote(kind) => {
                let test = self.condition(scope, self.any_shape());
                return line(format!(
                    "{{ u32 vote = __{kind}_sync({mask}, {test}); h = fold(h, vote); }}"
                ));
            }
            Operation::Shuffle { mode, ty, width } => (mode, ty, width),
        };
        let by = match self.random.below(4) {
            0 => self.random.pick([1, 2, 4, 8, 16]).to_string(),
            1 => self.random.below(32).to_string(),
            _ => self.word_below(scope, self.any_shape(), 32),
        };
        let value = self.value(scope, ty, self.any_shape());
        let call = format!("{ty} got = __shfl{mode}_sync({mask}, {value}, by, {width});");
        let statement = line(format!("{{ i32 by = {by}; {call}"));
        if mask == FULL_MASK {
            // A source that has returned or does not exist gives 0 on the CPU.
            return statement.line(format!("  {} }}", ty.absorb("got")));
        }
        let source = match mode {
            "" => format!("start + by % {width}"),
            "_up" => "lane - by >= start ? lane - by : lane".into(),
            "_down" => format!("lane + by < start + {width} ? lane + by : lane"),
            _ => format!("(lane ^ by) < start + {width} ? lane ^ by : lane"),
        };
        statement
            .line(format!("  i32 lane = tid % 32, start = lane / {width} * {width};"))
            .line(format!("  if ({mask} >> ({source}) & 1) {} }}", ty.absorb("got")))
    }

    pub(super) fn warp_operation(&self, scope: &Scope) -> Option<Statement> {
        Some(self.write_operation(scope, scope.mask.as_ref()?, self.choose_operation()))
    }

    /// The lanes on each side of a divergent branch know one another from a ballot.
    pub(super) fn masked_branch(&self, scope: &Scope) -> Option<Statement> {
        let outer = scope.mask.as_ref()?;
        let [test, mask] = ["test", "mask"].map(|stem| self.fresh_name(stem));
        let side = |mask: String| {
            let inner = scope.masked(mask);
            self.body(&inner).into_iter().chain(self.warp_operation(&inner)).collect()
        };
        let mut statement = line(format!("{{ bool {test} = {};", self.divergent_condition(scope)))
            .line(format!("u32 {mask} = __ballot_sync({outer}, {test});"))
            .line(format!("if ({test}) {{"))
            .body(side(mask.clone()));
        if self.random.percent(50) {
            statement = statement.line("} else {").body(side(format!("({outer} & ~{mask})")));
        }
        Some(statement.line("} }"))
    }

    /// A ballot in each trip finds the lanes that are still in the loop.
    pub(super) fn masked_loop(&self, scope: &Scope) -> Option<Statement> {
        let outer = scope.mask.as_ref()?;
        let [i, trips, mask] = ["k", "trips", "mask"].map(|stem| self.fresh_name(stem));
        let inner = self.looping(scope.masked(mask.clone()), &i)?;
        let count = self.trips(scope, Shape::Varying);
        Some(
            line(format!("{{ u32 {mask} = {outer}; i32 {trips} = {count};"))
                .line(format!("for (i32 {i} = 0;; {i}++) {{"))
                .line(format!("  {mask} = __ballot_sync({mask}, {i} < {trips});"))
                .line(format!("  if ({i} >= {trips}) break;"))
                .body(self.body(&inner).into_iter().chain(self.warp_operation(&inner)).collect())
                .line("} }"),
        )
    }

    /// Lanes on the two sides of a divergent branch meet at calls of their own.
    pub(super) fn meeting_of_two_branches(&self, scope: &Scope) -> Option<Statement> {
        let (mask, inner) = (scope.mask.as_ref()?, scope.diverged());
        let operation = self.choose_operation();
        let side = |start: Statement| {
            let meeting = self.write_operation(&inner, mask, operation);
            start
                .body(vec![self.statement(&inner)])
                .then(meeting)
                .body(vec![self.statement(&inner)])
        };
        let start = line(format!("if ({}) {{", self.divergent_condition(scope)));
        Some(side(side(start).line("} else {")).line("}"))
    }

    pub(super) fn divergent_condition(&self, scope: &Scope) -> String {
        self.condition(scope, self.random.pick([Shape::Strided, Shape::Varying]))
    }
}
