//! Random types and constants, as text.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, PartialEq)]
pub enum Ty {
    Int(u32),
    Float(&'static str),
    Pointer(u32),
    Vector(u32, Box<Ty>),
    Array(u32, Box<Ty>),
    /// Its spelling, and its fields.
    Struct(String, Vec<Ty>),
}

/// The index of every constant `getelementptr`. LLVM 14 would add `inbounds` to one that is in bounds.
pub const STEP: &str = "i64 77";
pub const FLOATS: [(&str, u32); 4] = [("half", 16), ("bfloat", 16), ("float", 32), ("double", 64)];

pub fn pick<T: Clone>(random: &mut Rng, from: &[T]) -> T {
    from[random.usize(..from.len())].clone()
}

/// About a third of the words, each after a space.
pub fn some_of(random: &mut Rng, words: &str) -> String {
    words.split(' ').filter(|_| random.u8(..3) == 0).flat_map(|word| [" ", word]).collect()
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// A quoted string of any bytes.
pub fn quoted(random: &mut Rng) -> String {
    let bytes = (0..random.usize(..70)).map(|_| format!("\\{:02X}", random.u8(..)));
    format!("\"{}\"", String::from_iter(bytes))
}

impl Ty {
    pub fn scalar(random: &mut Rng) -> Self {
        match random.u8(..4) {
            0 => Self::Float(pick(random, &FLOATS).0),
            1 => Self::Pointer(random.u32(..4)),
            _ => Self::Int(pick(random, &[1, 8, 16, 24, 32, 32, 33, 64])),
        }
    }

    pub fn random(random: &mut Rng, depth: u32) -> Self {
        match random.u8(..if depth == 0 { 6 } else { 8 }) {
            ..5 => Self::scalar(random),
            5 => Self::Vector(random.u32(2..5), Self::scalar(random).into()),
            6 => Self::Array(random.u32(1..5), Self::random(random, depth - 1).into()),
            _ => {
                let fields =
                    Vec::from_iter((0..random.u8(1..4)).map(|_| Self::random(random, depth - 1)));
                let (open, close) = pick(random, &[("{", "}"), ("<{", "}>")]);
                Self::Struct(format!("{open}{}{close}", list(&fields)), fields)
            }
        }
    }

    /// The type of a vector's lanes, or else itself.
    pub fn lane(&self) -> &Self {
        if let Self::Vector(_, lane) = self { lane } else { self }
    }

    /// `lane`, or a vector of as many as this has.
    pub fn with_lane(&self, lane: Self) -> Self {
        if let Self::Vector(count, _) = self { Self::Vector(*count, lane.into()) } else { lane }
    }

    pub fn bits(&self) -> u32 {
        match self.lane() {
            Self::Int(bits) => *bits,
            Self::Float(name) => FLOATS.iter().find(|it| it.0 == *name).unwrap().1,
            _ => 64,
        }
    }

    /// The indices that lead to a member of an aggregate, and its type.
    pub fn path(&self, random: &mut Rng) -> (Vec<usize>, Self) {
        let members = match self {
            Self::Array(count, element) => vec![Self::clone(element); *count as usize],
            Self::Struct(_, fields) => fields.clone(),
            _ => return (Vec::new(), self.clone()),
        };
        let index = random.usize(..members.len());
        let member = members[index].clone();
        let (rest, ty) = if random.bool() { member.path(random) } else { (Vec::new(), member) };
        ([vec![index], rest].concat(), ty)
    }

    /// `globals` are the variables whose addresses it may hold: name, address space and type.
    pub fn constant(&self, random: &mut Rng, globals: &[(String, u32, Ty)]) -> String {
        if random.u8(..8) == 0 {
            return pick(random, &["undef", "poison", "zeroinitializer"]).into();
        }
        let mut members = |types: &mut dyn Iterator<Item = &Ty>| {
            list(types.map(|ty| format!("{ty} {}", ty.constant(random, globals))))
        };
        match self {
            Self::Vector(count, lane) => {
                format!("<{}>", members(&mut (0..*count).map(|_| &**lane)))
            }
            Self::Array(count, of) => format!("[{}]", members(&mut (0..*count).map(|_| &**of))),
            Self::Struct(name, fields) if name.starts_with('<') => {
                format!("<{{{}}}>", members(&mut fields.iter()))
            }
            Self::Struct(_, fields) => format!("{{{}}}", members(&mut fields.iter())),
            Self::Int(64) if !globals.is_empty() && random.u8(..8) == 0 => {
                let (name, space, _) = pick(random, globals);
                format!("add (i64 ptrtoint ({} {name} to i64), i64 9)", Self::Pointer(space))
            }
            Self::Int(bits) => {
                let choices = [i64::MIN, i64::MAX, random.i64(..), random.i64(..) >> 8];
                (pick(random, &choices) >> (64 - bits)).to_string()
            }
            Self::Float("half") => format!("0xH{:04X}", random.u16(..)),
            Self::Float("bfloat") => format!("0xR{:04X}", random.u16(..)),
            Self::Float("float") => {
                format!("0x{:016X}", f64::from(f32::from_bits(random.u32(..))).to_bits())
            }
            Self::Float(_) => format!("0x{:016X}", random.u64(..)),
            Self::Pointer(_) if globals.is_empty() => "null".into(),
            Self::Pointer(space) => {
                let (name, own, ty) = pick(random, globals);
                let pointer = Self::Pointer(own);
                match random.u8(..3) {
                    0 => format!("inttoptr (i64 {} to {self})", random.u32(1..)),
                    _ if own != *space => format!("addrspacecast ({pointer} {name} to {self})"),
                    1 => name,
                    _ => {
                        let bounds = some_of(random, "inbounds");
                        format!("getelementptr {bounds} ({ty}, {pointer} {name}, {STEP})")
                    }
                }
            }
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(name) => f.write_str(name),
            Self::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Self::Vector(count, lane) => write!(f, "<{count} x {lane}>"),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct(name, _) => f.write_str(name),
        }
    }
}
