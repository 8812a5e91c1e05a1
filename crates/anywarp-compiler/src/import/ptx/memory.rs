//! Loads, stores, atomics and fences. Cache hints are dropped.

use anywarp_core::AddressSpace;
use anywarp_llvm::{AtomicOp, Opcode, Ordering, Value};

use super::machine::Machine;
use super::syntax::Operand;
use super::types::{Kind, PREDICATE, PtxType, WORD, Words};

const LONG: PtxType = PtxType { bits: 64, ..WORD };
const SHARED: [&str; 2] = ["shared", "shared::cta"];

impl<'c> Machine<'_, 'c> {
    pub fn memory(&self, words: &mut Words<'_>, operands: &[Operand<'_>]) -> Option<()> {
        let has_policy = words.take("L2::cache_hint");
        let operands = if has_policy { operands.split_last()?.1 } else { operands };
        // Programs wait for a flag, and set it, with `volatile` statements that bypass a cache.
        let may_signal = self.is_volatile
            && match words.opcode {
                "ld" => !words.take("nc"),
                "st" => words.take_one(&["cg", "wt"]).is_some(),
                _ => false,
            };
        words.drop_hints(|word| {
            ["ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc", "weak", "L1", "L2"].contains(&word)
                || word.starts_with("L1::")
                || word.starts_with("L2::")
        });
        match (words.opcode, operands) {
            ("ld" | "ldu", [values, address]) | ("st", [address, values]) => {
                self.transfer(words, address, values, may_signal)
            }
            ("atom", [result, address, values @ ..]) => {
                let ty = words.ty()?;
                self.write(result, self.update(words, address, values)?, ty)
            }
            ("red", [address, values @ ..]) => self.update(words, address, values).map(drop),
            ("cvta", [result, address]) => self.change_space(words, result, address),
            ("isspacep", [result, address]) => {
                let space = words.take_one(&["global", "local", "shared", "shared::cta"])?;
                let (context, name) = (self.context(), space.trim_end_matches("::cta"));
                let generic = context.pointer(AddressSpace::Generic as u32);
                let address = self.reinterpret(self.read_as_held(address)?, generic, false);
                let is_there = self.nvvm(&format!("isspacep.{name}"), context.int(1), &[address]);
                self.write(result, is_there, PREDICATE)
            }
            ("membar" | "fence", []) => {
                let order = words.take_one(&["sc", "acq_rel", "acquire", "release"]);
                let is_total = order == Some("sc") || words.opcode == "membar";
                let order = match is_total {
                    true => Ordering::LLVMAtomicOrderingSequentiallyConsistent,
                    false => Ordering::LLVMAtomicOrderingAcquireRelease,
                };
                self.builder().fence(order, self.scope(words));
                Some(())
            }
            ("cp", _) if words.take("async") => self.copy(words, operands),
            ("prefetch" | "prefetchu", [_]) => {
                words.take_one(&["global", "local"]);
                Some(())
            }
            ("createpolicy", [result, ..]) => {
                words.take_one(&["fractional", "range"])?;
                self.write(result, self.context().const_i64(0), LONG)
            }
            _ => None,
        }
    }

    /// Takes the word that names the space.
    fn address(&self, words: &mut Words<'_>, operand: &Operand<'_>) -> Option<Value<'c>> {
        let is_shared = words.take_one(&SHARED).is_some();
        let is_global = !is_shared && words.take("global");
        let Operand::Address(terms) = operand else { return None };
        let (base, offsets) = terms.split_first()?;
        let (b, context, held) = (self.builder(), self.context(), self.read_as_held(base)?);
        let start = match held.ty().is_pointer() {
            true => held,
            false if is_shared => self.shared_address(held),
            false => {
                let space = if is_global { AddressSpace::Global } else { AddressSpace::Generic };
                b.cast(Opcode::LLVMIntToPtr, self.read(base, LONG)?, context.pointer(space as u32))
            }
        };
        let signed = PtxType { kind: Kind::Signed, ..LONG };
        offsets.iter().try_fold(start, |at, it| Some(b.add_bytes(at, self.read(it, signed)?)))
    }

    /// PTX lets 32 bits hold a shared address. The rest of a CPU's is taken from a nearby one.
    fn shared_address(&self, number: Value<'c>) -> Value<'c> {
        let (b, context) = (self.builder(), self.context());
        let nearby = self.builtins.call("shared.dynamic", &[]);
        let low = |value| self.reinterpret(value, context.int(32), false);
        let distance = b.resize_signed(b.sub(low(number), low(nearby)), context.int(64));
        b.cast(
            Opcode::LLVMIntToPtr,
            b.add(b.pointer_cast(nearby, distance.ty()), distance),
            nearby.ty(),
        )
    }

    fn change_space(
        &self,
        words: &mut Words<'_>,
        result: &Operand<'_>,
        address: &Operand<'_>,
    ) -> Option<()> {
        let (b, ty, leaves_generic) = (self.builder(), words.ty()?, words.take("to"));
        let generic = self.context().pointer(AddressSpace::Generic as u32);
        let held = self.read_as_held(address)?;
        let value = match words.take_one(&SHARED) {
            Some(_) if leaves_generic => b.pointer_cast(
                self.reinterpret(held, generic, false),
                self.context().pointer(AddressSpace::Shared as u32),
            ),
            Some(_) if !held.ty().is_pointer() => {
                b.pointer_cast(self.shared_address(held), generic)
            }
            Some(_) => b.pointer_cast(held, generic),
            None => words.take("global").then_some(held)?,
        };
        self.write(result, value, ty)
    }

    fn scope(&self, words: &mut Words<'_>) -> u32 {
        self.context().sync_scope(match words.take_one(&["cta", "cluster", "gpu", "gl", "sys"]) {
            Some("cta") => "block",
            Some("sys") => "",
            _ => "device",
        })
    }

    fn ordering(words: &mut Words<'_>) -> Option<Ordering> {
        Some(match words.take_one(&["relaxed", "acquire", "release", "acq_rel"])? {
            "relaxed" => Ordering::LLVMAtomicOrderingMonotonic,
            "acquire" => Ordering::LLVMAtomicOrderingAcquire,
            "release" => Ordering::LLVMAtomicOrderingRelease,
            _ => Ordering::LLVMAtomicOrderingAcquireRelease,
        })
    }

    fn transfer(
        &self,
        words: &mut Words<'_>,
        address: &Operand<'_>,
        values: &Operand<'_>,
        may_signal: bool,
    ) -> Option<()> {
        use Ordering::*;
        let (b, ty) = (self.builder(), words.ty().filter(|ty| ty.bits >= 8)?);
        let (start, bytes) = (self.address(words, address)?, ty.bits * ty.lanes / 8);
        let values = match (words.take_one(&["v2", "v4", "v8"]), values) {
            (Some(count), Operand::Vector(values)) if count[1..].parse() == Ok(values.len()) => {
                values
            }
            (None, _) => std::slice::from_ref(values),
            _ => return None,
        };
        let (is_store, ordering) = (words.opcode == "st", Self::ordering(words));
        let forbidden =
            if is_store { LLVMAtomicOrderingAcquire } else { LLVMAtomicOrderingRelease };
        if ordering.is_some_and(|it| it == forbidden || it == LLVMAtomicOrderingAcquireRelease) {
            return None;
        }
        let (scope, is_volatile) = (self.scope(words), words.take("volatile") || may_signal);
        let held = PtxType { kind: Kind::Bits, bits: 8 * bytes, lanes: 1 };
        if values.len() > 1 && (is_volatile || ordering.is_some()) {
            let fence = |order| _ = (ordering == Some(order)).then(|| b.fence(order, scope));
            fence(LLVMAtomicOrderingRelease);
            self.transfer_at_once(is_store, start, values, ty)?;
            fence(LLVMAtomicOrderingAcquire);
            return Some(());
        }
        // Only a scalar can be atomic.
        let ty = if ty.lanes > 1 { held } else { ty };
        for (index, operand) in (0..).zip(values) {
            let at = b.add_constant_bytes(start, index * i64::from(bytes));
            let access = match is_store {
                true => b.store(self.read(operand, ty)?, at),
                false => b.load(ty.llvm(self.context()), at),
            };
            match ordering {
                Some(ordering) => {
                    access.set_ordering(ordering);
                    access.set_sync_scope(scope);
                }
                None => access.set_volatile(is_volatile),
            }
            if !is_store {
                self.write(operand, access, ty)?;
            }
        }
        Some(())
    }

    /// PTX does not promise that a vector arrives whole, but it does, and programs such as CUB's scan
    /// keep a flag and its value in one.
    fn transfer_at_once(
        &self,
        is_store: bool,
        address: Value<'c>,
        values: &[Operand<'_>],
        ty: PtxType,
    ) -> Option<()> {
        let (b, context) = (self.builder(), self.context());
        let (element, index) = (context.int(ty.bits * ty.lanes), |at| context.const_i32(at));
        let whole = element.vector(values.len() as u32);
        let align = self.module.layout().size_of(whole) as u32;
        if is_store {
            let packed = (0..).zip(values).try_fold(whole.poison(), |all, (at, operand)| {
                Some(b.insert_element(all, b.bitcast(self.read(operand, ty)?, element), index(at)))
            })?;
            b.store_aligned(packed, address, align).set_volatile(true);
            return Some(());
        }
        let packed = b.load_aligned(whole, address, align);
        packed.set_volatile(true);
        (0..)
            .zip(values)
            .try_for_each(|(at, to)| self.write(to, b.extract_element(packed, index(at)), ty))
    }

    fn update(
        &self,
        words: &mut Words<'_>,
        address: &Operand<'_>,
        values: &[Operand<'_>],
    ) -> Option<Value<'c>> {
        use {AtomicOp::*, Ordering::*};
        let (b, ty) = (self.builder(), words.ty().filter(|ty| ty.bits >= 16)?);
        let (at, scope) = (self.address(words, address)?, self.scope(words));
        let ordering = Self::ordering(words).unwrap_or(LLVMAtomicOrderingMonotonic);
        words.take("noftz");
        let names = ["add", "exch", "cas", "and", "or", "xor", "min", "max", "inc", "dec"];
        let operation = match (words.take_one(&names)?, ty.kind) {
            ("add", _) if ty.is_float() => LLVMAtomicRMWBinOpFAdd,
            _ if ty.is_float() || ty.lanes > 1 => return None,
            ("cas", _) => {
                let [expected, new] = self.read_all(values, ty)?;
                let exchange = b.compare_exchange(at, expected, new);
                let on_failure = match ordering {
                    LLVMAtomicOrderingMonotonic | LLVMAtomicOrderingRelease => {
                        LLVMAtomicOrderingMonotonic
                    }
                    _ => LLVMAtomicOrderingAcquire,
                };
                exchange.set_exchange_orderings([ordering, on_failure]);
                exchange.set_sync_scope(scope);
                return Some(b.extract_value(exchange, 0));
            }
            ("add", _) => LLVMAtomicRMWBinOpAdd,
            ("exch", _) => LLVMAtomicRMWBinOpXchg,
            ("and", _) => LLVMAtomicRMWBinOpAnd,
            ("or", _) => LLVMAtomicRMWBinOpOr,
            ("xor", _) => LLVMAtomicRMWBinOpXor,
            ("min", Kind::Signed) => LLVMAtomicRMWBinOpMin,
            ("max", Kind::Signed) => LLVMAtomicRMWBinOpMax,
            ("min", _) => LLVMAtomicRMWBinOpUMin,
            ("max", _) => LLVMAtomicRMWBinOpUMax,
            ("inc", _) => LLVMAtomicRMWBinOpUIncWrap,
            _ => LLVMAtomicRMWBinOpUDecWrap,
        };
        let [value] = self.read_all(values, ty)?;
        let update = b.atomic_rmw(operation, at, value, ordering);
        update.set_sync_scope(scope);
        Some(update)
    }

    /// `cp.async` copies at once, so there is never anything to wait for.
    fn copy(&self, words: &mut Words<'_>, operands: &[Operand<'_>]) -> Option<()> {
        if words.take_one(&["commit_group", "wait_group", "wait_all"]).is_some() {
            return Some(());
        }
        let (b, context) = (self.builder(), self.context());
        let [to, from, size, rest @ ..] = operands else { return None };
        let (to, from) = (self.address(words, to)?, self.address(words, from)?);
        let (size, plain) = (self.read(size, WORD)?, context.const_bool(false));
        let copied = match rest {
            [] => size,
            [given] => {
                let fill = self.module.intrinsic("llvm.memset", &[to.ty(), size.ty()]);
                b.call(fill, &[to, context.int(8).zero(), size, plain]);
                match self.read_as_held(given).filter(|it| it.ty() == plain.ty()) {
                    Some(ignores_source) => b.select(ignores_source, size.ty().zero(), size),
                    None => self.read(given, WORD)?,
                }
            }
            _ => return None,
        };
        let copy = self.module.intrinsic("llvm.memcpy", &[to.ty(), from.ty(), size.ty()]);
        b.call(copy, &[to, from, copied, plain]);
        Some(())
    }
}
