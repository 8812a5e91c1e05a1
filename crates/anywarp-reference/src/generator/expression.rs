//! Expressions without side effects.
//!
//! Every expression holds a variable, and a literal is only ever a right operand. So clang never
//! folds a division by zero, a shift or a cast with its own, undefined, meaning.

use super::scope::{Scope, Shape};
use super::types::Type;
use super::{Feature, Generator};

const COMPARISONS: [&str; 8] = ["<", "<", "<=", ">", ">=", ">=", "==", "!="];

impl Generator {
    pub(super) fn integer_type(&self) -> Type {
        match self.random.below(4) {
            0 if self.has(Feature::NarrowIntegers) => {
                self.random.pick([Type::U8, Type::I8, Type::U16, Type::I16])
            }
            1 if self.has(Feature::WideIntegers) => self.random.pick([Type::U64, Type::I64]),
            _ => self.random.pick([Type::U32, Type::U32, Type::I32]),
        }
    }

    pub(super) fn any_type(&self) -> Type {
        match self.random.below(6) {
            0 | 1 if self.has(Feature::Floats) => Type::F32,
            2 if self.has(Feature::Doubles) => Type::F64,
            _ => self.integer_type(),
        }
    }

    pub(super) fn any_shape(&self) -> Shape {
        self.random.pick([Shape::Uniform, Shape::Strided, Shape::Varying, Shape::Varying])
    }

    /// An expression of type `ty` that needs no parentheses as an operand.
    pub(super) fn value(&self, scope: &Scope, ty: Type, shape: Shape) -> String {
        self.expression(scope, ty, shape, self.random.pick([0, 1, 1, 2, 2, 3]))
    }

    /// A short `u32` expression.
    pub(super) fn word(&self, scope: &Scope, shape: Shape) -> String {
        self.expression(scope, Type::U32, shape, self.random.below(2))
    }

    /// A `u32` below `limit`.
    pub(super) fn word_below(&self, scope: &Scope, shape: Shape, limit: u32) -> String {
        format!("({} % {limit}u)", self.word(scope, shape))
    }

    fn expression(&self, scope: &Scope, ty: Type, shape: Shape, depth: u32) -> String {
        // A varying expression is made of parts of every shape.
        let shape = if shape == Shape::Varying && depth < 2 { self.any_shape() } else { shape };
        let text = match depth.checked_sub(1) {
            None => self.leaf(scope, ty, shape),
            Some(depth) if shape == Shape::Strided && !ty.is_float() => {
                self.strided_operation(scope, ty, depth)
            }
            Some(depth) => match self.random.below(10) {
                0 => self.expression(scope, self.any_type(), shape, depth + self.random.below(2)),
                1 => {
                    let [yes, no] = [(); 2].map(|()| self.expression(scope, ty, shape, depth));
                    format!("({} ? {yes} : {no})", self.comparison(scope, shape, depth))
                }
                _ if ty.is_float() => self.float_operation(scope, ty, shape, depth),
                _ => self.integer_operation(scope, ty, shape, depth),
            },
        };
        // Repeated casts only make a reproducer harder to read.
        let cast = format!("({ty})");
        format!("{cast}{text}").replace(&cast.repeat(2), &cast)
    }

    fn leaf(&self, scope: &Scope, ty: Type, shape: Shape) -> String {
        if shape != Shape::Strided
            && self.random.percent(20)
            && let Some(load) = self.load_expression(scope, shape)
        {
            return load;
        }
        let fitting = || scope.variables.iter().filter(|variable| variable.shape == shape);
        let alike = self.random.choose(fitting().filter(|variable| variable.ty == ty));
        let variable = alike.filter(|_| self.random.percent(60)).or(self.random.choose(fitting()));
        match variable.filter(|_| shape == Shape::Varying || self.random.percent(65)) {
            Some(variable) if ty.is_float() && !variable.ty.is_float() => {
                format!("(({ty})((u32){} % 2001u) * 0.37f - 300.0f)", variable.name)
            }
            Some(variable) => variable.name.clone(),
            None => self.affine(scope, shape).text,
        }
    }

