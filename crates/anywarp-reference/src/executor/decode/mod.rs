//! Turns LLVM's objects into [`Code`]: this file walks functions and follows control flow.

mod call;
mod instruction;
mod layout;

use std::collections::{HashMap, HashSet};

use anywarp_core::AddressSpace;
use anywarp_llvm::{AttributePlace, Block, DataLayout, Module, Opcode, Type, Value};

use self::layout::{constant_bytes, literal, scalars};
use super::arithmetic::Rule;
use super::code::{Code, Edge, Function, Operand, Operation, Parameter, Register, Variable};
use super::{Fault, Semantics, memory};

/// The error names what is not supported.
type Decoded<T> = Result<T, String>;

pub fn kernel(module: &Module<'_>, symbol: &str, semantics: Semantics) -> Decoded<Code> {
    let kernel = module.function(symbol).filter(|function| !function.is_declaration());
    let kernel = kernel.ok_or_else(|| format!("no function `{symbol}` is defined"))?;
    let mut reached = Reached { functions: vec![kernel], variables: Vec::new() };
    let mut functions = Vec::new();
    while let Some(&function) = reached.functions.get(functions.len()) {
        let decoder = Decoder {
            layout: module.layout(),
            semantics,
            reached: &mut reached,
            output: Function::default(),
            blocks: function.blocks().into_iter().zip(0..).collect(),
            values: HashMap::new(),
            constants: HashMap::new(),
            line: 0,
        };
        functions.push(decoder.function(function)?);
    }
    let variables = reached.variables.iter().map(|&global| variable(module.layout(), global));
    Ok(Code { functions, variables: variables.collect::<Decoded<_>>()? })
}

fn variable(layout: DataLayout<'_>, global: Value<'_>) -> Decoded<Variable> {
    let size = layout.size_of(global.value_type());
    if size > memory::OBJECT_BYTES {
        return Err(format!("variable `{}` is too large", global.name()));
    }
    if global.ty().address_space() == Some(AddressSpace::Shared as u32) {
        return Ok(Variable::Shared { size: size as usize });
    }
    let initialiser = global.initialiser().filter(|_| global.is_read_only());
    let initialiser =
        initialiser.ok_or_else(|| format!("`{}` is not a defined constant", global.name()))?;
    let mut bytes = vec![0; size as usize];
    constant_bytes(layout, initialiser, &mut bytes)?;
    Ok(Variable::Constant(bytes))
}

/// What the kernel uses, in the order in which [`Code`] numbers it.
struct Reached<'c> {
    functions: Vec<Value<'c>>,
    variables: Vec<Value<'c>>,
}

fn number_in<'c>(list: &mut Vec<Value<'c>>, value: Value<'c>) -> usize {
    list.iter().position(|&known| known == value).unwrap_or_else(|| {
        list.push(value);
        list.len() - 1
    })
}

/// Decodes one function.
struct Decoder<'d, 'c> {
    layout: DataLayout<'d>,
    semantics: Semantics,
    reached: &'d mut Reached<'c>,
    output: Function,
    blocks: HashMap<Block<'c>, usize>,
    /// The scalars of each parameter and instruction. One that only moves scalars shares them with
    /// its source, which SSA form keeps unchanged for as long as they can be used.
    values: HashMap<Value<'c>, Vec<Operand>>,
    constants: HashMap<u128, u32>,
    line: u32,
}

