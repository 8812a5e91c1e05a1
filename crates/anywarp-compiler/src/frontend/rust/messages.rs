//! Leaves the formatting of numbers and strings to the host.
//!
//! `core::fmt` is large and recursive, and every bounds check would bring it into a kernel. So where
//! a print or a panic is given `Arguments` that were built in plain sight, its call becomes one that
//! passes the format and the values' bytes. Any other call stays, and formats on the device.

use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};
use anywarp_simt::portable::calls_of;

use super::template::{self, Piece, Placeholder};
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

/// The names of the functions that are given a message.
pub(super) struct Sinks {
    print: String,
    panics: Vec<String>,
    /// Those of `assert_eq!` and `assert_ne!`, each with the types of its two values.
    comparisons: Vec<(String, [String; 2])>,
}

#[derive(Default)]
struct Message<'c> {
    format: Vec<u8>,
    items: Vec<Item<'c>>,
    /// Whether a value is left out, since only the device can format it.
    has_gaps: bool,
}

enum Item<'c> {
    /// An `Arguments` that is one string.
    Whole([Value<'c>; 2]),
    /// What lies at `offset` from `start`, behind so many references. A string has no fixed size.
    Value { start: Value<'c>, offset: i64, references: usize, bytes: Option<u64> },
}

impl Sinks {
    /// Keeps their calls from being inlined.
    pub fn hold(module: &Module<'_>) -> Self {
        let (print, panics, comparisons) = (format!("{HOOK}print"), Vec::new(), Vec::new());
        let mut sinks = Self { print, panics, comparisons };
        for function in module.functions() {
            let path = path_of(function);
            let types = path.strip_prefix("core::panicking::assert_failed::<");
            if let Some((left, right)) = types.and_then(|it| it.strip_suffix('>')?.split_once(", "))
            {
                sinks.comparisons.push((function.name(), [left.into(), right.into()]));
            } else if PANICS.contains(&path.as_str()) {
                sinks.panics.push(function.name());
            } else if path != sinks.print {
                continue;
            }
            mark(module, function, "noinline");
        }
        sinks
    }

    /// The functions that build `Arguments` must be inlined, and the callers in SSA form.
    pub fn defer_to_host(self, module: &Module<'_>) {
        let calls = |name: &str| module.function(name).map(calls_of).unwrap_or_default();
        calls(&self.print).into_iter().for_each(|call| _ = defer_print(module, call));
        if let Some(print) = module.function(&self.print) {
            print.remove_attribute(AttributePlace::Function, "noinline");
        }
        for call in self.panics.iter().flat_map(|name| calls(name)) {
            Message::first_argument(module, call).and_then(|it| defer_panic(module, call, &it));
        }
        for (name, types) in &self.comparisons {
            for call in calls(name) {
                Message::comparison(module, call, types)
                    .and_then(|it| defer_panic(module, call, &it));
            }
        }
    }
}

fn defer_print<'c>(module: &Module<'c>, call: Value<'c>) -> Option<()> {
    let [_, _, ends_line] = call.arguments()[..] else { return None };
    let mut message = Message::first_argument(module, call).filter(|it| !it.has_gaps)?;
    message.format.extend((ends_line.as_u64()? != 0).then_some(b'\n'));
    let (context, builder) = (module.context(), Builder::before(module.context(), call));
    let ty = context.void().function(&[context.pointer(0), context.int(32)]);
    builder.call(module.declare("anywarp.print", ty), &message.list(module, call, 0));
    call.erase();
    Some(())
}

fn defer_panic<'c>(module: &Module<'c>, call: Value<'c>, message: &Message<'c>) -> Option<()> {
    let name = if message.has_gaps { "panic_on_metal" } else { "record_panic" };
    let (record, location) = (module.function(&format!("{HOOK}{name}"))?, call.arguments().pop()?);
    let (context, builder) = (module.context(), Builder::before(module.context(), call));
    let [items, count] = message.list(module, call, 1);
    builder.call(record, &[items, count, location]);
    if !message.has_gaps {
        builder.call(module.declare("anywarp.trap", context.void().function(&[])), &[]);
        call.erase();
    }
    Some(())
}

impl<'c> Message<'c> {
    fn first_argument(module: &Module<'c>, call: Value<'c>) -> Option<Self> {
        let mut message = Self::default();
        message.add_arguments(module, call, *call.arguments().first_chunk()?)?;
        Some(message)
    }

