//! Arrays in global, constant, shared and private memory: their plans, loads and stores.

use super::index::{Access, Slots};
use super::scope::{Scope, Shape};
use super::types::{Element, Table, Type};
use super::{Feature, Generator};
use crate::case::Form;
use crate::source::{Statement, line};

/// Enough for any 16-bit index of a 4-byte element.
const INPUT_BYTES: u32 = 1 << 18;

/// Unused elements after a global array, in which a stray store shows.
const MARGIN: u32 = 40;

/// A table of which each thread may write only its own slots.
pub struct OwnedTable {
    pub table: Table,
    pub slots: Slots,
}

fn guarded(guard: Option<String>, statement: String) -> Statement {
    line(guard.map_or(statement.clone(), |guard| format!("if ({guard}) {statement}")))
}

impl Generator {
    fn element(&self) -> Element {
        let is_cuda = !self.has(Feature::Vectors);
        match self.random.below(16) {
            0 => Element::vector("float", Type::F32, self.random.pick([2, 4])),
            // OpenCL's has padding.
            1 if is_cuda => Element::vector("float", Type::F32, 3),
            2 => self.random.pick([
                Element::vector("uchar", Type::U8, 4),
                Element::vector("short", Type::I16, 2),
                Element::vector("uint", Type::U32, 2),
                Element::vector("int", Type::I32, 4),
                Element::vector("double", Type::F64, 2),
            ]),
            3 => Element::mixed(),
            4 => Element::scalar(self.random.pick([Type::U8, Type::I16, Type::U64, Type::F64])),
            _ => Element::scalar(self.any_type()),
        }
    }

    fn owned_table(&self, stem: &str, whole_grid: bool) -> OwnedTable {
        let slots = self.slots(whole_grid);
        let table =
            Table { name: self.fresh_name(stem), element: self.element(), length: slots.length };
        OwnedTable { table, slots }
    }

    /// Chooses the kernel's arrays, and gives the declarations that go before its functions.
    pub(super) fn plan_memory(&mut self) -> Vec<Statement> {
        let mut declarations = Vec::new();
        if self.has(Feature::Input) {
            let (ty, bytes) = (
                self.random.pick(["const u8 *", "const u8 *__restrict__"]),
                self.random.bytes(INPUT_BYTES),
            );
            self.add_parameter(ty, "in", Form::Buffer(Some(Type::U8.scalar())), bytes);
            for _ in 0..self.random.between(1, 3) {
                let element = self.element();
                let name =
                    format!("(({}const {} *)in)", self.spelling("", "global "), element.name);
                let length = INPUT_BYTES / element.bytes();
                self.constant_tables.push(Table { name, element, length });
            }
        }
        if self.has(Feature::ConstantTables) {
            let length = self.random.pick([3, 8, 16, 32, 45]);
            let table = Table::of("lookup", self.integer_type(), length);
            let values: Vec<_> = (0..length).map(|_| self.random.below(128).to_string()).collect();
            let space = self.random.pick(["__constant__", "__device__", "__device__ const"]);
            let (space, ty) = (self.spelling(space, "constant"), &table.element.name);
            declarations.push(line(format!("{space} {ty} lookup[] = {{{}}};", values.join(", "))));
            self.constant_tables.push(table);
        }
        for _ in 0..if self.has(Feature::GlobalArrays) { self.random.between(1, 3) } else { 0 } {
            let array = self.owned_table("array", true);
            let Table { name, element, length } = &array.table;
            let form = Form::Buffer(element.made_of().map(Type::scalar));
            let bytes = self.random.bytes((length + MARGIN) * element.bytes());
            self.add_parameter(&format!("{} *", element.name), name, form, bytes);
            self.global_arrays.push(array);
        }
        for _ in 0..if self.has(Feature::Barriers) { self.random.between(1, 2) } else { 0 } {
            let shared = self.owned_table("tile", false);
            let Table { name, element, length } = &shared.table;
            let ty = &element.name;
            if self.has(Feature::Vectors) {
                // OpenCL declares them in the kernel.
            } else if self.launch.dynamic_shared_bytes == 0 && self.random.percent(35) {
                self.launch.dynamic_shared_bytes = length * element.bytes();
                declarations.push(line(format!("extern __shared__ {ty} {name}[];")));
            } else {
                declarations.push(line(format!("__shared__ {ty} {name}[{length}];")));
            }
            self.shared_tables.push(shared);
        }
        declarations
    }

