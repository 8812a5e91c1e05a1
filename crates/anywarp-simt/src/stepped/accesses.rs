//! Gives each access to memory, fence, division and `return` of a checked kernel its hook.

use anywarp_core::stepped_abi::{Access, Effect, Hook, Scope, SiteKind, Strength};
use anywarp_llvm::{AtomicOp, AttributePlace, Opcode, Ordering, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::hooks::Hooks;
use super::marks::Mark;
use super::origins::{self, Origins};
use super::variables::Variables;
use super::{partial, private};
use crate::analysis::cfg::reverse_post_order;
use crate::builtin::Builtin;
use crate::scalar::simplify::BY_VALUE;
use crate::{intrinsic, ir};

pub struct Accesses<'a, 'c> {
    hooks: &'a Hooks<'a, 'c>,
    origins: Origins<'a, 'c>,
    /// Whether each private variable is watched, and the parameters that point into the arguments.
    is_watched: FxHashMap<Value<'c>, bool>,
    /// The plain loads that only guess what a compare-and-swap will find.
    guesses: FxHashSet<Value<'c>>,
    /// Changes wait until the function is done, so that pointers can still be traced.
    new_operands: Vec<(Value<'c>, u32, Value<'c>)>,
    replaced: Vec<(Value<'c>, Value<'c>)>,
    written_pointers: Vec<Value<'c>>,
    written: FxHashSet<u32>,
    writes_anywhere: bool,
}

impl<'a, 'c> Accesses<'a, 'c> {
    pub fn new(hooks: &'a Hooks<'a, 'c>, variables: &'a Variables<'c>, kernel: Value<'c>) -> Self {
        let module = hooks.module;
        let by_value = (0..).zip(kernel.parameters()).filter(|&(index, _)| {
            kernel.attribute(AttributePlace::Parameter(index), BY_VALUE).is_some()
        });
        let privates = module.functions().into_iter().flat_map(private::variables_of);
        let privates = privates.map(|it| (it, !private::needs_no_watch(module, it)));
        Self {
            hooks,
            origins: Origins::new(hooks, variables),
            is_watched: by_value.map(|(_, it)| (it, false)).chain(privates).collect(),
            guesses: module.functions().into_iter().flat_map(guesses).collect(),
            new_operands: Vec::new(),
            replaced: Vec::new(),
            written_pointers: Vec::new(),
            written: FxHashSet::default(),
            writes_anywhere: false,
        }
    }

    /// `polls` says whether it is a read that a loop waits on.
    pub fn visit(&mut self, instruction: Value<'c>, polls: bool) {
        let hook = |hook| {
            let before = self.hooks.before(instruction);
            before.call(hook, SiteKind::Other, &instruction.arguments())
        };
        match Mark::called_by(instruction) {
            Some(Mark::Divide) => _ = hook(Hook::Divide),
            Some(Mark::Return) => _ = hook(Hook::Return),
            Some(Mark::Allocate) => self.replaced.push((instruction, hook(Hook::Allocate))),
            Some(Mark::Free) => self.replaced.push((instruction, hook(Hook::Free))),
            _ if instruction.is(Opcode::LLVMFence) => self.release(instruction),
            _ if intrinsic::name_of(instruction).is_some_and(|it| it.starts_with("llvm.mem")) => {
                self.visit_copy(instruction);
            }
            _ => {
                if let Some((pointer, ty)) = ir::accessed(instruction) {
                    self.visit_access(instruction, pointer, ty, polls);
                }
            }
        }
    }

    /// Follows the visits of a function's instructions.
    pub fn finish(&mut self, function: Value<'c>) {
        for root in origins::roots(self.written_pointers.drain(..)) {
            match self.origins.variable(root) {
                Some(index) => _ = self.written.insert(index),
                None => self.writes_anywhere |= !root.is(Opcode::LLVMAlloca),
            }
        }
        for (instruction, index, value) in self.new_operands.drain(..) {
            instruction.set_operand(index, value);
        }
        for (old, new) in self.replaced.drain(..) {
            if old.ty().is_void() { old.erase() } else { old.replace_with(new) }
        }
        let mut watched = private::variables_of(function);
        watched.retain(|it| self.is_watched.remove(it) == Some(true));
        self.origins.forget();
        private::announce(self.hooks, function, &watched);
    }

    /// The variables that the kernel is known to write, and whether it may write others.
    pub fn written(self) -> (FxHashSet<u32>, bool) {
        (self.written, self.writes_anywhere)
    }

    /// `None` if no access through the pointer can be wrong.
    fn origin(&mut self, user: Value<'c>, pointer: Value<'c>, effect: Effect) -> Option<Value<'c>> {
        let (base, function) = (origins::base(pointer), user.block().function());
        // The runtime library reads what it is given, and writes only its own memory.
        let is_in_library = ir::is_per_thread(function) && user.source_lines().is_empty();
        let is_trusted = is_in_library && effect != Effect::Read
            || is_librarys(base)
            || self.is_watched.get(&base) == Some(&false);
        (!is_trusted).then(|| self.origins.of(pointer, function))
    }

    fn scope(&self, instruction: Value<'c>) -> Scope {
        let context = self.hooks.module.context();
        let narrow = ["block", "singlethread"].map(|name| context.sync_scope(name));
        if narrow.contains(&instruction.sync_scope()) { Scope::Block } else { Scope::Device }
    }

    fn release(&self, instruction: Value<'c>) {
        use Ordering::*;
        let ordering = match instruction.opcode() {
            Some(Opcode::LLVMAtomicCmpXchg) => instruction.exchange_orderings()[0],
            _ => instruction.ordering(),
        };
        let releases = [
            LLVMAtomicOrderingRelease,
            LLVMAtomicOrderingAcquireRelease,
            LLVMAtomicOrderingSequentiallyConsistent,
        ];
        if releases.contains(&ordering) {
            let kind = SiteKind::Fence(self.scope(instruction));
            self.hooks.before(instruction).call(Hook::Fence, kind, &[]);
        }
    }

    fn visit_access(&mut self, access: Value<'c>, pointer: Value<'c>, ty: Type<'c>, polls: bool) {
        let (module, before) = (self.hooks.module, self.hooks.before(access));
        let (long, builder) = (module.context().int(64), &before.builder);
        let stored = access.is(Opcode::LLVMStore).then(|| access.operand(0));
        if let Some(stored) = stored.filter(|it| it.ty().is_pointer() && !it.is_undef()) {
            let origin = self.origins.of(stored, access.block().function());
            before.call(Hook::Remember, SiteKind::Other, &[origin, stored, pointer]);
        }
        let effect = match access.opcode() {
            Some(Opcode::LLVMLoad) => Effect::Read,
            Some(Opcode::LLVMStore) => Effect::Write,
            _ => Effect::Update,
        };
        let Some(origin) = self.origin(access, pointer, effect) else { return };
        let is_atomic =
            effect == Effect::Update || access.ordering() != Ordering::LLVMAtomicOrderingNotAtomic;
        let strength = match (is_atomic, self.guesses.contains(&access)) {
            (true, _) => Strength::Atomic(self.scope(access)),
            (false, true) => Strength::Atomic(Scope::Device),
            _ if access.is_volatile() => Strength::Volatile,
            _ => Strength::Plain,
        };
        if effect != Effect::Read {
            self.written_pointers.push(pointer);
            is_atomic.then(|| self.release(access));
        }
        let bits = module.layout().bits_of(ty) as u32;
        let is_number = !ty.scalar().is_pointer() && ty.scalar().member_count().is_none();
        let value = stored.filter(|_| bits <= 64).and_then(|stored| match ty.is_pointer() {
            true => Some(builder.pointer_cast(stored, long)),
            false => is_number
                .then(|| builder.resize(builder.bitcast(stored, module.context().int(bits)), long)),
        });
        let site = Access {
            effect,
            strength,
            bytes: module.layout().stored_size_of(ty),
            align: access.alignment(),
            has_value: value.is_some(),
            is_bulk: ty.member_count().is_some() || partial::is_piece(access),
            may_be_unset: partial::is_only_carried(access),
            observes: strength != Strength::Plain && access.is_used(),
            polls,
            depends_on_order: strength != Strength::Plain && !commutes(access),
        };
        let arguments = [origin, pointer, value.unwrap_or(long.zero())];
        let address = before.call(Hook::Access, SiteKind::Access(site), &arguments);
        let index = u32::from(stored.is_some());
        self.new_operands.push((access, index, builder.pointer_cast(address, pointer.ty())));
        access.remove_metadata("nontemporal");
    }

    fn visit_copy(&mut self, call: Value<'c>) {
        let before = self.hooks.before(call);
        let long = self.hooks.module.context().int(64);
        let (length, mut allowed) = (before.builder.resize(call.operand(2), long), None);
        for (index, effect) in [(1, Effect::Read), (0, Effect::Write)] {
            let pointer = call.operand(index);
            let origin =
                pointer.ty().is_pointer().then(|| self.origin(call, pointer, effect)).flatten();
            let Some(origin) = origin else { continue };
            let align = call.attribute(AttributePlace::Parameter(index), "align");
            let site = Access {
                effect,
                strength: if call.operand(3).is_zero() {
                    Strength::Plain
                } else {
                    Strength::Volatile
                },
                bytes: 0,
                align: align.map_or(1, |it| it.number() as u32),
                has_value: false,
                is_bulk: true,
                may_be_unset: partial::is_only_carried(call),
                observes: false,
                polls: false,
                depends_on_order: false,
            };
            self.written_pointers.extend((effect == Effect::Write).then_some(pointer));
            let bytes =
                before.call(Hook::Range, SiteKind::Access(site), &[origin, pointer, length]);
            allowed = Some(allowed.map_or(bytes, |other| before.builder.and(other, bytes)));
        }
        let allowed = allowed.map(|it| before.builder.resize(it, call.operand(2).ty()));
        self.new_operands.extend(allowed.map(|allowed| (call, 2, allowed)));
    }
}

