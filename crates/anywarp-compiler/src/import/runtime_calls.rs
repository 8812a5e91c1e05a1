//! Our definitions of the C and C++ run-time functions that a program declares and lacks.
//!
//! Each is a few instructions around a built-in. `new`, `delete` and `printf` go through `malloc`,
//! `free` and `vprintf`, so a program that replaces those replaces them too.

use anywarp_core::{CompileError, HostSymbol, Location, runtime};
use anywarp_llvm::{Builder, Module, Opcode, Type, Value};
use rustc_hash::FxHashSet;

use super::builtins::Builtins;
use super::{callers, declarations, names, printf, refusal};
use crate::link::forward::{self, Conversions};
use crate::link::host_symbols;
use crate::object::{declare_external, is_local};
use crate::runtime_library::{ALLOCATE, BUILTINS, FREE, PRINT, PRINT_MESSAGE};

const CONVERSIONS: Conversions = Conversions::SpacesAndIntegers;

/// What `malloc` aligns to, which is enough for every built-in type.
const MALLOC_ALIGN: u64 = 16;

/// The endings of the mangled names of `operator new` and `operator delete`.
const ALIGNED: &str = "St11align_val_t";
const NOTHROW: &str = "RKSt9nothrow_t";

struct Operator {
    is_new: bool,
    has_size: bool,
    is_aligned: bool,
    is_nothrow: bool,
}

impl Operator {
    fn parse(symbol: &str) -> Option<Self> {
        let prefixes = ["_Znw", "_Zna", "_ZdlPv", "_ZdaPv"];
        let mut rest = prefixes.iter().find_map(|prefix| symbol.strip_prefix(prefix))?;
        let [has_size, is_aligned, is_nothrow] = ["m", ALIGNED, NOTHROW]
            .map(|part| rest.strip_prefix(part).map(|it| rest = it).is_some());
        let is_new = symbol.starts_with("_Zn");
        (rest.is_empty() && (has_size || !is_new)).then_some(Self {
            is_new,
            has_size,
            is_aligned,
            is_nothrow,
        })
    }

    /// `malloc` cannot align, so the aligned forms always use our heap.
    fn c_function(&self) -> Option<&'static str> {
        (!self.is_aligned).then_some(if self.is_new { "malloc" } else { "free" })
    }

    fn define<'c>(&self, module: &Module<'c>, symbol: &str) -> Result<Value<'c>, CompileError> {
        let context = module.context();
        let (pointer, size) = (context.pointer(0), context.int(64));
        let parts = [
            (!self.is_new, pointer),
            (self.has_size, size),
            (self.is_aligned, size),
            (self.is_nothrow, pointer),
        ];
        let parameters: Vec<_> =
            parts.into_iter().filter_map(|(has, ty)| has.then_some(ty)).collect();
        let result = if self.is_new { pointer } else { context.void() };
        let inner = self
            .c_function()
            .map(|name| replaceable(module, name, result.function(&parameters[..1])));
        let inner = inner.transpose()?;
        Ok(define(module, symbol, result.function(&parameters), |builtins, given| match inner {
            Some(inner) => builtins.builder.call(inner, &given[..1]),
            None if self.is_new => builtins.call("heap.allocate", &given[..2]),
            None => builtins.call("heap.free", &given[..1]),
        }))
    }
}

/// The function that our definition of `symbol` calls, and that a program may define for itself.
pub(crate) fn replaceable_part(symbol: &str) -> Option<&'static str> {
    if symbol == "printf" { Some("vprintf") } else { Operator::parse(symbol)?.c_function() }
}

/// Something of type `ty` that calls the program's function `name`, which may be only declared.
fn replaceable<'c>(
    module: &Module<'c>,
    name: &str,
    ty: Type<'c>,
) -> Result<Value<'c>, CompileError> {
    let target = declare_external(module, name, ty);
    if !forward::can_forward(ty, target.value_type(), CONVERSIONS) {
        let location = names::definition(target).or_else(|| names::some_use(target));
        return Err(wrong_type(name, ty, target.value_type(), location));
    }
    let (function, builder) = forward::new_wrapper(module, name, ty);
    forward::forward(&builder, function, target);
    Ok(function)
}

fn wrong_type(name: &str, ours: Type<'_>, found: Type<'_>, at: Option<Location>) -> CompileError {
    CompileError::invalid(at, format!("`{name}` has the type `{ours}`, not `{found}`"))
}

