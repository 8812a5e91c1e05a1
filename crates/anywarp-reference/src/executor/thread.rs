//! One thread: its call stack, and the step that runs one operation.

use anywarp_core::limits::{PRIVATE_BYTES, WARP_LANES};

use super::arithmetic::{Inputs, truncate};
use super::code::{Code, Function, Meeting, Operand, Operation, Place, Query, Register};
use super::memory::{Memory, little_endian};
use super::{Fault, Launch};

const CALL_DEPTH: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    Ready,
    Waiting {
        meeting: Meeting,
        arguments: [u32; 4],
        to: Register,
    },
    #[default]
    Returned,
}

/// Where a thread is in the launch.
#[derive(Clone, Copy)]
pub struct Position {
    pub launch: Launch,
    pub block: [u32; 3],
    /// The linear index in the block.
    pub thread: u32,
}

impl Position {
    pub fn thread_id(&self) -> [u32; 3] {
        let [width, height, _] = self.launch.block;
        [self.thread % width, self.thread / width % height, self.thread / (width * height)]
    }

    fn answer(&self, query: Query) -> u32 {
        match query {
            Query::ThreadId(dimension) => self.thread_id()[dimension],
            Query::BlockId(dimension) => self.block[dimension],
            Query::BlockDim(dimension) => self.launch.block[dimension],
            Query::GridDim(dimension) => self.launch.grid[dimension],
            Query::Dimensions => self.launch.dimensions,
            Query::GlobalOffset => 0,
            Query::Lane => self.thread % WARP_LANES,
            Query::ActiveLanes => 1 << (self.thread % WARP_LANES),
            Query::DynamicSharedBytes => self.launch.dynamic_shared_bytes,
        }
    }
}

#[derive(Clone, Copy)]
struct Frame<'k> {
    function: &'k Function,
    next_operation: usize,
    /// Where its registers start among the thread's.
    first_register: usize,
    /// Where its results go among the thread's registers.
    first_result: usize,
    /// How many of the thread's private objects are its callers'.
    inherited_objects: usize,
}

impl Frame<'_> {
    fn get(&self, registers: &[u128], operand: Operand) -> u128 {
        match operand {
            Operand::Register(register) => registers[self.first_register + register as usize],
            Operand::Constant(index) => self.function.constants[index as usize],
        }
    }

    /// The address and size of an access.
    fn locate(&self, registers: &[u128], place: Place) -> Result<(u64, u64), Fault> {
        let pointer = self.get(registers, place.pointer) as u64;
        if pointer & u64::from(place.align - 1) != 0 {
            return Err(Fault::Misaligned { offset: pointer as u32, align: place.align });
        }
        Ok((pointer.wrapping_add(place.offset.into()), place.bits.div_ceil(8).into()))
    }
}

pub struct Thread<'k> {
    pub status: Status,
    frame: Frame<'k>,
    callers: Vec<Frame<'k>>,
    registers: Vec<u128>,
    private_objects: Vec<u64>,
    private_bytes: u64,
    /// Values on their way to a phi, a callee or a caller.
    in_flight: Vec<u128>,
}

impl<'k> Thread<'k> {
    /// A thread that counts as returned until it is started.
    pub fn new(code: &'k Code) -> Self {
        let frame = Frame {
            function: code.kernel(),
            next_operation: 0,
            first_register: 0,
            first_result: 0,
            inherited_objects: 0,
        };
        Self {
            status: Status::Returned,
            frame,
            callers: Vec::new(),
            registers: Vec::new(),
            private_objects: Vec::new(),
            private_bytes: 0,
            in_flight: Vec::new(),
        }
    }

    /// Runs the kernel from its start. The thread must have returned.
    pub fn start(&mut self, arguments: &[u128], memory: &mut Memory) -> Result<(), Fault> {
        self.status = Status::Ready;
        self.frame.next_operation = 0;
        self.in_flight = arguments.to_vec();
        self.enter(memory)
    }

    /// Ends a wait with its result.
    pub fn resume(&mut self, result: u32) {
        if let Status::Waiting { to, .. } = self.status {
            self.set(to, result.into());
            self.status = Status::Ready;
        }
    }

    /// The line of the operation that ran last.
    pub fn line(&self) -> u32 {
        let last = self.frame.next_operation.saturating_sub(1);
        self.frame.function.lines.get(last).copied().unwrap_or(0)
    }

    /// Runs up to `steps` operations, and says how many.
    pub fn run(
        &mut self,
        code: &'k Code,
        memory: &mut Memory,
        position: &Position,
        steps: u32,
    ) -> Result<u32, Fault> {
        let mut taken = 0;
        while taken < steps && matches!(self.status, Status::Ready) {
            self.step(code, memory, position)?;
            taken += 1;
        }
        Ok(taken)
    }

    fn get(&self, operand: Operand) -> u128 {
        self.frame.get(&self.registers, operand)
    }

    fn set(&mut self, register: Register, value: u128) {
        self.registers[self.frame.first_register + register as usize] = value;
    }

    fn send(&mut self, operands: impl Iterator<Item = Operand>) {
        self.in_flight.clear();
        self.in_flight.extend(operands.map(|operand| self.frame.get(&self.registers, operand)));
    }

    fn load(&self, memory: &Memory, place: Place) -> Result<u128, Fault> {
        let (address, bytes) = self.frame.locate(&self.registers, place)?;
        Ok(truncate(little_endian(memory.read(address, bytes)?), place.bits))
    }

