//! Random bodies of functions, as text.

use std::cmp::Ordering::{Equal, Greater, Less};

use fastrand::Rng;

use crate::modules::{Scope, attributes};
use crate::types::{Ty, list, pick, some_of};

const FAST_MATH: &str = "nnan ninf nsz arcp contract afn reassoc";
const BLOCKS: usize = 6;

pub struct Signature {
    pub name: String,
    pub convention: &'static str,
    pub result: Option<Ty>,
    pub parameters: Vec<Ty>,
}

impl Signature {
    pub fn result_name(&self) -> String {
        self.result.as_ref().map_or("void".into(), Ty::to_string)
    }
}

struct Writer<'a> {
    random: &'a mut Rng,
    scope: &'a Scope,
    /// The locals that may be used here.
    values: Vec<(Ty, String)>,
}

/// Blocks 0 and 1 dominate the rest, whose edges are random. They are written in any order, so that
/// values are used before they are defined.
pub fn body(random: &mut Rng, scope: &Scope, function: &Signature) -> String {
    let values = (0..).zip(&function.parameters).map(|(at, ty)| (ty.clone(), format!("%p{at}")));
    let mut writer = Writer { random, scope, values: values.collect() };
    let (mut blocks, mut edges, mut common) = (Vec::new(), Vec::new(), 0);
    for block in 0..BLOCKS {
        let phis = Vec::from_iter(
            (0..2)
                .filter(|_| block > 1)
                .map(|at| (pick(writer.random, &scope.types), format!("%phi{block}.{at}"))),
        );
        writer.values.extend(phis.clone());
        let mut code = String::new();
        for at in 0..writer.random.usize(..25) {
            let (ty, instruction) = writer.instruction();
            if let Some(ty) = ty {
                code += &format!("%v{block}.{at} = ");
                writer.values.push((ty, format!("%v{block}.{at}")));
            }
            code += &(instruction + "\n");
        }
        let (terminator, successors) = writer.terminator(block, function);
        edges.extend(successors.into_iter().map(|to| (block, to)));
        blocks.push((phis, code + &terminator, writer.values.clone()));
        if block < 2 {
            common = writer.values.len();
        }
        writer.values.truncate(common);
    }

    let mut order = Vec::from_iter(0..BLOCKS);
    writer.random.shuffle(&mut order[1..]);
    let mut text = String::new();
    for block in order {
        text += &format!("b{block}:\n");
        for (ty, name) in &blocks[block].0 {
            let offers = Vec::from_iter(blocks.iter().map(|(.., values)| {
                writer.values = values.clone();
                writer.value(ty)
            }));
            let sources = edges.iter().filter(|edge| edge.1 == block);
            let incoming = list(sources.map(|&(from, _)| format!("[{}, %b{from}]", offers[from])));
            text += &format!("{name} = phi{} {ty} {incoming}\n", writer.fast_math(ty));
        }
        text += &format!("{}\n", blocks[block].1);
    }
    text
}