    /// The start of the kernel, which a barrier must follow.
    pub(super) fn fill_shared_tables(&self) -> Vec<Statement> {
        let mut statements = Vec::new();
        for OwnedTable { table, .. } in &self.shared_tables {
            let Table { name, element, length } = table;
            if self.has(Feature::Vectors) {
                statements.push(line(format!("local {} {name}[{length}];", element.name)));
            }
            statements.push(self.fill(table, "i32 i = tid", "i += threads", "(u32)block"));
        }
        statements
    }

    fn fill(&self, table: &Table, start: &str, step: &str, salt: &str) -> Statement {
        let Table { name, element, length } = table;
        let store = |(field, ty): &(&str, Type)| {
            let factor = self.random.pick([1, 3, 77, 2_654_435_761_u32]);
            format!("{name}[i]{field} = ({ty})(i * {factor}u + {salt});")
        };
        let stores: Vec<_> = element.fields.iter().map(store).collect();
        line(format!("for ({start}; i < {length}; {step}) {{ {} }}", stores.join(" ")))
    }

    /// Declares and fills a function's private arrays. `words` is what helpers are lent.
    pub(super) fn declare_private_arrays(&self, scope: &mut Scope) -> Vec<Statement> {
        let mut tables = vec![Table::of("words", Type::U32, self.random.between(4, 9))];
        if self.random.percent(60) {
            let length = self.random.pick([2, 3, 5, 8, 20]);
            tables.push(Table { name: "items".into(), element: self.element(), length });
        }
        let declare = |Table { name, element, length }: &Table| {
            line(format!("{} {name}[{length}];", element.name))
        };
        let mut statements: Vec<_> = tables.iter().map(declare).collect();
        let mut views = Vec::new();
        match self.random.below(5) {
            0 => views.push(Table::of("((u8 *)words)", Type::U8, 16)),
            1 => {
                statements.push(line("union { u64 wide[3]; u32 word[6]; u16 part[12]; } pun;"));
                tables.push(Table::of("pun.word", Type::U32, 6));
                views.push(Table::of("pun.wide", Type::U64, 3));
                views.push(Table::of("pun.part", Type::U16, 12));
            }
            _ => {}
        }
        let salt = || self.word(scope, self.any_shape());
        statements.extend(tables.iter().map(|table| self.fill(table, "i32 i = 0", "i++", &salt())));
        scope.private.extend(tables.into_iter().chain(views));
        statements
    }

    /// Makes the result depend on all of a table, or on every `step`-th element from `start`.
    pub(super) fn absorb_table(table: &Table, start: &str, step: &str) -> Statement {
        let Table { name, element, length } = table;
        let fields =
            element.fields.iter().map(|(field, ty)| ty.absorb(&format!("{name}[i]{field}")));
        let fields = fields.collect::<Vec<_>>().join(" ");
        line(format!("for (i32 i = {start}; i < {length}; i += {step}) {{ {fields} }}"))
    }

