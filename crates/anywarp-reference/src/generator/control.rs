//! Branches, switches, loops and jumps.

use super::index::Affine;
use super::scope::{Role, Scope, Shape, Variable};
use super::types::Type;
use super::{Feature, Generator};
use crate::source::{Statement, line};

/// The most trips of any loop.
pub const TRIPS: u32 = 4;

/// Loops nest only while one thread runs a statement less often than this.
const MOST_REPEATS: u32 = 64;

impl Generator {
    pub(super) fn branch(&self, scope: &Scope) -> Option<Statement> {
        let shape = self.any_shape();
        let (test, inner) = (self.condition(scope, shape), scope.branch(shape));
        let mut statement = line(format!("if ({test}) {{")).body(self.body(&inner));
        if self.random.percent(45) {
            statement = statement.line("} else {").body(self.body(&inner));
        }
        Some(statement.line("}"))
    }

    pub(super) fn switch(&self, scope: &Scope) -> Option<Statement> {
        let (shape, values) = (self.any_shape(), self.random.between(3, 9));
        let inner = scope.branch(shape).with_jump("break;");
        let mut statement = line(format!("switch ({}) {{", self.word_below(scope, shape, values)));
        let cases = (0..values).filter(|_| self.random.below(values) < 3);
        let labels: Vec<_> = cases.map(|value| format!("case {value}:")).collect();
        for label in labels.into_iter().chain(self.random.percent(60).then(|| "default:".into())) {
            let end = if self.random.percent(70) { "} break;" } else { "}" };
            statement = statement.line(label + " {").body(self.body(&inner)).line(end);
        }
        Some(statement.line("}"))
    }

    /// Enters a loop whose counter is below [`TRIPS`]; `None` if that would take too long to run.
    pub(super) fn looping(&self, mut scope: Scope, counter: &str) -> Option<Scope> {
        scope.repeats = Some(scope.repeats * TRIPS).filter(|&repeats| repeats <= MOST_REPEATS)?;
        scope.counters.push(Affine::below(counter, TRIPS));
        Some(scope)
    }

    pub(super) fn trips(&self, scope: &Scope, shape: Shape) -> String {
        match self.random.below(4) {
            0 if shape == Shape::Uniform => self.random.between(1, TRIPS).to_string(),
            1 if shape == Shape::Uniform => "few".into(),
            _ => self.word_below(scope, shape, TRIPS + 1),
        }
    }

    /// Its counter, and a value that it carries, are used after it.
    pub(super) fn counted_loop(&self, scope: &Scope) -> Option<Statement> {
        let [i, trips, carried, done] =
            ["k", "trips", "carried", "done"].map(|s| self.fresh_name(s));
        let shape = self.random.pick([Shape::Uniform, self.any_shape()]);
        // A loop with a uniform count still diverges if lanes may jump out of it separately.
        let inner = if self.random.percent(25) { scope.diverged() } else { scope.branch(shape) };
        let mut inner = self.looping(inner, &i)?.with_jump("break;").with_jump("continue;");
        let has_label = self.has(Feature::Gotos);
        if has_label {
            inner = inner.with_jump(format!("goto {done};"));
        }
        let (ty, carried_shape) =
            (self.integer_type(), self.random.pick([Shape::Uniform, Shape::Strided]));
        let step = format!(
            "{carried} = ({}){carried} + {}",
            ty.wrapping(),
            self.word(scope, Shape::Uniform)
        );
        let start = line(format!("{{ i32 {i} = 0, {trips} = {};", self.trips(scope, shape)))
            .line(format!("{ty} {carried} = {};", self.value(scope, ty, carried_shape)));
        inner.variables.push(Variable::fixed(&carried, ty, carried_shape));
        let (head, tail) = match self.random.below(5) {
            0 => ("do {".into(), format!("}} while ({step}, ++{i} < {trips});")),
            1 if shape != Shape::Uniform => {
                // A block-stride loop, whose last trip only some threads make.
                let end = format!("min({trips}, {}) * threads + n % threads", TRIPS - 1);
                let at = self.fresh_name("at");
                inner.variables.push(Variable::fixed(&at, Type::I32, Shape::Strided));
                let steps = format!("{at} += threads, {i}++, {step}");
                (format!("for (i32 {at} = tid; {at} < {end}; {steps}) {{"), "}".into())
            }
            _ => (format!("for (; {i} < {trips}; {i}++, {step}) {{"), "}".to_owned()),
        };
        let mut after = vec![line(Type::I32.absorb(&i)), line(ty.absorb(&carried))];
        after.retain(|_| self.random.percent(65));
        let mut statement = start.line(head).body(self.body(&inner)).line(tail);
        if has_label {
            statement = statement.body(vec![line("h ^= 0x5bd1u;")]).line(format!("{done}:;"));
        }
        Some(statement.body(after).line("}"))
    }

    /// A cycle with two entries.
    pub(super) fn irreducible_loop(&self, scope: &Scope) -> Option<Statement> {
        let [i, trips, first, second, end] =
            ["k", "trips", "first", "second", "end"].map(|stem| self.fresh_name(stem));
        let shape = self.any_shape();
        let inner = self.looping(scope.branch(shape), &i)?.with_jump(format!("goto {end};"));
        Some(
            line(format!("{{ i32 {i} = 0, {trips} = {};", self.trips(scope, shape)))
                .line(format!("if ({}) goto {second};", self.condition(scope, shape)))
                .line(format!("{first}: {{"))
                .body(self.body(&inner))
                .line(format!("}} if (++{i} >= {trips}) goto {end};"))
                .line(format!("{second}: {{"))
                .body(self.body(&inner))
                .line(format!("}} if (++{i} < {trips}) goto {first};"))
                .line(format!("{end}: h = fold(h, {i}); }}")),
        )
    }

    pub(super) fn jump(&self, scope: &Scope) -> Option<Statement> {
        let jump = self.random.choose(&scope.jumps)?;
        let shape = if jump.divergent { self.any_shape() } else { Shape::Uniform };
        let (test, mark) = (self.condition(scope, shape), self.random.between(1, 99));
        Some(line(format!("if ({test}) {{ h += {mark}u; {} }}", jump.statement)))
    }

    /// Usually spares most threads, so that the rest of the kernel is still tested.
    pub(super) fn early_return(&self, scope: &Scope) -> Option<Statement> {
        let threads = self.block_threads();
        let test = match self.random.below(6) {
            0 => "gid >= n".into(),
            1 => format!("tid >= {}", self.random.between(threads.div_ceil(2), threads)),
            2 => format!("tid / 32 == {}", self.random.between(0, threads / 32 + 1)),
            3 => format!("tid == 0 || {}", self.word_below(scope, Shape::Varying, 9) + " == 4"),
            _ => [(); 2].map(|()| self.condition(scope, self.any_shape())).join(" && "),
        };
        let Variable { name, ty, .. } = self.random.choose(&scope.variables)?;
        let exit = format!("if ({test}) {{ {} out[gid] += h; return; }}", ty.absorb(name));
        (scope.role == Role::Kernel).then(|| line(exit))
    }
}
