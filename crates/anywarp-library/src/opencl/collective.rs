//! Reductions and scans over a sub-group or a work-group, and the other work-group functions.

use anywarp_core::AddressSpace;
use anywarp_llvm::{IntTest, Type, Value};

use super::lanes::Lanes;
use super::{Definition, Element};

/// How far each round of a reduction or scan reaches.
const DISTANCES: [i64; 5] = [1, 2, 4, 8, 16];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Reduce,
    Inclusive,
    Exclusive,
}

/// What a name such as `scan_inclusive_add` asks for.
pub(super) struct Collective<'d, 'c> {
    code: &'d Definition<'d, 'c>,
    form: Form,
    operation: &'d str,
    element: Element,
    value: Value<'c>,
    identity: Value<'c>,
}

impl<'d, 'c> Collective<'d, 'c> {
    pub fn named(code: &'d Definition<'d, 'c>, name: &'d str) -> Option<Self> {
        let forms = [
            ("reduce_", Form::Reduce),
            ("scan_inclusive_", Form::Inclusive),
            ("scan_exclusive_", Form::Exclusive),
        ];
        let (operation, form) =
            forms.into_iter().find_map(|(start, form)| Some((name.strip_prefix(start)?, form)))?;
        let (element, mut value) = (code.element?, *code.arguments.first()?);
        let ty = code.scalar_type().filter(|&ty| ty == value.ty())?;
        let sign = 1_i64 << (element.bits() - 1);
        let identity = match (operation, element) {
            ("add", _) => ty.zero(),
            ("mul", Element::Float(_)) => ty.float_constant(1.0),
            ("min", Element::Float(_)) => ty.float_constant(f64::INFINITY),
            ("max", Element::Float(_)) => ty.float_constant(f64::NEG_INFINITY),
            (_, Element::Float(_)) => return None,
            ("mul" | "logical_and", _) => ty.constant(1),
            ("min", Element::Signed(_)) => ty.constant(sign.wrapping_sub(1)),
            ("max", Element::Signed(_)) => ty.constant(sign.wrapping_neg()),
            ("min" | "and", _) => ty.all_ones(),
            ("max" | "or" | "xor" | "logical_or" | "logical_xor", _) => ty.zero(),
            _ => return None,
        };
        if operation.starts_with("logical_") {
            value = code.builder.resize(code.builder.is_non_zero(value), ty);
        }
        let operation = operation.trim_start_matches("logical_");
        Some(Self { code, form, operation, element, value, identity })
    }

    fn combine(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let builder = &self.code.builder;
        let call = |name| self.code.call_intrinsic(name, &[left.ty()], &[left, right]);
        match (self.operation, self.element) {
            ("add", Element::Float(_)) => builder.fadd(left, right),
            ("mul", Element::Float(_)) => builder.fmul(left, right),
            ("min", Element::Float(_)) => call("llvm.minnum"),
            ("max", Element::Float(_)) => call("llvm.maxnum"),
            ("min", Element::Signed(_)) => call("llvm.smin"),
            ("max", Element::Signed(_)) => call("llvm.smax"),
            ("min", _) => call("llvm.umin"),
            ("max", _) => call("llvm.umax"),
            ("add", _) => builder.add(left, right),
            ("mul", _) => builder.mul(left, right),
            ("and", _) => builder.and(left, right),
            ("or", _) => builder.or(left, right),
            _ => builder.xor(left, right),
        }
    }

