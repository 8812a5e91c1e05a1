//! Whole functions: the kernel, its helpers, and the calls between them.

use super::prelude::RECORD_BYTES;
use super::scope::{Role, Scope, Shape, Variable};
use super::types::{Table, Type};
use super::warps::FULL_MASK;
use super::{Feature, Generator};
use crate::case::{Form, KERNEL};
use crate::source::{Statement, line};

impl Generator {
    pub(super) fn file(&mut self) -> Vec<Statement> {
        self.plan_parameters();
        let mut file = self.prelude();
        file.extend(self.plan_memory());
        file.extend(self.plan_atomics());
        let mut roles =
            Vec::from_iter(self.has(Feature::Recursion).then_some(Role::RecursiveHelper));
        for _ in 0..if self.has(Feature::Helpers) { self.random.between(1, 2) } else { 0 } {
            roles.push(self.random.pick([Role::ConvergedHelper, Role::FreeHelper]));
        }
        for role in roles {
            file.push(self.helper(role));
            self.helpers.push(role);
        }
        file.push(self.kernel());
        file
    }

    fn plan_parameters(&mut self) {
        let total = self.grid_threads();
        let out = self.random.bytes(4 * (total + 32));
        self.add_parameter("u32 *", "out", Form::Buffer(Some(Type::U32.scalar())), out);
        let missing = self.random.below(self.random.pick([1, 40, total]).min(total));
        self.add_word_parameter(Type::I32, "n", total - missing);
        self.add_word_parameter(Type::I32, "few", self.random.pick([0, 1, 2, 2, 3, 3, 4]));
        self.add_word_parameter(Type::U32, "edge", self.edge);
        self.add_word_parameter(Type::U32, "salt", self.random.bits() as u32);
        if self.has(Feature::Records) {
            self.add_parameter("Record", "record", Form::Struct, self.random.bytes(RECORD_BYTES));
        }
    }

