//! Choosing the next statement, and the simplest ones: assignments.

use super::scope::{Scope, Shape, Variable};
use super::{Feature, Generator};
use crate::source::{Statement, line};

/// Writes a statement, or gives `None` where that kind is not allowed.
type Writer = fn(&Generator, &Scope) -> Option<Statement>;

const DEEPEST_NESTING: u32 = 4;

/// Each kind of statement with its weight and the feature that it needs.
const SIMPLE: [(u32, Option<Feature>, Writer); 17] = [
    (8, None, Generator::assignment),
    (3, None, Generator::absorption),
    (6, None, Generator::load),
    (5, None, Generator::store_global),
    (14, None, Generator::store_shared),
    (5, None, Generator::store_private),
    (1, None, Generator::store_through_either),
    (5, None, Generator::jump),
    (2, Some(Feature::Returns), Generator::early_return),
    (3, Some(Feature::Barriers), Generator::lone_barrier),
    (1, Some(Feature::Barriers), Generator::tree_reduction),
    (10, Some(Feature::Warps), Generator::warp_operation),
    (5, None, Generator::atomic),
    (1, None, Generator::compare_and_swap_loop),
    (2, Some(Feature::Waiting), Generator::spin_lock),
    (4, None, Generator::call),
    (8, Some(Feature::Vectors), Generator::vector_assignment),
];

const COMPOUND: [(u32, Option<Feature>, Writer); 9] = [
    (9, Some(Feature::Branches), Generator::branch),
    (3, Some(Feature::Switches), Generator::switch),
    (7, Some(Feature::Loops), Generator::counted_loop),
    (2, Some(Feature::Gotos), Generator::irreducible_loop),
    (6, Some(Feature::Barriers), Generator::write_phase),
    (2, Some(Feature::Barriers), Generator::write_phase_in_two_branches),
    (4, Some(Feature::Warps), Generator::masked_branch),
    (2, Some(Feature::Warps), Generator::masked_loop),
    (2, Some(Feature::Warps), Generator::meeting_of_two_branches),
];

impl Generator {
    /// The body of a compound statement.
    pub(super) fn body(&self, scope: &Scope) -> Vec<Statement> {
        let count = self.random.pick([1, 1, 2, 2, 3, 4]);
        let wanted = (0..count).take_while(|&index| index == 0 || self.budget.get() > 0);
        wanted.map(|_| self.statement(scope)).collect()
    }

    pub(super) fn statement(&self, scope: &Scope) -> Statement {
        self.budget.set(self.budget.get().saturating_sub(1));
        let may_nest = scope.nesting < DEEPEST_NESTING && self.budget.get() > 0;
        let kinds = SIMPLE.iter().chain(COMPOUND.iter().filter(|_| may_nest));
        let enabled = kinds.filter(|(_, feature, _)| feature.is_none_or(|it| self.has(it)));
        let weighted = enabled.flat_map(|&(weight, _, write)| vec![write; weight as usize]);
        let writers: Vec<Writer> = weighted.collect();
        // An absorption is allowed everywhere, so this ends.
        loop {
            if let Some(statement) =
                self.random.choose(&writers).and_then(|write| write(self, scope))
            {
                return statement;
            }
        }
    }

    fn absorption(&self, scope: &Scope) -> Option<Statement> {
        let ty = self.any_type();
        Some(line(ty.absorb(&self.value(scope, ty, self.any_shape()))))
    }

    fn assignment(&self, scope: &Scope) -> Option<Statement> {
        let may_assign =
            |it: &&Variable| it.assignable && (scope.converged || it.shape != Shape::Uniform);
        let Variable { name, ty, shape, .. } =
            self.random.choose(scope.variables.iter().filter(may_assign))?;
        let value = |shape| self.value(scope, *ty, shape);
        let wide = ty.wrapping();
        Some(line(match (self.random.percent(50), shape) {
            (true, _) => format!("{} {name} = {};", ty.absorb(name), value(*shape)),
            _ if ty.is_float() => format!("{name} = {name} * 0.5f + {};", value(*shape)),
            (_, Shape::Strided) => format!("{name} = ({wide}){name} + {};", value(Shape::Uniform)),
            _ => format!("{name} = ({wide}){name} * 5u + {};", value(*shape)),
        }))
    }
}
