//! Barriers, and the write phases that pairs of them enclose.
//!
//! With [`Feature::LooseBarriers`] every barrier after the first is one of such a pair. Whatever
//! path each thread takes, all that have not returned are then in a write phase at the same time.

use super::scope::{Role, Scope};
use super::types::Type;
use super::{Feature, Generator};
use crate::source::{Statement, line};

impl Generator {
    pub(super) fn plain_barrier(&self) -> &'static str {
        self.spelling("__syncthreads();", "barrier(CLK_LOCAL_MEM_FENCE);")
    }

    /// Barriers that meet are of one kind, which `counting` chooses.
    fn barrier(&self, scope: &Scope, counting: Option<&str>) -> String {
        let Some(function) = counting else { return self.plain_barrier().into() };
        let test = self.condition(scope, self.any_shape());
        format!("{{ u32 count = {function}({test}); h = fold(h, count); }}")
    }

    fn barrier_kind(&self) -> Option<&'static str> {
        let may_count = !self.has(Feature::Vectors) && !self.has(Feature::LooseBarriers);
        let kinds =
            ["__syncthreads_count", "__syncthreads_count", "__syncthreads_and", "__syncthreads_or"];
        (may_count && self.random.percent(25)).then(|| self.random.pick(kinds))
    }

    fn may_start_phase(&self, scope: &Scope) -> bool {
        let is_loose = self.has(Feature::LooseBarriers) && scope.role != Role::RecursiveHelper;
        !scope.writing_shared && (scope.converged || is_loose)
    }

    fn may_have_unpaired_barrier(&self, scope: &Scope) -> bool {
        scope.converged && !self.has(Feature::LooseBarriers)
    }

    pub(super) fn lone_barrier(&self, scope: &Scope) -> Option<Statement> {
        self.may_have_unpaired_barrier(scope)
            .then(|| line(self.barrier(scope, self.barrier_kind())))
    }

    fn phase(&self, scope: &Scope, kind: Option<&str>) -> Statement {
        let mut inner = Scope { converged: false, writing_shared: true, ..scope.nested() };
        inner.jumps.clear();
        let mut body = Vec::from_iter(self.store_shared(&inner));
        if self.random.percent(50) {
            body.extend(self.body(&inner));
        }
        line(self.plain_barrier()).body(body).line(self.barrier(&inner, kind))
    }

    /// A load follows, so that what was written is likely to be read.
    pub(super) fn write_phase(&self, scope: &Scope) -> Option<Statement> {
        let phase = self.may_start_phase(scope).then(|| self.phase(scope, self.barrier_kind()))?;
        Some(phase.body(Vec::from_iter(self.load(scope))))
    }

    /// Both sides of a divergent branch reach barriers of their own, which meet.
    pub(super) fn write_phase_in_two_branches(&self, scope: &Scope) -> Option<Statement> {
        let (inner, kind) = (scope.diverged(), self.barrier_kind());
        let side = |start: Statement| {
            start
                .body(vec![self.statement(&inner)])
                .then(self.phase(&inner, kind))
                .body(self.body(&inner))
        };
        self.may_start_phase(scope).then(|| {
            let test = self.divergent_condition(scope);
            side(side(line(format!("if ({test}) {{"))).line("} else {")).line("}")
        })
    }

    /// The classic loop in which ever fewer threads add one half of a table to the other.
    pub(super) fn tree_reduction(&self, scope: &Scope) -> Option<Statement> {
        let table = &self.random.choose(&self.shared_tables)?.table;
        let &(field, ty) = self.random.choose(&table.element.fields)?;
        let length = table.length.min(self.block_threads());
        let [low, high] = ["tid", "tid + s"].map(|index| format!("{}[{index}]{field}", table.name));
        let sum = match ty.is_float() {
            true => format!("{low} + {high}"),
            false => format!("({}){low} * 3u + {high}", ty.wrapping()),
        };
        let inside = if length.is_power_of_two() {
            String::new()
        } else {
            format!(" && tid + s < {length}")
        };
        let (counter, barrier) = (self.random.pick([Type::I32, Type::U32]), self.plain_barrier());
        (self.may_have_unpaired_barrier(scope) && scope.repeats <= 4).then(|| {
            line(barrier)
                .line(format!(
                    "for ({counter} s = {}; s > 0; s >>= 1) {{",
                    length.next_power_of_two() / 2
                ))
                .line(format!("  if (tid < s{inside}) {low} = {sum};"))
                .line(format!("  {barrier}"))
                .line(format!("}} {}", ty.absorb(&format!("{}[0]{field}", table.name))))
        })
    }
}