/// A function that returns what `body` makes of its arguments, unless its type has no result.
fn define<'c>(
    module: &Module<'c>,
    name: &str,
    ty: Type<'c>,
    body: impl FnOnce(&Builtins<'_, 'c>, &[Value<'c>]) -> Value<'c>,
) -> Value<'c> {
    let (function, builder) = forward::new_wrapper(module, name, ty);
    let builtins = Builtins::new(module, builder);
    let result = body(&builtins, &function.parameters());
    builtins.builder.ret(Some(result).filter(|_| !ty.return_type().is_void()));
    function
}

/// Adds our definition of the C function `name`, if we have one.
fn define_c_function<'c>(module: &Module<'c>, name: &str) -> Option<Value<'c>> {
    let context = module.context();
    let (void, pointer) = (context.void(), context.pointer(0));
    let [byte, int, size, wide] = [8, 32, 64, 128].map(|bits| context.int(bits));
    let with = |ty, body: &dyn Fn(&Builtins<'_, 'c>, &[Value<'c>]) -> Value<'c>| {
        Some(define(module, name, ty, body))
    };
    let fail = |builtins: &Builtins<'_, 'c>, given: &[Value<'c>]| {
        builtins.call("assert.fail", &given[..4])
    };
    let arithmetic = |opcode| {
        with(wide.function(&[wide, wide]), &|it, given| {
            it.builder.binary(opcode, given[0], given[1])
        })
    };
    let not_volatile = context.const_bool(false);
    match name {
        "malloc" => with(pointer.function(&[size]), &|builtins, given| {
            builtins.call("heap.allocate", &[given[0], context.const_i64(MALLOC_ALIGN)])
        }),
        "free" => {
            with(void.function(&[pointer]), &|builtins, given| builtins.call("heap.free", given))
        }
        "vprintf" => with(int.function(&[pointer, pointer]), &|builtins, given| {
            builtins.call("printf", &[given[0], given[1], pointer.zero()])
        }),
        "__assert_fail" => with(void.function(&[pointer, pointer, int, pointer]), &fail),
        // NVIDIA's has one more parameter, the size of a character.
        "__assertfail" => with(void.function(&[pointer, pointer, int, pointer, size]), &fail),
        "abort" | "__cxa_pure_virtual" | "__cxa_deleted_virtual" => {
            with(void.function(&[]), &|builtins, _| builtins.call("trap", &[]))
        }
        "memcpy" | "memmove" => {
            with(pointer.function(&[pointer, pointer, size]), &|builtins, given| {
                let copy = module.intrinsic(&format!("llvm.{name}"), &[pointer, pointer, size]);
                builtins.builder.call(copy, &[given, &[not_volatile]].concat());
                given[0]
            })
        }
        "memset" => {
            with(pointer.function(&[pointer, int, size]), &|Builtins { builder, .. }, given| {
                let fill = module.intrinsic("llvm.memset", &[pointer, size]);
                builder.call(
                    fill,
                    &[given[0], builder.resize(given[1], byte), given[2], not_volatile],
                );
                given[0]
            })
        }
        "memcmp" | "bcmp" => with(int.function(&[pointer, pointer, size]), &|builtins, given| {
            compare_bytes(&builtins.builder, given)
        }),
        "strlen" => {
            with(size.function(&[pointer]), &|it, given| text_length(&it.builder, given[0]))
        }
        "__multi3" => arithmetic(Opcode::LLVMMul),
        "__divti3" => arithmetic(Opcode::LLVMSDiv),
        "__udivti3" => arithmetic(Opcode::LLVMUDiv),
        "__modti3" => arithmetic(Opcode::LLVMSRem),
        "__umodti3" => arithmetic(Opcode::LLVMURem),
        _ => None,
    }
}

fn text_length<'c>(builder: &Builder<'c>, text: Value<'c>) -> Value<'c> {
    let (context, entry) = (builder.context(), builder.block());
    let [test, done] = [(); 2].map(|()| entry.function().append_block());
    builder.jump(test);
    builder.move_to_end(test);
    let length = builder.phi(context.int(64), &[(context.const_i64(0), entry)]);
    length.add_incoming(builder.add(length, context.const_i64(1)), test);
    let byte = builder.load(context.int(8), builder.add_bytes(text, length));
    builder.branch(builder.is_non_zero(byte), test, done);
    builder.move_to_end(done);
    length
}

fn compare_bytes<'c>(builder: &Builder<'c>, given: &[Value<'c>]) -> Value<'c> {
    let (context, entry) = (builder.context(), builder.block());
    let int = context.int(32);
    let [test, body, done] = [(); 3].map(|()| entry.function().append_block());
    builder.jump(test);
    builder.move_to_end(test);
    let index = builder.phi(context.int(64), &[(context.const_i64(0), entry)]);
    builder.branch(builder.equal(index, given[2]), done, body);
    builder.move_to_end(body);
    let byte =
        |start| builder.resize(builder.load(context.int(8), builder.add_bytes(start, index)), int);
    let difference = builder.sub(byte(given[0]), byte(given[1]));
    index.add_incoming(builder.add(index, context.const_i64(1)), body);
    builder.branch(builder.is_non_zero(difference), done, test);
    builder.move_to_end(done);
    builder.phi(int, &[(int.zero(), test), (difference, body)])
}

/// Ends a block of the runtime function `entry` with what we would have done without it.
pub(crate) fn fall_back_on_ours<'c>(module: &Module<'c>, builder: &Builder<'c>, entry: Value<'c>) {
    let (name, ty) = (entry.name(), entry.value_type());
    let math = || {
        let (stem, suffix) = match ty.parameter_types().first() == Some(&module.context().f32()) {
            true => (name.strip_suffix('f')?, "f32"),
            false => (name.as_str(), "f64"),
        };
        let (symbol, probe) =
            (format!("anywarp.math.{stem}.{suffix}"), Module::new(module.context(), "probe"));
        probe.add_function(&symbol, ty);
        anywarp_library::link_math(&probe).ok()?;
        (!probe.function(&symbol)?.is_declaration()).then(|| module.declare(&symbol, ty))
    };
    let ours = define_c_function(module, &name).or_else(math);
    match ours.filter(|ours| forward::can_forward(ty, ours.value_type(), CONVERSIONS)) {
        Some(ours) => forward::forward(builder, entry, ours),
        None => {
            let message =
                format!("the runtime function `{name}` has no definition for this target");
            refusal::insert(module, builder, &message);
            builder.ret(Some(ty.return_type()).filter(|ty| !ty.is_void()).map(Type::zero));
        }
    }
}

/// Defines what the linked program still lacks. A host symbol comes before our function.
pub(super) fn bind(
    module: &Module<'_>,
    symbols: &[HostSymbol],
    file: &Location,
) -> Result<(), CompileError> {
    let context = module.context();
    let replace = |old, ours: Value<'_>| {
        let name = names::source_name(old);
        forward::redirect(module, old, ours, CONVERSIONS)
            .map_err(|wrong| wrong_type(&name, ours.value_type(), wrong.ty, wrong.location))
    };
    for old in declarations(module).filter(|it| it.is_used()) {
        let symbol = old.name();
        if let Some(operator) = Operator::parse(&symbol) {
            replace(old, operator.define(module, &symbol)?)?;
        }
    }
    let is_own = |function: Value<'_>| !function.is_declaration() && !is_local(function);
    let is_registered = symbols.iter().any(|symbol| symbol.name == "vprintf");
    let has_vprintf = module.function("printf").is_some()
        && (is_registered || module.function("vprintf").is_some_and(is_own));
    let ty = context.int(32).function(&[context.pointer(0); 2]);
    printf::lower(module, has_vprintf.then(|| replaceable(module, "vprintf", ty)).transpose()?);
    host_symbols::bind_in_kernels(module, symbols, file)?;
    for old in declarations(module).filter(|it| it.is_used()) {
        if let Some(ours) = define_c_function(module, &old.name()) {
            replace(old, ours)?;
        }
    }
    Ok(())
}

