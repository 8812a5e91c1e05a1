//! What a statement may use and do at one place in a function.

use super::index::Affine;
use super::types::{Table, Type};

/// How a value differs between the threads that are together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Not at all. Barriers and masks rely on this, so it is a promise.
    Uniform,
    /// By a stride, at least until a divergent branch assigns to it.
    Strided,
    Varying,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub shape: Shape,
    pub assignable: bool,
}

impl Variable {
    pub fn new(name: impl Into<String>, ty: Type, shape: Shape) -> Self {
        Self { name: name.into(), ty, shape, assignable: true }
    }

    pub fn fixed(name: impl Into<String>, ty: Type, shape: Shape) -> Self {
        Self { assignable: false, ..Self::new(name, ty, shape) }
    }
}

/// An OpenCL vector variable.
#[derive(Clone, Debug)]
pub struct Vector {
    pub name: String,
    pub element: Type,
    pub count: u32,
}

/// A `break`, `continue`, `goto` or helper's `return`.
#[derive(Clone, Debug)]
pub struct Jump {
    pub statement: String,
    /// Whether some threads may take it without the others: it skips no code that needs them all.
    pub divergent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Kernel,
    /// A helper that is called only where the block is converged.
    ConvergedHelper,
    /// A helper that is called anywhere.
    FreeHelper,
    /// A free helper that calls itself and nothing else, and never waits.
    RecursiveHelper,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub role: Role,
    pub variables: Vec<Variable>,
    pub vectors: Vec<Vector>,
    /// The counters of the enclosing loops, which are uniform.
    pub counters: Vec<Affine>,
    pub private: Vec<Table>,
    pub jumps: Vec<Jump>,
    /// Every thread of the block that has not returned comes here, equally often.
    pub converged: bool,
    /// An expression for lanes of the warp that all come here, or have returned.
    pub mask: Option<String>,
    /// This is between the two barriers of a write phase, where shared tables are not read.
    pub writing_shared: bool,
    /// A bound on how often one thread comes here.
    pub repeats: u32,
    pub nesting: u32,
}

impl Scope {
    /// Inside a construct that all threads take the same way.
    pub fn nested(&self) -> Self {
        Self { nesting: self.nesting + 1, ..self.clone() }
    }

    /// Inside a construct that threads may take differently.
    pub fn diverged(&self) -> Self {
        let mut scope = Self { converged: false, mask: None, ..self.nested() };
        scope.jumps.retain(|jump| jump.divergent);
        scope
    }

    /// Inside a divergent construct that the lanes of `mask` take.
    pub fn masked(&self, mask: String) -> Self {
        Self { mask: Some(mask), ..self.diverged() }
    }

    pub fn branch(&self, shape: Shape) -> Self {
        if shape == Shape::Uniform { self.nested() } else { self.diverged() }
    }

    /// Adds a jump whose target is just outside this scope.
    pub fn with_jump(mut self, statement: impl Into<String>) -> Self {
        let statement = statement.into();
        self.jumps.retain(|jump| jump.statement != statement);
        self.jumps.push(Jump { statement, divergent: !self.converged && self.mask.is_none() });
        self
    }
}