    /// Keeps a stride, as far as wrapping allows.
    fn strided_operation(&self, scope: &Scope, ty: Type, depth: u32) -> String {
        let wide = ty.wrapping();
        let strided = |ty| self.expression(scope, ty, Shape::Strided, depth);
        let uniform = || self.expression(scope, wide, Shape::Uniform, depth.min(1));
        match self.random.below(9) {
            0 => format!("({} + {})", strided(wide), uniform()),
            1 => format!("({} - {})", uniform(), strided(wide)),
            2 => format!("({} {} {})", strided(wide), self.random.pick(['+', '-']), strided(wide)),
            3 => format!("({} * {})", strided(wide), self.operand(scope, wide, Shape::Uniform, 0)),
            4 => format!("({} << {})", strided(wide), self.random.pick([1, 2, 3, 5, 27, 31])),
            5 => {
                let operator =
                    self.random.pick(["| 1", "^ 1", "^ 16", "& 31", "& ~7", ">> 2", "/ 8"]);
                format!("({} {operator})", strided(wide))
            }
            _ if self.has(Feature::Wrapping) => self.near_limit(scope).0,
            _ => strided(self.integer_type()),
        }
    }

    /// A strided value that crosses the limit of its type, often inside a warp.
    fn near_limit(&self, scope: &Scope) -> (String, Type) {
        use Type::*;
        let ty = self.random.pick([U8, I8, U16, I16, U32, U32, I32, I32, U64, I64]);
        let (start, index) = (self.near_limit_uniform(ty), self.affine(scope, Shape::Strided).text);
        (format!("({ty})({start} + {index})"), ty)
    }