/// Every virtual destructor mentions `delete`. Where nothing allocates, only null is valid there,
/// and checking that needs no library. Dead code must be gone.
pub(super) fn drop_idle_heap(module: &Module<'_>) {
    let Some(free) = module.function(FREE).filter(|_| module.function(ALLOCATE).is_none()) else {
        return;
    };
    free.replace_with(define(module, "free", free.value_type(), |builtins, given| {
        let builder = &builtins.builder;
        let [trap, done] = [(); 2].map(|()| builder.block().function().append_block());
        builder.branch(builder.is_non_zero(given[0]), trap, done);
        builder.move_to_end(trap);
        let call = builtins.call("trap", &[]);
        builder.jump(done);
        builder.move_to_end(done);
        call
    }));
}

/// `None` if the module calls none of the device runtime library.
pub(super) fn needs(module: &Module<'_>) -> Option<runtime::Needs> {
    let has = |name: &str| module.function(name).is_some();
    BUILTINS
        .into_iter()
        .any(has)
        .then(|| runtime::Needs { output: has(PRINT) || has(PRINT_MESSAGE), heap: has(ALLOCATE) })
}

/// The functions that can reach the device runtime library. All calls must be direct.
pub(super) fn library_users<'c>(module: &Module<'c>) -> FxHashSet<Value<'c>> {
    callers(BUILTINS.iter().filter_map(|name| module.function(name)).collect())
}
