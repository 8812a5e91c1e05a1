//! Leaves the formatting of numbers and strings to the host.
//!
//! `core::fmt` is large and recursive, and every bounds check would bring it into a kernel. So where
//! a print or a panic is given `Arguments` that were built in plain sight, its call becomes one that
//! passes the format and the values' bytes. Any other call stays, and formats on the device.

use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};
use anywarp_simt::portable::calls_of;

use super::template::{self, Piece};
use super::{HOOK, mark, path_of};

/// An element of the array of arguments: the value's address, and then its formatter. For a width
/// or precision the second half holds the `u16`.
const ARGUMENT_BYTES: i64 = 16;
const SECOND_HALF: i64 = 8;

const PANICS: [&str; 2] = ["core::panicking::panic_fmt", "core::panicking::panic_nounwind_fmt"];

const TRAITS: [(&str, &str); 8] = [
    ("Display", ""),
    ("Debug", "?"),
    ("LowerHex", "x"),
    ("UpperHex", "X"),
    ("Octal", "o"),
    ("Binary", "b"),
    ("LowerExp", "e"),
    ("UpperExp", "E"),
];

/// The names of the functions whose first two parameters are an `Arguments`.
pub(super) struct Sinks {
    print: String,
    panics: Vec<String>,
}

#[derive(Default)]
struct Message {
    format: Vec<u8>,
    items: Vec<Item>,
    /// Whether a value is left out, since only the device can format it.
    has_gaps: bool,
}

enum Item {
    /// The `Arguments` are this one string.
    Whole,
    Count {
        argument: u16,
    },
    /// Behind so many references. A string has no fixed size.
    Value {
        argument: u16,
        references: usize,
        bytes: Option<u64>,
    },
}

impl Sinks {
    /// Keeps their calls from being inlined.
    pub fn hold(module: &Module<'_>) -> Self {
        let is_panic = |&function: &Value<'_>| PANICS.contains(&path_of(function).as_str());
        let panics = module.functions().into_iter().filter(is_panic).map(Value::name).collect();
        let sinks = Self { print: format!("{HOOK}print"), panics };
        let all = sinks.panics.iter().chain([&sinks.print]).filter_map(|it| module.function(it));
        all.for_each(|sink| mark(module, sink, "noinline"));
        sinks
    }

    /// The functions that build `Arguments` must be inlined, and the callers in SSA form.
    pub fn defer_to_host(self, module: &Module<'_>) {
        if let Some(print) = module.function(&self.print) {
            calls_of(print).into_iter().for_each(|call| _ = defer_print(module, call));
            print.remove_attribute(AttributePlace::Function, "noinline");
        }
        let panics = self.panics.iter().filter_map(|name| module.function(name));
        panics.flat_map(calls_of).for_each(|call| _ = defer_panic(module, call));
    }
}

fn defer_print<'c>(module: &Module<'c>, call: Value<'c>) -> Option<()> {
    let [_, _, ends_line] = call.arguments()[..] else { return None };
    let mut message = Message::of(module, call).filter(|message| !message.has_gaps)?;
    message.format.extend((ends_line.as_u64()? != 0).then_some(b'\n'));
    let (context, builder) = (module.context(), Builder::before(module.context(), call));
    let ty = context.void().function(&[context.pointer(0), context.int(32)]);
    builder.call(module.declare("anywarp.print", ty), &message.list(module, call, 0));
    call.erase();
    Some(())
}

fn defer_panic<'c>(module: &Module<'c>, call: Value<'c>) -> Option<()> {
    let (message, location) = (Message::of(module, call)?, *call.arguments().last()?);
    let name = if message.has_gaps { "panic_on_metal" } else { "record_panic" };
    let record = module.function(&format!("{HOOK}{name}"))?;
    let (context, builder) = (module.context(), Builder::before(module.context(), call));
    let [items, count] = message.list(module, call, 1);
    builder.call(record, &[items, count, location]);
    if !message.has_gaps {
        builder.call(module.declare("anywarp.trap", context.void().function(&[])), &[]);
        call.erase();
    }
    Some(())
}