    /// In `core`'s words. The call is given the kind, both values and optional `Arguments`.
    fn comparison(module: &Module<'c>, call: Value<'c>, types: &[String; 2]) -> Option<Self> {
        let [kind, left, right, template, arguments, _] = call.arguments()[..] else { return None };
        let (mut message, test) = (Self::default(), ["==", "!="].get(kind.as_u64()? as usize)?);
        message.add_text(format!("assertion `left {test} right` failed").as_bytes());
        let template = unpacked(template);
        if !(template.is_constant() && template.is_zero()) {
            message.add_text(b": ");
            message.add_arguments(module, call, [template, arguments])?;
        }
        for ((label, start), ty) in
            [("\n  left: ", left), ("\n right: ", right)].into_iter().zip(types)
        {
            message.add_text(label.as_bytes());
            match primitive(ty) {
                Some((ty, references, bytes)) => {
                    message.format.extend(format!("{{{ty}: =?}}").bytes());
                    message.items.push(Item::Value { start, offset: 0, references, bytes });
                }
                None => message.add_gap(),
            }
        }
        Some(message)
    }

    fn add_arguments(
        &mut self,
        module: &Module<'c>,
        call: Value<'c>,
        pair: [Value<'c>; 2],
    ) -> Option<()> {
        let [template, array] = pair.map(unpacked);
        if is_odd_number(array) {
            self.format.extend(b"{str: =}");
            self.items.push(Item::Whole([template, array]));
            return Some(());
        }
        let template =
            template.is_global_variable().then(|| template.initialiser())??.raw_data()?;
        for piece in template::parse(&template)? {
            match piece {
                Piece::Text(text) => self.add_text(text),
                Piece::Value(placeholder) => {
                    let offset = i64::from(placeholder.argument) * ARGUMENT_BYTES + SECOND_HALF;
                    let formatter = stored_before(module, call, array, offset).map(path_of);
                    if formatter.and_then(|it| self.add_value(array, &placeholder, &it)).is_none() {
                        self.add_gap();
                    }
                }
            }
        }
        Some(())
    }

    fn add_text(&mut self, text: &[u8]) {
        for &byte in text {
            self.format.extend(std::iter::repeat_n(byte, 1 + usize::from(b"{}".contains(&byte))));
        }
    }

    fn add_gap(&mut self) {
        self.add_text(b"..");
        self.has_gaps = true;
    }

    /// `formatter` is a path such as `<&u32 as core::fmt::Debug>::fmt`, or in the older mangling of
    /// some `core`s, `core::fmt::num::<impl core::fmt::Debug for u32>::fmt`.
    fn add_value(
        &mut self,
        array: Value<'c>,
        placeholder: &Placeholder,
        formatter: &str,
    ) -> Option<()> {
        let path = formatter.strip_suffix(">::fmt")?;
        let (name, ty) = match path.split_once("<impl core::fmt::") {
            Some((_, rest)) => rest.split_once(" for ")?,
            None => path.strip_prefix('<')?.split_once(" as core::fmt::").map(|it| (it.1, it.0))?,
        };
        let (_, suffix) = TRAITS.into_iter().find(|(known, _)| *known == name)?;
        let (ty, references, bytes) = primitive(ty)?;
        let (spelling, counts) = placeholder.spell(ty, suffix)?;
        self.format.extend(spelling.bytes());
        let item = |index: u16, half, references, bytes| {
            let offset = i64::from(index) * ARGUMENT_BYTES + half;
            Item::Value { start: array, offset, references, bytes }
        };
        self.items.extend(counts.into_iter().map(|index| item(index, SECOND_HALF, 0, Some(2))));
        self.items.push(item(placeholder.argument, 0, references + 1, bytes));
        Some(())
    }

    /// Builds before `call` the list of the format and the values, after `spare` unset items. Gives
    /// its address and its length.
    fn list(&self, module: &Module<'c>, call: Value<'c>, spare: u32) -> [Value<'c>; 2] {
        let (context, builder) = (module.context(), Builder::before(module.context(), call));
        let (pointer, size) = (context.pointer(0), context.int(64));
        let range = |item: &Item<'c>| match *item {
            Item::Whole([text, doubled]) => {
                let doubled = builder.pointer_cast(doubled, size);
                [text, builder.binary(Opcode::LLVMLShr, doubled, size.constant(1))]
            }
            Item::Value { start, offset, references, bytes } => {
                let first = builder.add_constant_bytes(start, offset);
                let value = (0..references).fold(first, |at, _| builder.load(pointer, at));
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

/// For a type that the host can format: its name there, the references before it, and its size.
fn primitive(mut ty: &str) -> Option<(&str, usize, Option<u64>)> {
    let mut references = 0_usize;
    while let Some(inner) = ty.strip_prefix("&mut ").or(ty.strip_prefix('&')) {
        (ty, references) = (inner, references + 1);
    }
    let (ty, bytes) = match ty {
        // The last reference to a string is its address and its length.
        "str" => return Some((ty, references.checked_sub(1)?, None)),
        "usize" => ("u64", 8),
        "isize" => ("i64", 8),
        "bool" | "u8" | "i8" => (ty, 1),
        "u16" | "i16" => (ty, 2),
        "u32" | "i32" | "f32" | "char" => (ty, 4),
        "u64" | "i64" | "f64" => (ty, 8),
        "u128" | "i128" => (ty, 16),
        _ => return None,
    };
    Some((ty, references, Some(bytes)))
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