/// The runtime library reaches its own part of the state with no mark.
fn is_librarys(root: Value<'_>) -> bool {
    Builtin::called_by(root) == Some(Builtin::State)
        && root.users().into_iter().all(|user| Mark::called_by(user).is_none())
}

/// Whether the order among such atomics changes nothing that any thread sees.
fn commutes(access: Value<'_>) -> bool {
    use AtomicOp::*;
    access.is(Opcode::LLVMAtomicRMW)
        && !access.is_used()
        && !matches!(
            access.atomic_op(),
            LLVMAtomicRMWBinOpXchg
                | LLVMAtomicRMWBinOpFAdd
                | LLVMAtomicRMWBinOpFSub
                | LLVMAtomicRMWBinOpNand
        )
}

/// As in `old = *p; do { seen = old; old = atomicCAS(p, seen, f(seen)); } while (old != seen)`.
fn guesses(function: Value<'_>) -> Vec<Value<'_>> {
    fn copied_from(value: Value<'_>) -> Vec<Value<'_>> {
        use Opcode::*;
        match value.opcode() {
            Some(LLVMPHI | LLVMBitCast | LLVMFreeze | LLVMPtrToInt) => value.operands(),
            _ => Vec::new(),
        }
    }
    let swaps = function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMAtomicCmpXchg));
    swaps
        .flat_map(|swap| {
            let mut loads = reverse_post_order([swap.operand(1)], copied_from);
            loads.retain(|&it| {
                it.is(Opcode::LLVMLoad)
                    && origins::base(it.operand(0)) == origins::base(swap.operand(0))
            });
            loads
        })
        .collect()
}