impl Message {
    fn of<'c>(module: &Module<'c>, call: Value<'c>) -> Option<Self> {
        let [template, arguments, ..] = call.arguments()[..] else { return None };
        let (template, arguments) = (unpacked(template), unpacked(arguments));
        if is_odd_number(arguments) {
            let (format, items) = (b"{str: =}".into(), vec![Item::Whole]);
            return Some(Self { format, items, has_gaps: false });
        }
        let template =
            template.is_global_variable().then(|| template.initialiser())??.raw_data()?;
        let mut message = Self::default();
        for piece in template::parse(&template)? {
            match piece {
                Piece::Text(text) => message.add_text(text),
                Piece::Value(placeholder) => {
                    let offset = i64::from(placeholder.argument) * ARGUMENT_BYTES + SECOND_HALF;
                    let formatter = stored_before(module, call, arguments, offset).map(path_of);
                    if formatter.and_then(|it| message.add_value(&placeholder, &it)).is_none() {
                        message.add_text(b"..");
                        message.has_gaps = true;
                    }
                }
            }
        }
        Some(message)
    }

    fn add_text(&mut self, text: &[u8]) {
        for &byte in text {
            self.format.extend(std::iter::repeat_n(byte, 1 + usize::from(b"{}".contains(&byte))));
        }
    }

    /// `formatter` is a path such as `<&u32 as core::fmt::Debug>::fmt`.
    fn add_value(&mut self, placeholder: &template::Placeholder, formatter: &str) -> Option<()> {
        let (ty, name) = formatter.strip_suffix(">::fmt")?.split_once(" as core::fmt::")?;
        let (_, suffix) = TRAITS.into_iter().find(|(known, _)| *known == name)?;
        let references = ty.strip_prefix('<')?.replace("&mut ", "&");
        let ty = references.trim_start_matches('&');
        let references = references.len() - ty.len();
        let (ty, bytes) = match ty {
            "str" => (ty, None),
            "usize" => ("u64", Some(8)),
            "isize" => ("i64", Some(8)),
            "bool" | "u8" | "i8" => (ty, Some(1)),
            "u16" | "i16" => (ty, Some(2)),
            "u32" | "i32" | "f32" | "char" => (ty, Some(4)),
            "u64" | "i64" | "f64" => (ty, Some(8)),
            "u128" | "i128" => (ty, Some(16)),
            _ => return None,
        };
        // The last reference to a string is the address and the length.
        let references = references.checked_sub(usize::from(bytes.is_none()))?;
        let (spelling, counts) = placeholder.spell(ty, suffix)?;
        self.format.extend(spelling.bytes());
        self.items.extend(counts.into_iter().map(|argument| Item::Count { argument }));
        self.items.push(Item::Value { argument: placeholder.argument, references, bytes });
        Some(())
    }

    /// Builds before `call` the list of the format and the values, after `spare` unset items. Gives
    /// its address and its length.
    fn list<'c>(&self, module: &Module<'c>, call: Value<'c>, spare: u32) -> [Value<'c>; 2] {
        let (context, builder) = (module.context(), Builder::before(module.context(), call));
        let (pointer, size) = (context.pointer(0), context.int(64));
        let arguments = call.operand(1);
        let argument = |index: u16, offset| {
            builder.add_constant_bytes(arguments, i64::from(index) * ARGUMENT_BYTES + offset)
        };
        let range = |item: &Item| match *item {
            Item::Whole => {
                let doubled = builder.pointer_cast(arguments, size);
                [call.operand(0), builder.binary(Opcode::LLVMLShr, doubled, size.constant(1))]
            }
            Item::Count { argument: index } => [argument(index, SECOND_HALF), size.constant(2)],
            Item::Value { argument: index, references, bytes } => {
                let value =
                    (0..=references).fold(argument(index, 0), |at, _| builder.load(pointer, at));
                let length = || builder.load(size, builder.add_constant_bytes(value, 8));
                match bytes {
                    Some(bytes) => [value, context.const_i64(bytes)],
                    None => [builder.load(pointer, value), length()],
                }
            }
        };
        let text = context.const_bytes(&self.format);
        let format = module.add_global(".format", text.ty(), 0);
        format.set_initialiser(text);
        format.set_read_only(true);
        format.internalise();

        let count = spare + 1 + self.items.len() as u32;
        let start = call.block().function().entry_block().and_then(|it| it.first_ordinary());
        let list = Builder::before(context, start.unwrap_or(call));
        let list = list.alloca(size.array(2 * u64::from(count)));
        let format = [format, context.const_i64(self.format.len() as u64)];
        let words = [format].into_iter().chain(self.items.iter().map(range)).flatten();
        for (index, word) in (2 * i64::from(spare)..).zip(words) {
            builder.store(word, builder.add_constant_bytes(list, 8 * index));
        }
        [list, context.const_i32(count)]
    }
}

