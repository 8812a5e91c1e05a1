//! Gives inline PTX a portable meaning. NVIDIA's targets keep the assembly, behind a target test.
//!
//! An instruction is translated only if each of its modifiers is understood. Assembly for another
//! processor is left for a back end to accept or refuse.

mod bits;
pub(super) mod carry;
mod convert;
mod float;
mod integer;
mod intrinsic;
mod machine;
mod memory;
mod select;
mod syntax;
mod threads;
mod types;

use anywarp_core::{TargetFamily, TargetTest};
use anywarp_llvm::{Block, Builder, Module, Opcode, Ordering, Type, Value};
use rustc_hash::FxHashMap;

pub(super) use self::intrinsic::evaluate;
use self::machine::{Machine, Scopes};
use self::syntax::{Instruction, Operand, Statement};
use self::types::{PREDICATE, PtxType, Words};
use super::builtins::Builtins;
use super::{refusal, test_target};

/// The opcodes of features that a refusal names.
const FEATURES: [(&str, &str); 4] = [
    ("a tensor-core operation", "mma wmma wgmma tcgen05 ldmatrix stmatrix movmatrix"),
    ("a texture operation", "tex tld4 txq"),
    ("a surface operation", "suld sust sured suq"),
    ("an asynchronous barrier", "mbarrier"),
];

const QUOTED_CHARACTERS: usize = 200;

pub(super) fn translate(module: &Module<'_>) {
    for function in module.functions() {
        let mut calls = function.instructions();
        calls.retain(|it| it.is(Opcode::LLVMCall) && it.called_value().assembly_parts().is_some());
        let mut scopes = vec![FxHashMap::default()];
        for call in calls {
            translate_call(module, call, &mut scopes);
        }
    }
}

fn translate_call<'c>(module: &Module<'c>, call: Value<'c>, scopes: &mut Scopes<'c>) -> Option<()> {
    let (text, constraints) = call.called_value().assembly_parts()?;
    // The front end doubles each `%` before a name, and clang undoes that only if there are operands.
    if text.contains("%%") && constraints.is_empty() {
        let plain = call.called_type().assembly(&text.replace("%%", "%"), "");
        call.set_operand(call.arguments().len() as u32, plain);
    }
    let text = syntax::normalise(&call.called_value().assembly_parts()?.0);
    let operands: Vec<_> =
        constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~')).collect();
    if !is_ptx(&text, &operands) {
        return None;
    }
    let (context, function) = (module.context(), call.block().function());
    // The entry block is about to be split, and variables must stay in its first part.
    let builder = Builder::before(context, call);
    let start =
        function.entry_block()?.instructions().into_iter().find(|it| !it.is(Opcode::LLVMAlloca))?;
    let is_nvidia =
        test_target(module, &builder, TargetTest { family: TargetFamily::Nvidia, version: 0 });
    let first_variable = Builder::before(context, if start == call { is_nvidia } else { start });
    let [native, portable] = [(); 2].map(|()| function.append_block());
    builder.split_before(call);
    builder.branch(is_nvidia, native, portable);
    builder.move_to_end(native);
    let kept = builder.insert(call.clone_instruction());
    builder.jump(call.block());

    builder.move_to_end(portable);
    let mut machine = Machine {
        module,
        builtins: Builtins::new(module, builder),
        entry: &first_variable,
        given: Vec::new(),
        is_volatile: call.called_value().has_side_effects(),
        scopes,
    };
    let outputs = machine.bind(call, &operands);
    let mut blocks = vec![portable];
    if let Err(statement) = machine.run(&text, &mut blocks) {
        discard(&blocks);
        machine.builder().move_to_end(portable);
        refusal::insert(module, machine.builder(), &explain(statement));
    } else if text.trim().is_empty() && constraints.contains("~{memory}") {
        // Such a statement asks that memory be read again.
        let order = Ordering::LLVMAtomicOrderingAcquireRelease;
        machine.builder().fence(order, context.sync_scope("block"));
    }

    let builder = machine.builder();
    let output = |index: u32| machine.read_as_held(&Operand::Given(index as usize));
    let result = match outputs {
        0 => None,
        1 => output(0),
        _ => (0..outputs).try_fold(call.ty().poison(), |all, at| {
            Some(builder.insert_value(all, output(at)?, at))
        }),
    };
    let end = builder.block();
    builder.jump(call.block());
    builder.move_before(call);
    match result {
        Some(result) => call.replace_with(builder.phi(call.ty(), &[(kept, native), (result, end)])),
        None => call.erase(),
    }
    Some(())
}

/// PTX has few constraints, and types its instructions with dots where AMD's use underscores.
fn is_ptx(text: &str, constraints: &[&str]) -> bool {
    let is_known = |constraint: &&str| {
        let kind = constraint.trim_start_matches(['=', '&']);
        kind.parse::<u32>().is_ok() || kind.len() == 1 && "bchrlqfdni".contains(kind)
    };
    let first =
        text.split(|it: char| it.is_whitespace() || "{};".contains(it)).find(|it| !it.is_empty());
    let starts_well = first.is_none_or(|word| {
        word.contains(['.', '@', ':']) || ["trap", "exit", "brkpt", "bra"].contains(&word)
    });
    starts_well && constraints.iter().all(is_known)
}

