//! The functions of `cl_khr_subgroups`, its extensions, and Intel's.

use anywarp_llvm::{FloatTest, IntTest, Value};

use super::collective::Collective;
use super::lanes::Lanes;
use super::{Definition, lane_count, scalar_bits};

impl<'c> Definition<'_, 'c> {
    pub(super) fn sub_group_query(&self) -> Option<Value<'c>> {
        let (builder, size) = (&self.builder, self.sub_group_size());
        self.arguments.is_empty().then_some(())?;
        let from_ours = || builder.shl(self.word(-1), Lanes::all(self).index);
        let after_ours = || builder.shl(from_ours(), self.word(1));
        let mask = match self.name {
            "get_max_sub_group_size" => return Some(size),
            "get_sub_group_size" => return Some(self.sub_group_items()),
            "get_sub_group_local_id" => return Some(Lanes::all(self).index),
            "get_sub_group_id" => return Some(builder.udiv(self.local_linear_id(), size)),
            "get_num_sub_groups" | "get_enqueued_num_sub_groups" => {
                let last = builder.sub(self.work_items(), self.word(1));
                return Some(builder.add(builder.udiv(last, size), self.word(1)));
            }
            "get_sub_group_eq_mask" => builder.xor(from_ours(), after_ours()),
            "get_sub_group_ge_mask" => from_ours(),
            "get_sub_group_gt_mask" => after_ours(),
            "get_sub_group_le_mask" => builder.not(after_ours()),
            "get_sub_group_lt_mask" => builder.not(from_ours()),
            _ => return None,
        };
        Some(self.as_ballot(builder.and(mask, self.low_bits(self.sub_group_items()))))
    }

    /// How many work-items the caller's sub-group has.
    fn sub_group_items(&self) -> Value<'c> {
        let lanes = Lanes::all(self);
        let first = self.builder.sub(self.local_linear_id(), lanes.index);
        let left = self.builder.sub(self.work_items(), first);
        self.call_intrinsic("llvm.umin", &[left.ty()], &[left, lanes.size])
    }

    fn as_ballot(&self, word: Value<'c>) -> Value<'c> {
        self.builder.insert_element(word.ty().vector(4).zero(), word, self.word(0))
    }

    /// `name` is what follows `sub_group_`.
    pub(super) fn sub_group(&self, name: &str) -> Option<Value<'c>> {
        let (builder, word) = (&self.builder, self.context.int(32));
        let Some((&value, numbers)) = self.arguments.split_first() else {
            let lanes = (name == "elect").then(|| Lanes::active(self))?;
            return Some(self.truth(builder.equal(lanes.index, self.lowest_bit(lanes.members()))));
        };
        numbers.iter().all(|number| number.ty() == word).then_some(())?;
        let is_uniform = ["reduce_", "scan_"].iter().any(|start| name.starts_with(start))
            || ["all", "any", "broadcast"].contains(&name);
        let lanes = || if is_uniform { Lanes::all(self) } else { Lanes::active(self) };
        let is_vote = value.ty() == word;
        match (name.trim_start_matches("non_uniform_"), numbers) {
            ("any", []) if is_vote => {
                Some(self.truth(builder.is_non_zero(lanes().ballot(builder.is_non_zero(value)))))
            }
            ("all", []) if is_vote => Some(self.none(&lanes(), builder.equal(value, word.zero()))),
            ("all_equal", []) if !value.ty().is_vector() => {
                let lanes = lanes();
                let first = self.of_first(&lanes, value)?;
                let differs = match value.ty().is_float() {
                    true => builder.fcmp(FloatTest::LLVMRealUNE, value, first),
                    false => builder.icmp(IntTest::LLVMIntNE, value, first),
                };
                Some(self.none(&lanes, differs))
            }
            ("ballot", []) if is_vote => {
                Some(self.as_ballot(lanes().ballot(builder.is_non_zero(value))))
            }
            (name, _) if name.contains("ballot") => self.read_ballot(name, value, numbers),
            ("broadcast_first", []) => self.of_first(&lanes(), value),
            ("broadcast" | "shuffle", &[index]) => lanes().read(value, index),
            ("shuffle_xor" | "shuffle_up" | "shuffle_down", &[n]) => {
                lanes().shuffle(name.strip_prefix("shuffle_")?, value, n)
            }
            ("rotate", &[delta]) => {
                let lanes = lanes();
                lanes.read(value, builder.add(lanes.index, delta))
            }
            ("clustered_rotate", &[delta, size]) => {
                let lanes = Lanes { size, ..lanes() };
                lanes.read(value, builder.add(lanes.index, delta))
            }
            (name, []) if is_uniform => Collective::named(self, name)?.over_all(&lanes()),
            (name, []) => {
                let lanes = lanes();
                Collective::named(self, name)?.over_some(&lanes, lanes.members())
            }
            (name, &[size]) => {
                let collective = Collective::named(self, name.strip_prefix("clustered_")?)?;
                let lanes = lanes();
                let start = builder.and(lanes.index, builder.sub(word.zero(), size));
                let cluster = builder.shl(self.low_bits(size), start);
                collective.over_some(&lanes, builder.and(lanes.members(), cluster))
            }
            _ => None,
        }
    }

    fn none(&self, lanes: &Lanes<'_, 'c>, vote: Value<'c>) -> Value<'c> {
        self.truth(self.builder.equal(lanes.ballot(vote), self.word(0)))
    }

    fn of_first(&self, lanes: &Lanes<'_, 'c>, value: Value<'c>) -> Option<Value<'c>> {
        lanes.read(value, self.lowest_bit(lanes.members()))
    }

    fn lowest_bit(&self, word: Value<'c>) -> Value<'c> {
        self.call_intrinsic("llvm.cttz", &[word.ty()], &[word, self.context.const_bool(false)])
    }

    fn read_ballot(&self, name: &str, ballot: Value<'c>, rest: &[Value<'c>]) -> Option<Value<'c>> {
        (ballot.ty() == self.context.int(32).vector(4)).then_some(())?;
        let (builder, index) = (&self.builder, Lanes::all(self).index);
        let votes = builder.and(self.lane(ballot, 0), self.low_bits(self.sub_group_items()));
        let count = |bits: Value<'c>| self.call_intrinsic("llvm.ctpop", &[bits.ty()], &[bits]);
        let count_outside = |left_out| {
            count(builder.and(votes, builder.not(builder.shl(self.word(left_out), index))))
        };
        Some(match (name, rest) {
            ("inverse_ballot", []) => self.truth(self.has_bit(votes, index)),
            ("ballot_bit_extract", &[at]) => {
                let part = builder.and(builder.lshr(at, self.word(5)), self.word(3));
                self.truth(self.has_bit(builder.extract_element(ballot, part), at))
            }
            ("ballot_bit_count", []) => count(votes),
            ("ballot_inclusive_scan", []) => count_outside(-2),
            ("ballot_exclusive_scan", []) => count_outside(-1),
            ("ballot_find_lsb", []) => self.lowest_bit(votes),
            ("ballot_find_msb", []) => self.highest_bit(votes),
            _ => return None,
        })
    }

    /// `name` is what follows `intel_sub_group_`.
    pub(super) fn intel_sub_group(&self, name: &str) -> Option<Value<'c>> {
        let builder = &self.builder;
        match (name, &self.arguments[..]) {
            // These read from two values, as if they were the halves of one of twice the size.
            ("shuffle_down" | "shuffle_up", &[low, high, delta]) => {
                let lanes = Lanes::active(self);
                (low.ty() == high.ty() && delta.ty() == lanes.size.ty()).then_some(())?;
                let at = match name {
                    "shuffle_down" => builder.add(lanes.index, delta),
                    _ => builder.sub(builder.add(lanes.index, lanes.size), delta),
                };
                let is_low = builder.icmp(IntTest::LLVMIntULT, at, lanes.size);
                Some(builder.select(is_low, lanes.read(low, at)?, lanes.read(high, at)?))
            }
            (_, &[base]) if name.starts_with("block_read") && self.element.is_some() => {
                let ty = self.result.scalar();
                scalar_bits(ty)?;
                self.assemble(self.result, |row| Some(builder.load(ty, self.in_block(base, row)?)))
            }
            (_, &[base, value]) if name.starts_with("block_write") && self.element.is_some() => {
                (0..lane_count(value.ty())).try_fold(value, |_, row| {
                    Some(builder.store(self.lane(value, row), self.in_block(base, row)?))
                })
            }
            _ => self.sub_group(name),
        }
    }

    /// The caller's element in a block, each of whose rows has one for every work-item.
    fn in_block(&self, base: Value<'c>, row: u32) -> Option<Value<'c>> {
        let (builder, lanes) = (&self.builder, Lanes::all(self));
        let at = builder.add(builder.mul(lanes.size, self.word(row.into())), lanes.index);
        let ty = self.scalar_type().filter(|_| base.ty().is_pointer())?;
        Some(builder.gep(ty, base, &[at]))
    }
}
