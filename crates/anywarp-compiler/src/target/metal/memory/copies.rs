//! `memcpy`, `memmove` and `memset` as loads and stores. Also drops the optimiser's hints, several
//! of which would keep old addresses in use.

use anywarp_llvm::{AttributePlace, Module, Type, Value};
use anywarp_simt::portable::is_hint;

use crate::target::metal::air::MOST_ALIGN;
use crate::target::metal::code::{Code, rewrite_each};

/// A copy of more pieces than this is a loop.
const UNROLLED_PIECES: u64 = 16;

pub(in crate::target::metal) fn run<'c>(module: &Module<'c>, function: Value<'c>) {
    rewrite_each(module, function, |code, call| {
        let name = call.callee()?.intrinsic_name()?;
        if !is_hint(&name) {
            Copy::of(code, call, name.strip_prefix("llvm.mem")?).build(code, call);
        }
        Some(if call.ty().is_void() { call } else { call.ty().poison() })
    });
}

struct Copy<'c> {
    to: Value<'c>,
    /// An address, or the byte to fill with.
    from: Value<'c>,
    bytes: Value<'c>,
    /// The size and alignment of what one load and store move. It divides `bytes`.
    piece_bytes: u32,
    may_overlap: bool,
    is_volatile: bool,
}

impl<'c> Copy<'c> {
    fn of(code: &Code<'_, 'c>, call: Value<'c>, operation: &str) -> Self {
        let (to, from) = (call.operand(0), call.operand(1));
        let bytes = code.resize(call.operand(2), code.int(64));
        let align = |index| {
            call.attribute(AttributePlace::Parameter(index), "align").map_or(1, |it| it.number())
        };
        let source_align = if from.ty().is_pointer() { align(1) } else { 0 };
        let all = u64::from(MOST_ALIGN) | align(0) | source_align | bytes.as_u64().unwrap_or(1);
        let (may_overlap, is_volatile) = (operation == "move", !call.operand(3).is_zero());
        Self { to, from, bytes, piece_bytes: 1 << all.trailing_zeros(), may_overlap, is_volatile }
    }

    fn build(&self, code: &Code<'_, 'c>, at: Value<'c>) {
        let (context, step) = (code.context(), u64::from(self.piece_bytes));
        if let Some(pieces) =
            self.bytes.as_u64().map(|it| it / step).filter(|&it| it <= UNROLLED_PIECES)
        {
            let offsets = (0..pieces).map(|piece| context.const_i64(piece * step));
            let values: Vec<_> = offsets.map(|offset| (offset, self.read(code, offset))).collect();
            return values.into_iter().for_each(|(offset, value)| self.write(code, offset, value));
        }
        let backwards =
            self.may_overlap.then(|| code.below(code.bits(self.from), code.bits(self.to)));
        let head = code.split_before(at);
        let [test, body] = [(); 2].map(|()| head.function().append_block());
        [test, body].iter().for_each(|block| block.move_before(at.block()));
        code.jump(test);
        code.move_to_end(test);
        let done = code.phi(code.int(64), &[(context.const_i64(0), head)]);
        code.branch(code.below(done, self.bytes), body, at.block());
        code.move_to_end(body);
        let next = code.add(done, context.const_i64(step));
        let offset = backwards.map_or(done, |it| code.select(it, code.sub(self.bytes, next), done));
        self.write(code, offset, self.read(code, offset));
        done.add_incoming(next, body);
        code.jump(test);
    }

    fn piece_type(&self, code: &Code<'_, 'c>) -> Type<'c> {
        match self.piece_bytes {
            bytes @ ..=4 => code.int(8 * bytes),
            bytes => code.int(32).vector(bytes / 4),
        }
    }

    fn read(&self, code: &Code<'_, 'c>, offset: Value<'c>) -> Value<'c> {
        let ty = self.piece_type(code);
        if !self.from.ty().is_pointer() {
            let lane =
                code.mul(code.resize(self.from, ty.scalar()), ty.scalar().constant(0x0101_0101));
            return ty.member_count().map_or(lane, |lanes| code.splat(lane, lanes as u32));
        }
        let load = code.load_aligned(ty, code.add_bytes(self.from, offset), self.piece_bytes);
        load.set_volatile(self.is_volatile);
        load
    }

    fn write(&self, code: &Code<'_, 'c>, offset: Value<'c>, value: Value<'c>) {
        let store = code.store_aligned(value, code.add_bytes(self.to, offset), self.piece_bytes);
        store.set_volatile(self.is_volatile);
    }
}
