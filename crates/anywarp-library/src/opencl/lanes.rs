//! A sub-group as a part of a warp, and how its work-items exchange values.

use anywarp_core::portable::SUB_GROUP_SIZE;
use anywarp_llvm::{AttributePlace, IntTest, Type, Value};

use super::{Definition, scalar_bits};

/// The caller's sub-group. All numbers are `i32`.
pub(super) struct Lanes<'d, 'c> {
    pub code: &'d Definition<'d, 'c>,
    /// A power of two, up to a warp. The last sub-group of a work-group may have fewer work-items.
    pub size: Value<'c>,
    /// The caller's index in the sub-group.
    pub index: Value<'c>,
    /// The warp's lane at which the sub-group starts.
    pub first: Value<'c>,
    /// The warp's lanes that meet for an operation.
    pub mask: Value<'c>,
}

impl<'c> Definition<'_, 'c> {
    pub(super) fn word(&self, number: i64) -> Value<'c> {
        self.context.int(32).constant(number)
    }

    /// Calls `anywarp.NAME`, which only reads something that is fixed for a thread.
    pub(super) fn query(&self, name: &str) -> Value<'c> {
        let ty = self.context.int(32).function(&[]);
        self.builder.call(self.module.declare(&format!("anywarp.{name}"), ty), &[])
    }

    /// Calls `anywarp.NAME`, which involves other threads.
    pub(super) fn together(&self, name: &str, result: Type<'c>, with: &[Value<'c>]) -> Value<'c> {
        let types: Vec<_> = with.iter().map(|argument| argument.ty()).collect();
        let function = self.module.declare(&format!("anywarp.{name}"), result.function(&types));
        function.add_attribute(AttributePlace::Function, self.context.attribute("convergent", 0));
        self.builder.call(function, with)
    }

    pub(super) fn sub_group_size(&self) -> Value<'c> {
        let ty = self.context.int(32).function(&[]);
        self.builder.call(self.module.declare(SUB_GROUP_SIZE, ty), &[])
    }

    pub(super) fn work_items(&self) -> Value<'c> {
        let [x, y, z] = ["x", "y", "z"].map(|axis| self.query(&format!("block.dim.{axis}")));
        self.builder.mul(self.builder.mul(x, y), z)
    }

    pub(super) fn local_linear_id(&self) -> Value<'c> {
        ["y", "x"].iter().fold(self.query("thread.id.z"), |outer, axis| {
            let start = self.builder.mul(outer, self.query(&format!("block.dim.{axis}")));
            self.builder.add(start, self.query(&format!("thread.id.{axis}")))
        })
    }

    /// A word whose low `count` bits are set, for a count from 1 to 32.
    pub(super) fn low_bits(&self, count: Value<'c>) -> Value<'c> {
        let unset = self.builder.and(self.builder.sub(self.word(32), count), self.word(31));
        self.builder.lshr(self.word(-1), unset)
    }

    /// The index of a word's highest set bit, or -1.
    pub(super) fn highest_bit(&self, word: Value<'c>) -> Value<'c> {
        let zeros =
            self.call_intrinsic("llvm.ctlz", &[word.ty()], &[word, self.context.const_bool(false)]);
        self.builder.sub(self.word(31), zeros)
    }

    pub(super) fn is_negative(&self, word: Value<'c>) -> Value<'c> {
        self.builder.icmp(IntTest::LLVMIntSLT, word, self.word(0))
    }

    /// Whether bit `index` of `word` is set, counting modulo 32.
    pub(super) fn has_bit(&self, word: Value<'c>, index: Value<'c>) -> Value<'c> {
        let shifted = self.builder.lshr(word, self.builder.and(index, self.word(31)));
        self.builder.is_non_zero(self.builder.and(shifted, self.word(1)))
    }
}

impl<'d, 'c> Lanes<'d, 'c> {
    /// For a function that every work-item of the sub-group must call.
    pub fn all(code: &'d Definition<'d, 'c>) -> Self {
        Self::of_size(code, code.sub_group_size())
    }

    /// For a function that involves only those which call it together.
    pub fn active(code: &'d Definition<'d, 'c>) -> Self {
        Self { mask: code.together("warp.active", code.context.int(32), &[]), ..Self::all(code) }
    }

    pub fn of_size(code: &'d Definition<'d, 'c>, size: Value<'c>) -> Self {
        let (builder, lane) = (&code.builder, code.query("lane.id"));
        let index = builder.and(lane, builder.sub(size, code.word(1)));
        let first = builder.and(lane, builder.sub(code.word(32), size));
        Self { code, size, index, first, mask: builder.shl(code.low_bits(size), first) }
    }

    /// A bit for each work-item that takes part and votes yes.
    pub fn ballot(&self, vote: Value<'c>) -> Value<'c> {
        let code = self.code;
        let votes = code.together("warp.ballot", self.mask.ty(), &[self.mask, vote]);
        code.builder.and(code.builder.lshr(votes, self.first), code.low_bits(self.size))
    }

    pub fn members(&self) -> Value<'c> {
        self.ballot(self.code.context.const_bool(true))
    }

    /// The `value` of the work-item with this index, modulo the size.
    pub fn read(&self, value: Value<'c>, index: Value<'c>) -> Option<Value<'c>> {
        self.shuffle("idx", value, index)
    }

    /// Portable IR's shuffle, for any number or vector.
    pub fn shuffle(&self, mode: &str, value: Value<'c>, n: Value<'c>) -> Option<Value<'c>> {
        let (code, builder, word) = (self.code, &self.code.builder, self.mask.ty());
        let width = scalar_bits(value.ty()).filter(|&width| width <= 64 && n.ty() == word)?;
        let (bits, name) = (code.context.int(width), format!("warp.shuffle.{mode}"));
        let exchange = |part| {
            let arguments = [self.mask, builder.resize(part, word), n, self.size];
            builder.resize(code.together(&name, word, &arguments), bits)
        };
        code.assemble(value.ty(), |lane| {
            let ours = builder.bitcast(code.lane(value, lane), bits);
            let mut theirs = exchange(ours);
            if width > 32 {
                let high = exchange(builder.lshr(ours, bits.constant(32)));
                theirs = builder.or(theirs, builder.shl(high, bits.constant(32)));
            }
            Some(builder.bitcast(theirs, value.ty().scalar()))
        })
    }
}