    /// A table that no other thread is writing, with an index into it.
    fn readable<'s>(&'s self, scope: &'s Scope, shape: Shape) -> Option<(&'s Table, Access)> {
        let shared = self.shared_tables.iter().filter(|_| !scope.writing_shared);
        let private = scope.private.iter().filter(|_| shape != Shape::Uniform);
        let tables = shared.map(|shared| &shared.table).chain(&self.constant_tables).chain(private);
        let table = self.random.choose(tables)?;
        let shape = match shape {
            Shape::Uniform => shape,
            _ => self.random.pick([Shape::Uniform, Shape::Strided, Shape::Strided, Shape::Varying]),
        };
        Some((table, self.access(scope, shape, table.length)))
    }

    /// Of any scalar type.
    pub(super) fn load_expression(&self, scope: &Scope, shape: Shape) -> Option<String> {
        let (table, Access { guard, index }) = self.readable(scope, shape)?;
        let (field, ty) = self.random.choose(&table.element.fields)?;
        let load = format!("{}[{index}]{field}", table.name);
        Some(guard.map_or(load.clone(), |guard| format!("({guard} ? {load} : ({ty})7)")))
    }

    /// Reads neighbouring elements, at constant distances or in a loop.
    fn load_window(&self, scope: &Scope) -> Option<Statement> {
        const WINDOW: u32 = 12;
        let table = self.random.choose(self.constant_tables.iter().filter(|it| it.length > 100))?;
        let Access { guard, index } = self.access(scope, self.any_shape(), table.length - WINDOW);
        let (field, ty) = self.random.choose(&table.element.fields)?;
        let read = |at: String| ty.absorb(&format!("{}[start + {at}]{field}", table.name));
        let reads = if self.random.percent(50) {
            let count = self.word_below(scope, Shape::Uniform, WINDOW);
            format!("for (i32 at = 0, end = {count}; at < end; at++) {{ {} }}", read("at".into()))
        } else {
            let places = (0..self.random.between(2, 6)).map(|_| self.random.below(6).to_string());
            places.map(read).collect()
        };
        Some(guarded(guard, format!("{{ i32 start = {index}; {reads} }}")))
    }

    pub(super) fn load(&self, scope: &Scope) -> Option<Statement> {
        if let Some(window) = self.random.percent(20).then(|| self.load_window(scope)).flatten() {
            return Some(window);
        }
        let own = self.random.choose(&self.global_arrays).filter(|_| self.random.percent(25));
        let (table, Access { guard, index }) = match own {
            Some(OwnedTable { table, slots }) => (table, self.own_access(scope, slots)),
            None => self.readable(scope, Shape::Varying)?,
        };
        let (place, element) = (format!("{}[{index}]", table.name), &table.element);
        let statement = if element.fields.len() > 1 && self.random.percent(60) {
            let fields =
                element.fields.iter().map(|(field, ty)| ty.absorb(&format!("item{field}")));
            format!(
                "{{ {} item = {place}; {} }}",
                element.name,
                fields.collect::<Vec<_>>().join(" ")
            )
        } else {
            let (field, ty) = self.random.choose(&element.fields)?;
            ty.absorb(&format!("{place}{field}"))
        };
        Some(guarded(guard, statement))
    }

    fn store(&self, scope: &Scope, table: &Table, access: Access) -> Option<Statement> {
        let (place, element) = (format!("{}[{}]", table.name, access.index), &table.element);
        let value = |ty: Type| self.value(scope, ty, Shape::Varying);
        let statement = if element.fields.len() > 1 && self.random.percent(60) {
            let set =
                |&(field, ty): &(_, Type)| format!("item{field} = {};", ty.canonical(value(ty)));
            let fields = element.fields.iter().map(set).collect::<Vec<_>>().join(" ");
            format!("{{ {} item; {fields} {place} = item; }}", element.name)
        } else {
            let &(field, ty) = self.random.choose(&element.fields)?;
            let new = match self.random.percent(50) {
                true if ty.is_float() => format!("{place}{field} + {}", value(ty)),
                true => format!("({}){place}{field} * 3u + {}", ty.wrapping(), value(ty)),
                false => value(ty),
            };
            format!("{place}{field} = {};", ty.canonical(new))
        };
        Some(guarded(access.guard, statement))
    }

    fn store_own(&self, scope: &Scope, tables: &[OwnedTable]) -> Option<Statement> {
        let OwnedTable { table, slots } = self.random.choose(tables)?;
        self.store(scope, table, self.own_access(scope, slots))
    }

    pub(super) fn store_global(&self, scope: &Scope) -> Option<Statement> {
        self.store_own(scope, &self.global_arrays)
    }

    pub(super) fn store_shared(&self, scope: &Scope) -> Option<Statement> {
        scope.writing_shared.then(|| self.store_own(scope, &self.shared_tables))?
    }

    pub(super) fn store_private(&self, scope: &Scope) -> Option<Statement> {
        let table = self.random.choose(&scope.private)?;
        self.store(scope, table, self.access(scope, self.any_shape(), table.length))
    }

    /// Updates a word through a generic pointer that is private in some lanes and global in others.
    pub(super) fn store_through_either(&self, scope: &Scope) -> Option<Statement> {
        (self.has(Feature::PrivateArrays) && !self.has(Feature::Vectors)).then(|| {
            let test = self.condition(scope, self.any_shape());
            let index = self.word_below(scope, self.any_shape(), 4);
            line(format!("{{ u32 *either = {test} ? &words[{index}] : &out[gid];"))
                .line("  h = fold(h, *either); *either ^= h; }")
        })
    }
}