fn explain(statement: &str) -> String {
    // The message is kept in an attribute, which cannot hold a NUL.
    let statement = format!("{:.QUOTED_CHARACTERS$}", statement.trim()).replace('\0', "\\0");
    let name = statement.split_whitespace().find(|it| !it.starts_with('@')).unwrap_or_default();
    let opcode = Words::new(name).opcode;
    match FEATURES.into_iter().find(|(_, opcodes)| opcodes.split(' ').any(|it| it == opcode)) {
        Some((feature, _)) => format!("{feature} (`{name}`) is supported only on NVIDIA GPUs"),
        None => {
            let quoted = statement.replace('$', "%");
            format!("inline assembly with `{quoted}` is supported only on NVIDIA GPUs")
        }
    }
}

/// Empties the first block, and erases the others.
fn discard(blocks: &[Block<'_>]) {
    for instruction in blocks.iter().flat_map(|block| block.instructions()) {
        if instruction.is_used() {
            instruction.replace_all_uses_with(instruction.ty().poison());
        }
        instruction.erase();
    }
    blocks.iter().skip(1).for_each(|block| block.erase());
}

impl<'c> Machine<'_, 'c> {
    /// Gives each operand a variable, and returns how many are outputs. Those come first.
    fn bind(&mut self, call: Value<'c>, constraints: &[&str]) -> u32 {
        let outputs = constraints.iter().filter(|it| it.starts_with('=')).count() as u32;
        let types = (0..outputs)
            .map(|at| if outputs == 1 { call.ty() } else { call.ty().member(at.into()) });
        self.given = types.map(|ty: Type<'c>| self.entry.alloca(ty)).collect();
        for (constraint, argument) in
            constraints.iter().skip(outputs as usize).zip(call.arguments())
        {
            let tied = constraint.parse().ok().and_then(|at: usize| self.given.get(at).copied());
            let variable = tied.unwrap_or_else(|| self.entry.alloca(argument.ty()));
            self.builder()
                .store(self.reinterpret(argument, variable.allocated_type(), false), variable);
            self.given.push(variable);
        }
        outputs
    }

    /// Adds each new block to `blocks`. The error is the statement that has no translation.
    fn run<'t>(&mut self, text: &'t str, blocks: &mut Vec<Block<'c>>) -> Result<(), &'t str> {
        let function = self.builder().block().function();
        let mut new_block = || {
            let block = function.append_block();
            blocks.push(block);
            block
        };
        let statements = syntax::parse(text)?;
        let mut labels = FxHashMap::default();
        for &(ref statement, line) in &statements {
            if let Statement::Label(name) = *statement
                && labels.insert(name, new_block()).is_some()
            {
                return Err(line);
            }
        }
        for &(ref statement, line) in &statements {
            match statement {
                Statement::Open => self.scopes.push(FxHashMap::default()),
                Statement::Close if self.scopes.len() > 1 => _ = self.scopes.pop(),
                Statement::Close => return Err(line),
                Statement::Registers(ty, names) => {
                    let ty = PtxType::parse(ty).ok_or(line)?.llvm(self.context());
                    let variables = names.iter().map(|name| (name.clone(), self.entry.alloca(ty)));
                    self.scopes.last_mut().ok_or(line)?.extend(variables);
                }
                Statement::Label(name) => {
                    self.builder().jump(labels[name]);
                    self.builder().move_to_end(labels[name]);
                }
                Statement::Instruction(instruction) => {
                    self.guarded(instruction, &labels, &mut new_block).ok_or(line)?;
                }
            }
        }
        Ok(())
    }

    fn guarded(
        &self,
        Instruction { guard, name, operands }: &Instruction<'_>,
        labels: &FxHashMap<&str, Block<'c>>,
        new_block: &mut impl FnMut() -> Block<'c>,
    ) -> Option<()> {
        let (b, mut words) = (self.builder(), Words::new(name));
        let condition = match guard {
            Some(guard) => Some(self.read(guard, PREDICATE)?),
            None => None,
        };
        if let ("bra", [Operand::Name(label)]) = (words.opcode, &operands[..]) {
            let (taken, next) = (condition.unwrap_or(self.context().const_bool(true)), new_block());
            b.branch(taken, *labels.get(label)?, next);
            b.move_to_end(next);
            return Some(());
        }
        let next = condition.map(|condition| {
            let (body, next) = (new_block(), new_block());
            b.branch(condition, body, next);
            b.move_to_end(body);
            next
        });
        self.instruction(&mut words, operands).filter(|()| words.are_all_taken())?;
        if let Some(next) = next {
            b.jump(next);
            b.move_to_end(next);
        }
        Some(())
    }

    fn instruction(&self, words: &mut Words<'_>, operands: &[Operand<'_>]) -> Option<()> {
        let sources = operands.get(1..).unwrap_or_default();
        let (value, ty) = match words.opcode {
            "ld" | "ldu" | "st" | "atom" | "red" | "cvta" | "membar" | "fence" | "cp"
            | "prefetch" | "prefetchu" | "createpolicy" | "isspacep" => {
                return self.memory(words, operands);
            }
            "bar" | "barrier" | "activemask" | "shfl" | "vote" | "redux" | "match" | "elect"
            | "nanosleep" | "trap" | "brkpt" => return self.threads(words, operands),
            "set" | "setp" => return self.compare(words, operands.first()?, sources),
            "selp" | "slct" => self.choose(words, sources)?,
            "cvt" => self.convert(words, sources)?,
            "mov" => (self.read_all::<1>(sources, words.ty()?)?[0], words.ty()?),
            _ if words.ty()?.is_float() => self.float(words, sources)?,
            _ => self.integer(words, sources)?,
        };
        self.write(operands.first()?, value, ty)
    }
}