    /// An unsigned value, just below the point at which `ty` wraps.
    fn near_limit_uniform(&self, ty: Type) -> String {
        let is_signed = matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64);
        let limit = u64::MAX >> (64 - 8 * ty.bytes() + u32::from(is_signed));
        let wide = ty.wrapping();
        match self.random.below(3) {
            0 if ty.bytes() <= 4 => "edge".into(),
            1 => format!("(({wide}){limit:#x}u - few * {}u)", self.random.between(1, 20)),
            _ => format!("({wide}){:#x}u", limit - self.random.pick([0, 1, 5, 17, 40])),
        }
    }

    /// A right operand, which is often a literal.
    fn operand(&self, scope: &Scope, ty: Type, shape: Shape, depth: u32) -> String {
        if self.random.percent(65) {
            return self.expression(scope, ty, shape, depth);
        }
        if ty.is_float() {
            let literals = ["0.5", "-1.25", "3.0", "0.1", "1e-3", "7e9", "1e-39", "-2e37", "255.5"];
            return format!("({ty}){}", self.random.pick(literals));
        }
        let bits = match self.random.below(5) {
            0 => self.random.bits(),
            1 => 1 << self.random.below(8 * ty.bytes()),
            2 => u64::MAX - u64::from(self.random.below(3)),
            _ => self.random.below(20).into(),
        };
        format!("({ty}){}u", bits & u64::MAX >> (64 - 8 * ty.bytes()))
    }

    fn integer_operation(&self, scope: &Scope, ty: Type, shape: Shape, depth: u32) -> String {
        let wide = ty.wrapping();
        let left = self.expression(scope, ty, shape, depth);
        let right = || self.operand(scope, ty, shape, depth);
        let count = || {
            let most = if self.has(Feature::Division) { 10 * wide.bytes() } else { 8 * ty.bytes() };
            match self.random.percent(50) {
                true => self.random.below(8 * ty.bytes()).to_string(),
                false => self.word_below(scope, shape, most),
            }
        };
        match self.random.below(14) {
            0..=2 if self.has(Feature::Division) => {
                let divisor = match self.random.percent(50) {
                    true => format!("({ty})((i32){} - 1)", self.word_below(scope, shape, 5)),
                    false => right(),
                };
                format!("({left} {} {divisor})", self.random.pick(['/', '%']))
            }
            3 => format!("(({wide}){left} << {})", count()),
            4 => format!("({left} >> {})", count()),
            5 => {
                let promoted = if ty.bytes() < 4 { Type::I32 } else { ty };
                let function = self.random.pick(["min", "max"]);
                format!("{function}(({promoted}){left}, ({promoted}){})", right())
            }
            6 => match self.random.below(5) {
                0 => format!("{}((u32){left})", self.spelling("__popc", "popcount")),
                1 => format!("{}((i32){left})", self.spelling("__clz", "clz")),
                2 => format!(
                    "{}((u32){left}, (u32){})",
                    self.spelling("__umulhi", "mul_hi"),
                    right()
                ),
                3 => format!("(~{left})"),
                _ => self.comparison(scope, shape, depth),
            },
            _ => {
                let operator = self.random.pick(['+', '+', '-', '*', '*', '^', '^', '&', '|']);
                format!("(({wide}){left} {operator} ({wide}){})", right())
            }
        }
    }

    fn float_operation(&self, scope: &Scope, ty: Type, shape: Shape, depth: u32) -> String {
        let left = self.expression(scope, ty, shape, depth);
        let right = || self.operand(scope, ty, shape, depth);
        let suffix = if ty == Type::F32 { self.spelling("f", "") } else { "" };
        match self.random.below(12) {
            0 | 1 => format!("({left} * {} + {})", right(), right()),
            2 => format!("fma{suffix}({left}, {}, {})", right(), right()),
            3 => {
                let names = ["fabs", "floor", "ceil", "trunc", "rint", "round", "sqrt"];
                format!("{}{suffix}({left})", self.random.pick(names))
            }
            // Neither opposite zeros nor a signalling NaN, whose results are not specified.
            4 => format!(
                "{}{suffix}(tidy_{ty}({left}), ({ty})1.5)",
                self.random.pick(["fmin", "fmax"])
            ),
            5 => format!("(-{left})"),
            6 if self.has(Feature::Math) => {
                // GPUs have an `exp` of their own, which the reference cannot match bit for bit.
                format!("{}{suffix}({left})", self.random.pick(["expm1", "log", "sin", "tanh"]))
            }
            _ => format!("({left} {} {})", self.random.pick(['+', '-', '*', '/']), right()),
        }
    }

    pub(super) fn condition(&self, scope: &Scope, shape: Shape) -> String {
        let first = self.comparison(scope, shape, 1);
        if self.random.percent(80) {
            return first;
        }
        let shape = if shape == Shape::Uniform { shape } else { self.any_shape() };
        format!("({first} {} {})", self.random.pick(["&&", "||"]), self.comparison(scope, shape, 0))
    }

    fn comparison(&self, scope: &Scope, shape: Shape, depth: u32) -> String {
        let operator = self.random.pick(COMPARISONS);
        match (shape, self.random.below(6)) {
            (Shape::Strided, 0 | 1) if self.has(Feature::Wrapping) => {
                let (value, ty) = self.near_limit(scope);
                let step = self.random.pick([0, 0, 9, 50]);
                format!("({value} {operator} ({ty})({} + {step}u))", self.near_limit_uniform(ty))
            }
            (Shape::Strided, 2) => {
                let ty = self.integer_type();
                let left = self.expression(scope, ty, shape, depth);
                format!("({left} {operator} {})", self.expression(scope, ty, Shape::Uniform, 0))
            }
            (Shape::Strided, _) | (Shape::Uniform, 0 | 1) => {
                let index = self.affine(scope, shape);
                let bound = index.low + self.random.below(index.span()) as i32;
                match self.random.below(4) {
                    0 => format!("({} {operator} n)", index.text),
                    1 => format!("({} {operator} {bound} + few)", index.text),
                    _ => format!("({} {operator} {bound})", index.text),
                }
            }
            (_, 2 | 3) => {
                let ty = self.any_type();
                let left = self.expression(scope, ty, shape, depth);
                format!("({left} {operator} {})", self.operand(scope, ty, shape, depth))
            }
            _ => {
                let (word, modulus) = (
                    self.expression(scope, Type::U32, shape, depth),
                    self.random.pick([2, 3, 4, 7, 40]),
                );
                format!("({word} % {modulus}u {} 0)", self.random.pick(["==", "!="]))
            }
        }
    }
}