    /// Over a sub-group whose members have no gap between them.
    pub fn over_all(&self, lanes: &Lanes<'_, 'c>) -> Option<Value<'c>> {
        match self.form {
            Form::Reduce => lanes.read(self.total_in_first(lanes)?, self.code.word(0)),
            _ => self.finish_scan(lanes, self.inclusive_scan(lanes)?),
        }
    }

    fn total_in_first(&self, lanes: &Lanes<'_, 'c>) -> Option<Value<'c>> {
        let (code, builder) = (self.code, &self.code.builder);
        let onwards = builder.lshr(lanes.members(), lanes.index);
        DISTANCES.map(|it| code.word(it)).into_iter().try_fold(self.value, |value, distance| {
            let combined = self.combine(value, lanes.shuffle("down", value, distance)?);
            Some(builder.select(code.has_bit(onwards, distance), combined, value))
        })
    }

    fn inclusive_scan(&self, lanes: &Lanes<'_, 'c>) -> Option<Value<'c>> {
        let (code, builder) = (self.code, &self.code.builder);
        DISTANCES.map(|it| code.word(it)).into_iter().try_fold(self.value, |value, distance| {
            let combined = self.combine(lanes.shuffle("up", value, distance)?, value);
            let reaches = builder.icmp(IntTest::LLVMIntUGE, lanes.index, distance);
            Some(builder.select(reaches, combined, value))
        })
    }

    fn finish_scan(&self, lanes: &Lanes<'_, 'c>, inclusive: Value<'c>) -> Option<Value<'c>> {
        if self.form != Form::Exclusive {
            return Some(inclusive);
        }
        let builder = &self.code.builder;
        let previous = lanes.shuffle("up", inclusive, self.code.word(1))?;
        Some(builder.select(builder.is_non_zero(lanes.index), previous, self.identity))
    }

    /// Over the work-items whose bits are in `members`, the caller among them. Each starts with a
    /// link to the member before it, and every round doubles the length of the links.
    pub fn over_some(&self, lanes: &Lanes<'_, 'c>, members: Value<'c>) -> Option<Value<'c>> {
        let (code, builder) = (self.code, &self.code.builder);
        let earlier = builder.not(builder.shl(code.word(-1), lanes.index));
        let previous = code.highest_bit(builder.and(members, earlier));
        let source = |link| builder.select(code.is_negative(link), lanes.index, link);
        let (mut value, mut link) = (self.value, previous);
        for _ in DISTANCES {
            let combined = self.combine(lanes.read(value, source(link))?, value);
            value = builder.select(code.is_negative(link), value, combined);
            link = lanes.read(link, source(link))?;
        }
        match self.form {
            Form::Reduce => lanes.read(value, code.highest_bit(members)),
            Form::Inclusive => Some(value),
            Form::Exclusive => {
                let before = lanes.read(value, source(previous))?;
                Some(builder.select(code.is_negative(previous), self.identity, before))
            }
        }
    }

    /// Each warp leaves its total in shared memory, and combines those that it needs.
    fn over_work_group(&self) -> Option<Value<'c>> {
        let (code, builder, ty) = (self.code, &self.code.builder, self.value.ty());
        let lanes = Lanes::of_size(code, code.word(32));
        let warp = builder.lshr(code.local_linear_id(), code.word(5));
        let (total, holder, own, wanted) = if self.form == Form::Reduce {
            let warps = builder.lshr(builder.add(code.work_items(), code.word(31)), code.word(5));
            (self.total_in_first(&lanes)?, 0, self.identity, warps)
        } else {
            // Only the last warp may be short, and no scan needs its total.
            let inclusive = self.inclusive_scan(&lanes)?;
            (inclusive, 31, self.finish_scan(&lanes, inclusive)?, warp)
        };
        let holds_total = builder.equal(lanes.index, code.word(holder));
        code.publish(holds_total, total, warp);

        let before = builder.block();
        let [test, body, after] = [(); 3].map(|()| before.function().append_block());
        builder.jump(test);
        builder.move_to_end(test);
        let at = builder.phi(warp.ty(), &[(code.word(0), before)]);
        let sum = builder.phi(ty, &[(self.identity, before)]);
        builder.branch(builder.icmp(IntTest::LLVMIntULT, at, wanted), body, after);
        builder.move_to_end(body);
        sum.add_incoming(self.combine(sum, builder.load(ty, code.slot(ty, at))), body);
        at.add_incoming(builder.add(at, code.word(1)), body);
        builder.jump(test);
        builder.move_to_end(after);
        code.wait_for_work_group();
        Some(self.combine(sum, own))
    }
}

impl<'c> Definition<'_, 'c> {
    /// `name` is what follows `work_group_`.
    pub(super) fn work_group(&self, name: &str) -> Option<Value<'c>> {
        let (builder, word) = (&self.builder, self.context.int(32));
        let count = |vote| self.together("barrier.count", word, &[vote]);
        match (name, &self.arguments[..]) {
            ("any", &[vote]) if vote.ty() == word => {
                Some(self.truth(builder.is_non_zero(count(builder.is_non_zero(vote)))))
            }
            ("all", &[vote]) if vote.ty() == word => {
                let against = count(builder.equal(vote, word.zero()));
                Some(self.truth(builder.equal(against, word.zero())))
            }
            ("broadcast", &[value, ref source @ ..]) => self.broadcast(value, source),
            (_, [_]) => Collective::named(self, name)?.over_work_group(),
            _ => None,
        }
    }

    fn broadcast(&self, value: Value<'c>, source: &[Value<'c>]) -> Option<Value<'c>> {
        let (builder, ty) = (&self.builder, self.scalar_type().filter(|&ty| ty == value.ty())?);
        source.iter().all(|index| index.ty().int_bits().is_some()).then_some(())?;
        let along = |(at, axis): (usize, &str)| {
            let wanted = source.get(at).map(|&index| builder.resize(index, self.context.int(32)));
            builder.equal(self.query(&format!("thread.id.{axis}")), wanted.unwrap_or(self.word(0)))
        };
        let matches = ["x", "y", "z"].into_iter().enumerate().map(along);
        self.publish(matches.reduce(|a, b| builder.and(a, b))?, value, self.word(0));
        let result = builder.load(ty, self.slot(ty, self.word(0)));
        self.wait_for_work_group();
        Some(result)
    }

    /// Stores `value` in a slot if `condition` holds, and waits for the others to do so.
    fn publish(&self, condition: Value<'c>, value: Value<'c>, slot: Value<'c>) {
        let builder = &self.builder;
        let [store, after] = [(); 2].map(|()| builder.block().function().append_block());
        builder.branch(condition, store, after);
        builder.move_to_end(store);
        builder.store(value, self.slot(value.ty(), slot));
        builder.jump(after);
        builder.move_to_end(after);
        self.wait_for_work_group();
    }

    /// Shared memory with a place for each warp. A barrier follows every use, so all can share it.
    fn slot(&self, ty: Type<'c>, index: Value<'c>) -> Value<'c> {
        const NAME: &str = "work_group.slots";
        let slots = self.module.global(NAME).unwrap_or_else(|| {
            let ty = self.context.int(64).array(32);
            let slots = self.module.add_global(NAME, ty, AddressSpace::Shared as u32);
            slots.set_initialiser(ty.undef());
            slots.set_alignment(8);
            slots.internalise();
            slots
        });
        if index.is_zero() { slots } else { self.builder.gep(ty, slots, &[index]) }
    }
}