/// Looks through the packing of a pair with a constant in it, which LLVM's simplifier leaves.
fn unpacked(value: Value<'_>) -> Value<'_> {
    if !value.is(Opcode::LLVMExtractValue) {
        return value;
    }
    let (indices, mut pair) = (value.member_indices(), value.operand(0));
    while pair.is(Opcode::LLVMInsertValue) {
        if pair.member_indices() == indices {
            return pair.operand(1);
        }
        pair = pair.operand(0);
    }
    pair.is_constant().then(|| pair.constant_member(indices[0])).flatten().unwrap_or(value)
}

/// In place of an array's address, that is twice the length of a string, plus one.
fn is_odd_number(pointer: Value<'_>) -> bool {
    let is_odd = |value: Value<'_>| value.as_u64().is_some_and(|it| it % 2 == 1);
    pointer.opcode().or(pointer.constant_opcode()) == Some(Opcode::LLVMIntToPtr) && {
        let number = pointer.operand(0);
        is_odd(number) || number.is(Opcode::LLVMOr) && is_odd(number.operand(1))
    }
}

/// What the last store put at `offset` in `array`, on the only way to `call`. Nothing changes the
/// array while `Arguments` borrow it, so no other address for it needs to be considered.
fn stored_before<'c>(
    module: &Module<'c>,
    call: Value<'c>,
    array: Value<'c>,
    offset: i64,
) -> Option<Value<'c>> {
    let offset_of = |mut address: Value<'c>| {
        let mut sum = 0;
        while address != array {
            let step = address.is(Opcode::LLVMGetElementPtr).then_some(address)?;
            (sum, address) = (sum + module.layout().address_terms(step).0, step.operand(0));
        }
        Some(sum)
    };
    // A width's padding is copied as bytes.
    let copies_elsewhere = |call: Value<'c>| {
        (call.callee()?.intrinsic_name()? == "llvm.memcpy").then_some(())?;
        let start = offset_of(call.operand(0))?;
        Some(offset + 8 <= start || start + call.operand(2).as_i64()? <= offset)
    };
    let (mut block, mut instructions) = (call.block(), call.block().instructions());
    instructions.truncate(instructions.iter().position(|&it| it == call)?);
    // Unreachable blocks are gone, so a chain of only predecessors ends.
    loop {
        for instruction in instructions.into_iter().rev() {
            if instruction.is(Opcode::LLVMStore) {
                if offset_of(instruction.operand(1)) == Some(offset) {
                    return Some(instruction.operand(0)).filter(|it| it.is_constant());
                }
            } else if instruction.is(Opcode::LLVMCall)
                && instruction.arguments().into_iter().any(|it| offset_of(it).is_some())
                && !copies_elsewhere(instruction).unwrap_or(false)
            {
                return None;
            }
        }
        [block] = block.predecessors()[..].try_into().ok()?;
        instructions = block.instructions();
    }
}
