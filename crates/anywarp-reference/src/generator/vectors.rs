//! OpenCL's vector types. Each lane of a vector variable is also a scalar variable.

use super::scope::{Scope, Shape, Variable, Vector};
use super::types::Type;
use super::{Feature, Generator};
use crate::source::{Statement, line};

/// The unsigned and floating types, whose vector arithmetic cannot overflow.
const ELEMENTS: [Type; 7] =
    [Type::U8, Type::U16, Type::U32, Type::U32, Type::U64, Type::F32, Type::F32];

fn element_name(element: Type) -> &'static str {
    match element {
        Type::U8 => "uchar",
        Type::U16 => "ushort",
        Type::U64 => "ulong",
        Type::F32 => "float",
        _ => "uint",
    }
}

impl Generator {
    pub(super) fn declare_vector(&self, scope: &mut Scope) -> Statement {
        let (element, count) = (self.random.pick(ELEMENTS), self.random.pick([2, 3, 4, 4, 8]));
        let (name, start) = (self.fresh_name("vector"), self.vector(scope, element, count, 0));
        let lane = |lane| Variable::new(format!("{name}.s{lane}"), element, Shape::Varying);
        scope.variables.extend((0..count).map(lane));
        let declaration = line(format!("{}{count} {name} = {start};", element_name(element)));
        scope.vectors.push(Vector { name, element, count });
        declaration
    }

    pub(super) fn vector_assignment(&self, scope: &Scope) -> Option<Statement> {
        let Vector { name, element, count } = self.random.choose(&scope.vectors)?;
        let value = self.vector(scope, *element, *count, 2);
        Some(line(format!("{name} = {name} + {name} + {name} + {value};")))
    }

    fn vector(&self, scope: &Scope, element: Type, count: u32, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.vector_leaf(scope, element, count);
        };
        let part = || self.vector(scope, element, count, depth);
        let is_float = element.is_float();
        match self.random.below(8) {
            0 => {
                let from = self.random.pick(ELEMENTS);
                let saturate = !is_float && (from.is_float() || self.random.percent(50));
                let (to, suffix) = (element_name(element), if saturate { "_sat" } else { "" });
                format!("convert_{to}{count}{suffix}({})", self.vector(scope, from, count, depth))
            }
            1 => format!("({} < {} ? {} : {})", part(), part(), part(), part()),
            2 if is_float => format!("({} * {} + {})", part(), part(), part()),
            2 => format!(
                "{}({}, {})",
                self.random.pick(["min", "max", "add_sat", "rotate"]),
                part(),
                part()
            ),
            3 | 4 if !is_float => {
                let operator = self.random.pick(["^", "&", ">>", "<<", "/", "%"]);
                format!("({} {operator} {})", part(), part())
            }
            _ => format!("({} {} {})", part(), self.random.pick(['+', '-', '*']), part()),
        }
    }

    fn vector_leaf(&self, scope: &Scope, element: Type, count: u32) -> String {
        let alike = self.random.choose(scope.vectors.iter().filter(|it| it.element == element));
        let scalar = || self.value(scope, element, self.any_shape());
        let name = element_name(element);
        match (self.random.below(5), alike) {
            (0..=2, Some(source)) => {
                let lanes = (0..count).map(|_| self.random.below(source.count).to_string());
                format!("{}.s{}", source.name, lanes.collect::<String>())
            }
            (0 | 3, _) if self.has(Feature::Input) => {
                let index =
                    self.random.pick(["gid".into(), self.word_below(scope, Shape::Varying, 999)]);
                format!("vload{count}({index}, (global const {name} *)in)")
            }
            _ if count > 4 || self.random.percent(40) => format!("(({name}{count})({}))", scalar()),
            _ => {
                let lanes: Vec<_> = (0..count).map(|_| scalar()).collect();
                format!("(({name}{count})({}))", lanes.join(", "))
            }
        }
    }
}