    fn store(&self, memory: &mut Memory, place: Place, value: u128) -> Result<(), Fault> {
        let (address, bytes) = self.frame.locate(&self.registers, place)?;
        memory.write(address, bytes)?.copy_from_slice(&value.to_le_bytes()[..bytes as usize]);
        Ok(())
    }

    fn allocate(&mut self, memory: &mut Memory, bytes: u64) -> Result<u64, Fault> {
        self.private_bytes = self.private_bytes.saturating_add(bytes);
        if self.private_bytes > PRIVATE_BYTES {
            return Err(Fault::StackOverflow);
        }
        let address = memory.allocate(bytes as usize);
        self.private_objects.push(address);
        Ok(address)
    }

    /// Gives the new frame its registers, and the arguments that are in flight.
    fn enter(&mut self, memory: &mut Memory) -> Result<(), Fault> {
        let Frame { function, first_register, .. } = self.frame;
        let end = first_register + function.register_count as usize;
        self.registers.resize(end.max(self.registers.len()), 0);
        for (index, parameter) in function.parameters.iter().enumerate() {
            let mut value = self.in_flight[index];
            if let Some(bytes) = parameter.by_value_bytes {
                let copy = self.allocate(memory, bytes)?;
                memory.copy(copy, value as u64, bytes)?;
                value = copy.into();
            }
            self.set(index as Register, value);
        }
        Ok(())
    }

    /// Ends the frame, and hands the results that are in flight to its caller.
    fn leave(&mut self, memory: &mut Memory) {
        for address in self.private_objects.drain(self.frame.inherited_objects..) {
            self.private_bytes -= memory.release(address) as u64;
        }
        let Some(caller) = self.callers.pop() else {
            self.status = Status::Returned;
            return;
        };
        let results = &mut self.registers[self.frame.first_result..][..self.in_flight.len()];
        results.copy_from_slice(&self.in_flight);
        self.frame = caller;
    }

    fn step(&mut self, code: &'k Code, memory: &mut Memory, at: &Position) -> Result<(), Fault> {
        let function = self.frame.function;
        let operation = &function.operations[self.frame.next_operation];
        self.frame.next_operation += 1;
        match *operation {
            Operation::Compute { to, rule, inputs: [a, b, c], bits, result_bits } => {
                let (a, b, c) = (self.get(a), self.get(b), self.get(c));
                self.set(to, truncate(rule(Inputs { a, b, c, bits, result_bits }), result_bits));
            }
            Operation::Allocate { to, bytes } => {
                let address = self.allocate(memory, self.get(bytes) as u64)?;
                self.set(to, address.into());
            }
            Operation::Load { to, place } => self.set(to, self.load(memory, place)?),
            Operation::Store { value, place } => self.store(memory, place, self.get(value))?,
            Operation::Atomic { to, place, rule, inputs: [b, c] } => {
                let (a, b, c) = (self.load(memory, place)?, self.get(b), self.get(c));
                let new = rule(Inputs { a, b, c, bits: place.bits, result_bits: place.bits });
                self.store(memory, place, new)?;
                self.set(to, a);
            }
            Operation::Copy { to, from, bytes } => {
                memory.copy(self.get(to) as u64, self.get(from) as u64, self.get(bytes) as u64)?;
            }
            Operation::Fill { to, byte, bytes } => match self.get(bytes) as u64 {
                0 => {}
                bytes => memory.write(self.get(to) as u64, bytes)?.fill(self.get(byte) as u8),
            },
            Operation::Query { to, query } => self.set(to, at.answer(query).into()),
            Operation::Meet { to, meeting, arguments } => {
                let arguments = arguments.map(|argument| self.get(argument) as u32);
                if meeting != Meeting::Barrier && arguments[0] >> at.answer(Query::Lane) & 1 == 0 {
                    return Err(Fault::Undefined("a warp operation's mask lacks its caller"));
                }
                let width = arguments[3];
                if matches!(meeting, Meeting::Shuffle(_))
                    && !(width.is_power_of_two() && width <= WARP_LANES)
                {
                    return Err(Fault::Undefined("a shuffle's width is not 1, 2, 4, 8, 16 or 32"));
                }
                self.status = Status::Waiting { meeting, arguments, to };
            }
            Operation::Call { to, function: callee, ref arguments } => {
                if self.callers.len() == CALL_DEPTH {
                    return Err(Fault::StackOverflow);
                }
                self.send(arguments.iter().copied());
                self.callers.push(self.frame);
                self.frame = Frame {
                    function: &code.functions[callee],
                    next_operation: 0,
                    first_register: self.frame.first_register + function.register_count as usize,
                    first_result: self.frame.first_register + to as usize,
                    inherited_objects: self.private_objects.len(),
                };
                self.enter(memory)?;
            }
            Operation::Return(ref results) => {
                self.send(results.iter().copied());
                self.leave(memory);
            }
            Operation::Switch { value, ref cases, ref default } => {
                let value = self.get(value);
                let edge = cases.iter().find(|case| case.0 == value).map_or(default, |c| &c.1);
                self.send(edge.moves.iter().map(|&(_, from)| from));
                for (index, &(to, _)) in edge.moves.iter().enumerate() {
                    self.set(to, self.in_flight[index]);
                }
                self.frame.next_operation = function.block_starts[edge.block];
            }
            Operation::StopIf { condition, ref fault } => {
                if self.get(condition) != 0 {
                    return Err(Fault::clone(fault));
                }
            }
        }
        Ok(())
    }
}