    fn parameter_declarations(&self) -> String {
        self.parameters.iter().map(|it| it.0.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// The scope at the start of a function, where `h` and the parameters are defined.
    fn outermost_scope(&self, role: Role) -> Scope {
        let converged = matches!(role, Role::Kernel | Role::ConvergedHelper);
        let mut scope = Scope {
            role,
            variables: vec![
                Variable::fixed("salt", Type::U32, Shape::Uniform),
                Variable::fixed("h", Type::U32, Shape::Varying),
            ],
            vectors: Vec::new(),
            counters: Vec::new(),
            private: Vec::new(),
            jumps: Vec::new(),
            converged,
            mask: (converged && self.has(Feature::Warps)).then(|| FULL_MASK.into()),
            writing_shared: false,
            repeats: if role == Role::Kernel { 1 } else { 4 },
            nesting: 0,
        };
        if self.has(Feature::Records) {
            // A function that changes its by-value parameter needs a copy for each thread.
            let assignable = self.random.percent(50);
            let field =
                |name, ty| Variable { assignable, ..Variable::new(name, ty, Shape::Varying) };
            scope
                .variables
                .extend([field("record.tag", Type::U8), field("record.wide", Type::U64)]);
            scope.variables.push(Variable::fixed("record.key", Type::U32, Shape::Uniform));
            scope.private.extend(assignable.then(|| Table::of("record.list", Type::U16, 3)));
        }
        scope
    }

    fn declare_locals(&self, scope: &mut Scope) -> Vec<Statement> {
        let mut statements = Vec::new();
        let extra = if scope.role == Role::Kernel { self.random.between(1, 4) } else { 0 };
        let shapes = [Shape::Uniform, Shape::Strided, Shape::Varying].into_iter();
        for shape in shapes.chain((0..extra).map(|_| self.any_shape())) {
            let ty = if shape == Shape::Strided { self.integer_type() } else { self.any_type() };
            let name = self.fresh_name(&format!("{shape:?}").to_lowercase());
            statements.push(line(format!("{ty} {name} = {};", self.value(scope, ty, shape))));
            scope.variables.push(Variable::new(name, ty, shape));
        }
        if self.has(Feature::PrivateArrays) {
            statements.extend(self.declare_private_arrays(scope));
        }
        if self.has(Feature::Vectors) {
            statements.extend([(); 2].map(|()| self.declare_vector(scope)));
        }
        statements
    }

    fn statements(&self, scope: &Scope, budget: u32) -> Vec<Statement> {
        self.budget.set(budget.min(self.most_statements));
        std::iter::from_fn(|| (self.budget.get() > 0).then(|| self.statement(scope))).collect()
    }

    fn absorb_locals(scope: &Scope) -> impl Iterator<Item = Statement> {
        let variables = scope.variables.iter().filter(|variable| variable.assignable);
        let tables = scope.private.iter().map(|table| Self::absorb_table(table, "0", "1"));
        variables.map(|variable| line(variable.ty.absorb(&variable.name))).chain(tables)
    }

    fn kernel(&self) -> Statement {
        let mut scope = self.outermost_scope(Role::Kernel);
        let mut body = self.indices();
        body.push(line("u32 h = scramble(gid * 2654435761u + salt);"));
        let fills: Vec<_> =
            self.fill_shared_tables().into_iter().chain(self.fill_tally()).collect();
        if !fills.is_empty() {
            body.extend(fills.into_iter().chain([line(self.plain_barrier())]));
        }
        body.extend(self.declare_locals(&mut scope));
        body.extend(self.hand_over(&scope));
        body.extend(self.statements(&scope, self.random.pick([4, 8, 12, 16, 20, 26])));
        body.extend(self.helpers.len().checked_sub(1).map(|last| self.call_of(&scope, last, None)));
        body.extend(Self::absorb_locals(&scope));
        let tables = self.shared_tables.iter().map(|shared| &shared.table);
        body.extend(tables.map(|table| Self::absorb_table(table, "tid", "threads")));
        body.extend(self.absorb_tally());
        body.push(line("out[gid] += h;"));
        let qualifier = self.spelling("extern \"C\" __global__", "kernel");
        let parameters = self.parameter_declarations();
        line(format!("{qualifier} void {KERNEL}({parameters}) {{")).body(body).line("}")
    }

    /// Takes the kernel's parameters, the caller's hash, a value, a depth of recursion and, with
    /// private arrays, four words of the caller's. Returns the new hash.
    fn helper(&self, role: Role) -> Statement {
        let number = self.helpers.len();
        let mut scope = self.outermost_scope(role).with_jump("return h;");
        scope.variables.push(Variable::new("given", Type::U32, Shape::Varying));
        let lent = if self.has(Feature::PrivateArrays) { ", u32 *lent" } else { "" };
        scope.private.extend((!lent.is_empty()).then(|| Table::of("lent", Type::U32, 4)));
        let mut body = self.indices();
        body.extend(self.declare_locals(&mut scope));
        body.extend(self.statements(&scope, self.random.between(2, 5)));
        for _ in 0..if role == Role::RecursiveHelper { self.random.pick([1, 1, 2]) } else { 0 } {
            let call = self.call_of(&scope, number, Some("depth - 1"));
            body.push(line("if (depth > 0) {").then(call).line("}"));
            body.extend(self.statements(&scope, 1));
        }
        body.extend(Self::absorb_locals(&scope));
        let inlining = self.random.pick(["", "", "__attribute__((noinline)) "]);
        let parameters =
            format!("{}, u32 h, u32 given, i32 depth{lent}", self.parameter_declarations());
        line(format!("{inlining}__device__ u32 helper{number}({parameters}) {{"))
            .body(body)
            .line("  return h;")
            .line("}")
    }

    pub(super) fn call(&self, scope: &Scope) -> Option<Statement> {
        let may_call =
            !scope.writing_shared && scope.repeats <= 4 && scope.role != Role::RecursiveHelper;
        let fits =
            |&number: &usize| scope.converged || self.helpers[number] != Role::ConvergedHelper;
        let number =
            self.random.choose((0..self.helpers.len()).filter(fits)).filter(|_| may_call)?;
        // The callee is inlined, so a call counts as several statements.
        self.budget.set(self.budget.get().saturating_sub(3));
        Some(self.call_of(scope, number, None))
    }

    fn call_of(&self, scope: &Scope, number: usize, depth: Option<&str>) -> Statement {
        let mut arguments: Vec<_> = self.parameters.iter().map(|it| it.1.name.clone()).collect();
        let depth = depth.map_or_else(|| self.word_below(scope, self.any_shape(), 3), String::from);
        arguments.extend(["h".into(), self.word(scope, self.any_shape()), depth]);
        if self.has(Feature::PrivateArrays) {
            let passes_on = scope.role != Role::Kernel && self.random.percent(40);
            arguments.push(if passes_on { "lent" } else { "words" }.into());
        }
        line(format!("h = helper{number}({});", arguments.join(", ")))
    }
}