impl<'c> Decoder<'_, 'c> {
    fn function(mut self, function: Value<'c>) -> Decoded<Function> {
        for (index, parameter) in (0..).zip(function.parameters()) {
            let by_value = function.attribute(AttributePlace::Parameter(index), "byval");
            let by_value_bytes = by_value.map(|attribute| self.layout.size_of(attribute.ty()));
            let parts = scalars(self.layout, parameter.ty())?.into_iter();
            let parts = parts.map(|scalar| Parameter { bits: scalar.bits, by_value_bytes });
            self.output.parameters.extend(parts);
            let registers = self.registers_for(parameter.ty())?;
            self.values.insert(parameter, registers);
        }
        self.output.block_starts = vec![0; self.blocks.len()];
        // Any search from the entry meets a definition before the uses that it dominates.
        let mut pending = Vec::from_iter(function.entry_block());
        let mut seen = HashSet::new();
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                self.block(block);
                pending.extend(block.successors());
            }
        }
        Ok(self.output)
    }

    /// What cannot be decoded becomes a fault, for the threads that reach it.
    fn block(&mut self, block: Block<'c>) {
        self.output.block_starts[self.blocks[&block]] = self.output.operations.len();
        for instruction in block.instructions() {
            self.line = instruction.source_lines().last().map_or(0, |at| at.line);
            let decoded = match instruction.opcode() {
                Some(Opcode::LLVMPHI) => self.phi(instruction),
                Some(opcode) if block.terminator() == Some(instruction) => {
                    self.terminator(instruction, opcode).map(|()| Vec::new())
                }
                Some(opcode) => self.instruction(instruction, opcode),
                None => continue,
            };
            match decoded {
                Ok(result) => drop(self.values.insert(instruction, result)),
                Err(what) => return self.stop(Fault::Unsupported(what)),
            }
        }
    }

    fn terminator(&mut self, terminator: Value<'c>, opcode: Opcode) -> Decoded<()> {
        let (from, targets) = (terminator.block(), terminator.successors());
        let (value, cases, default) = match (opcode, terminator.branch_condition()) {
            (Opcode::LLVMBr, Some(condition)) => {
                (self.scalar(condition)?, vec![(1, targets[0])], targets[1])
            }
            (Opcode::LLVMBr, None) => (self.constant(0), Vec::new(), targets[0]),
            (Opcode::LLVMSwitch, _) => {
                let cases = terminator.case_values().into_iter();
                let cases = cases.map(|(value, target)| Ok((literal(value)?, target)));
                (self.scalar(terminator.operand(0))?, cases.collect::<Decoded<_>>()?, targets[0])
            }
            (Opcode::LLVMRet, _) => {
                let results = self.concatenated(&terminator.operands())?;
                self.emit(Operation::Return(results.into()));
                return Ok(());
            }
            (Opcode::LLVMUnreachable, _) => {
                self.stop(Fault::Undefined("`unreachable` was reached"));
                return Ok(());
            }
            _ => return Err(format!("`{terminator}`")),
        };
        let cases = cases.into_iter().map(|(value, to)| Ok((value, self.edge(from, to)?)));
        let cases = cases.collect::<Decoded<_>>()?;
        let default = self.edge(from, default)?;
        self.emit(Operation::Switch { value, cases, default });
        Ok(())
    }

    /// A phi's registers, which its block or an edge into it may be the first to need.
    fn phi(&mut self, phi: Value<'c>) -> Decoded<Vec<Operand>> {
        let known = self.values.get(&phi).cloned();
        let registers = known.map_or_else(|| self.registers_for(phi.ty()), Ok)?;
        self.values.insert(phi, registers.clone());
        Ok(registers)
    }

    fn edge(&mut self, from: Block<'c>, to: Block<'c>) -> Decoded<Edge> {
        let mut moves = Vec::new();
        for phi in to.phis() {
            let Some((value, _)) = phi.incoming().into_iter().find(|entry| entry.1 == from) else {
                continue;
            };
            for (target, source) in self.phi(phi)?.into_iter().zip(self.operands(value)?) {
                if let Operand::Register(register) = target {
                    moves.push((register, source));
                }
            }
        }
        Ok(Edge { block: self.blocks[&to], moves: moves.into() })
    }

    /// The scalars of any value, in memory order.
    fn operands(&mut self, value: Value<'c>) -> Decoded<Vec<Operand>> {
        if let Some(operands) = self.values.get(&value) {
            return Ok(operands.clone());
        }
        if value.is_global_variable() {
            let number = number_in(&mut self.reached.variables, value);
            return Ok(vec![self.constant(memory::variable_address(number).into())]);
        }
        if let Some(opcode) = value.constant_opcode() {
            return self.instruction(value, opcode);
        }
        match value.ty().member_count().filter(|_| value.is_constant()) {
            Some(count) => {
                let members = (0..count as u32).map(|index| value.constant_member(index));
                let members = members.collect::<Option<Vec<_>>>();
                self.concatenated(&members.ok_or_else(|| format!("`{value}`"))?)
            }
            None => Ok(vec![self.constant(literal(value)?)]),
        }
    }

    fn concatenated(&mut self, values: &[Value<'c>]) -> Decoded<Vec<Operand>> {
        let parts = values.iter().map(|&value| self.operands(value));
        Ok(parts.collect::<Decoded<Vec<_>>>()?.concat())
    }

    fn scalar(&mut self, value: Value<'c>) -> Decoded<Operand> {
        match self.operands(value)?[..] {
            [operand] => Ok(operand),
            _ => Err(format!("`{value}` in place of a scalar")),
        }
    }

    fn constant(&mut self, value: u128) -> Operand {
        Operand::Constant(*self.constants.entry(value).or_insert_with(|| {
            self.output.constants.push(value);
            self.output.constants.len() as u32 - 1
        }))
    }

    fn register(&mut self) -> Register {
        self.output.register_count += 1;
        self.output.register_count - 1
    }

    /// Consecutive new registers.
    fn registers_for(&mut self, ty: Type<'c>) -> Decoded<Vec<Operand>> {
        Ok(scalars(self.layout, ty)?.iter().map(|_| Operand::Register(self.register())).collect())
    }

    fn emit(&mut self, operation: Operation) {
        self.output.operations.push(operation);
        self.output.lines.push(self.line);
    }

    /// Emits an operation that writes one new register.
    fn produce(&mut self, operation: impl FnOnce(Register) -> Operation) -> Operand {
        let to = self.register();
        self.emit(operation(to));
        Operand::Register(to)
    }

    /// The first `N` operands, with zeros for those that are missing.
    fn padded<const N: usize>(&mut self, operands: &[Operand]) -> [Operand; N] {
        let zero = self.constant(0);
        std::array::from_fn(|index| operands.get(index).copied().unwrap_or(zero))
    }

    fn compute(&mut self, rule: Rule, inputs: &[Operand], bits: u32, result_bits: u32) -> Operand {
        let inputs = self.padded(inputs);
        self.produce(|to| Operation::Compute { to, rule, inputs, bits, result_bits })
    }

    fn stop(&mut self, fault: Fault) {
        let condition = self.constant(1);
        self.emit(Operation::StopIf { condition, fault: fault.into() });
    }
}