impl Writer<'_> {
    fn value(&mut self, ty: &Ty) -> String {
        let locals = Vec::from_iter(self.values.iter().filter(|it| it.0 == *ty));
        match locals.is_empty() || self.random.u8(..5) == 0 {
            true => ty.constant(self.random, &self.scope.globals),
            false => pick(self.random, &locals).1.clone(),
        }
    }

    fn typed(&mut self, ty: &Ty) -> String {
        format!("{ty} {}", self.value(ty))
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        pick(self.random, &Vec::from_iter(words.split('|')))
    }

    fn fast_math(&mut self, ty: &Ty) -> String {
        some_of(self.random, if matches!(ty.lane(), Ty::Float(_)) { FAST_MATH } else { "" })
    }

    fn terminator(&mut self, block: usize, function: &Signature) -> (String, Vec<usize>) {
        let (next, other) = (block + 1, self.random.usize(2..BLOCKS));
        match self.random.u8(..3) {
            0 if next == BLOCKS => ("unreachable".into(), vec![]),
            _ if next == BLOCKS => {
                let value = function.result.as_ref().map_or("void".into(), |ty| self.typed(ty));
                (format!("ret {value}"), vec![])
            }
            kind if kind == 0 || block == 0 => (format!("br label %b{next}"), vec![next]),
            1 => {
                let test = self.typed(&Ty::Int(1));
                (format!("br {test}, label %b{next}, label %b{other}"), vec![next, other])
            }
            _ => {
                let ty = Ty::Int(pick(self.random, &[8, 32, 64]));
                let cases = format!("{ty} -3, label %b{other} {ty} 0, label %b{next}");
                let switch = format!("switch {}, label %b{other} [{cases}]", self.typed(&ty));
                (switch, vec![other, other, next])
            }
        }
    }

    /// With the type of its result.
    fn instruction(&mut self) -> (Option<Ty>, String) {
        let ty = match self.values.is_empty() || self.random.bool() {
            true => pick(self.random, &self.scope.types),
            false => pick(self.random, &self.values).0,
        };
        let pointer = Ty::Pointer(self.random.u32(..4));
        let (volatile, align) = (some_of(self.random, "volatile"), 1u32 << self.random.u8(..20));
        let (result, text) = match self.random.u8(..16) {
            0 => {
                let count = self.typed(&Ty::Int(32));
                (Ty::Pointer(0), format!("alloca {ty}, {count}, align {align}"))
            }
            1 => {
                let from = self.typed(&pointer);
                (ty.clone(), format!("load{volatile} {ty}, {from}, align {align}"))
            }
            2 => {
                let (value, to) = (self.typed(&ty), self.typed(&pointer));
                return (None, format!("store{volatile} {value}, {to}, align {align}"));
            }
            3 | 4 => {
                let members = ty.path(self.random).0.into_iter().map(|at| format!("i32 {at}"));
                let start = [self.typed(&pointer), self.typed(&Ty::Int(64))];
                let (flags, operands) = (
                    some_of(self.random, "inbounds «nuw»"),
                    list(start.into_iter().chain(members)),
                );
                (pointer, format!("getelementptr{flags} {ty}, {operands}"))
            }
            5 => {
                let test = if self.random.bool() { ty.with_lane(Ty::Int(1)) } else { Ty::Int(1) };
                let operands = list([&test, &ty, &ty].map(|ty| self.typed(ty)));
                (ty.clone(), format!("select{} {operands}", self.fast_math(&ty)))
            }
            6 => (ty.clone(), format!("freeze {}", self.typed(&ty))),
            7 => return self.call(),
            8 => {
                let operands =
                    list([Ty::Pointer(1), Ty::Pointer(0), Ty::Int(32)].map(|it| self.typed(&it)));
                (Ty::Int(32), format!("call i32 @air.atomic.global.cmpxchg.weak.i32({operands})"))
            }
            _ if matches!(ty, Ty::Array(..) | Ty::Struct(..)) => self.on_members(ty),
            9..12 if matches!(ty, Ty::Vector(..)) => self.on_lanes(ty),
            12 | 13 => self.cast(ty),
            _ => self.arithmetic(ty),
        };
        (Some(result), text)
    }

    fn call(&mut self) -> (Option<Ty>, String) {
        let callee = &self.scope.functions[self.random.usize(..self.scope.functions.len())];
        let argument = |ty| format!("{ty}{} {}", attributes(self.random, ty), self.value(ty));
        let arguments = list(callee.parameters.iter().map(argument));
        let flags = callee.result.as_ref().map(|ty| self.fast_math(ty)).unwrap_or_default();
        let target =
            if self.random.bool() { callee.name.clone() } else { self.value(&Ty::Pointer(0)) };
        let (convention, result) = (callee.convention, callee.result_name());
        let (tail, words) = (self.word("|«tail»"), some_of(self.random, "nounwind convergent"));
        let text = format!("{tail} call{flags} {convention} {result} {target}({arguments}){words}");
        (callee.result.clone(), text)
    }

    fn on_members(&mut self, ty: Ty) -> (Ty, String) {
        let ((path, member), whole) = (ty.path(self.random), self.typed(&ty));
        match self.random.bool() {
            true => (member, format!("extractvalue {whole}, {}", list(path))),
            false => (ty, format!("insertvalue {whole}, {}, {}", self.typed(&member), list(path))),
        }
    }

    fn on_lanes(&mut self, ty: Ty) -> (Ty, String) {
        let (whole, index, lane) = (self.typed(&ty), self.typed(&Ty::Int(32)), ty.lane().clone());
        match self.random.u32(..5) {
            0 => (lane, format!("extractelement {whole}, {index}")),
            1 => (ty, format!("insertelement {whole}, {}, {index}", self.typed(&lane))),
            count => {
                let mask = list((0..count).map(|_| format!("i32 {}", self.word("0|1|2|3|poison"))));
                let text =
                    format!("shufflevector {whole}, {}, <{count} x i32> <{mask}>", self.typed(&ty));
                (Ty::Vector(count, lane.into()), text)
            }
        }
    }

    fn cast(&mut self, ty: Ty) -> (Ty, String) {
        let to = ty.with_lane(Ty::scalar(self.random));
        let operation = self.word(match (ty.lane(), to.lane(), ty.bits().cmp(&to.bits())) {
            _ if ty == to => return self.arithmetic(ty),
            (Ty::Pointer(_), Ty::Pointer(_), _) => "addrspacecast",
            (Ty::Pointer(_), Ty::Int(_), _) => "ptrtoint",
            (Ty::Int(_), Ty::Pointer(_), _) => "inttoptr",
            (Ty::Pointer(_), ..) | (_, Ty::Pointer(_), _) => return self.arithmetic(ty),
            (.., Equal) => "bitcast",
            (Ty::Int(_), Ty::Int(_), Less) => "zext|zext «nneg»|sext",
            (Ty::Int(_), Ty::Int(_), Greater) => "trunc|trunc «nsw»",
            (Ty::Int(_), ..) => "sitofp|uitofp",
            (_, Ty::Int(_), _) => "fptosi|fptoui",
            (.., Less) => "fpext",
            (.., Greater) => "fptrunc",
        });
        (to.clone(), format!("{operation} {} to {to}", self.typed(&ty)))
    }

    fn arithmetic(&mut self, ty: Ty) -> (Ty, String) {
        let (left, right, flags) = (self.typed(&ty), self.value(&ty), self.fast_math(&ty));
        let truth = ty.with_lane(Ty::Int(1));
        let (ty, operation) = match (ty.lane(), self.random.u8(..5)) {
            (Ty::Float(_), 0) => return (ty, format!("fneg{flags} {left}")),
            (Ty::Float(_), 1) => {
                let tests = "false|oeq|ogt|oge|olt|ole|one|ord|uno|ueq|ugt|uge|ult|ule|une|true";
                (truth, format!("fcmp{flags} {}", self.word(tests)))
            }
            (Ty::Float(_), _) => (ty, self.word("fadd|fsub|fmul|fdiv|frem").to_owned() + &flags),
            (Ty::Int(_), 0) => (ty, self.word("and|or|or «disjoint»|xor|urem|srem").into()),
            (Ty::Int(_), 1 | 2) => {
                (ty, self.word("add|sub|mul|shl").to_owned() + &some_of(self.random, "nuw nsw"))
            }
            (Ty::Int(_), 3) => {
                (ty, self.word("udiv|sdiv|lshr|ashr").to_owned() + &some_of(self.random, "exact"))
            }
            _ => {
                let tests = "eq|ne|ugt|uge|ult|«samesign» ule|sgt|sge|slt|sle";
                (truth, format!("icmp {}", self.word(tests)))
            }
        };
        (ty, format!("{operation} {left}, {right}"))
    }
}
