//! Indices: affine forms of known range, accesses that stay in bounds, and each thread's own slots.

use super::scope::{Scope, Shape};
use super::{Feature, Generator};

/// An `i32` expression that does not overflow, and lies in `low..=high`.
#[derive(Clone, Debug)]
pub struct Affine {
    pub text: String,
    pub low: i32,
    pub high: i32,
}

impl Affine {
    /// One of `count` values from 0.
    pub fn below(text: impl Into<String>, count: u32) -> Self {
        Self { text: text.into(), low: 0, high: count as i32 - 1 }
    }

    pub fn span(&self) -> u32 {
        self.high.abs_diff(self.low) + 1
    }

    fn times(self, factor: i32) -> Self {
        let (a, b) = (self.low * factor, self.high * factor);
        let text = if factor == 1 { self.text } else { format!("({} * {factor})", self.text) };
        Self { text, low: a.min(b), high: a.max(b) }
    }

    fn plus(self, other: Self) -> Self {
        let text = format!("({} + {})", self.text, other.text);
        Self { text, low: self.low + other.low, high: self.high + other.high }
    }

    fn offset(self, by: i32) -> Self {
        if by == 0 { self } else { self.plus(Self { text: by.to_string(), low: by, high: by }) }
    }
}

/// An index that is in bounds wherever its guard holds, and may be far outside elsewhere.
pub struct Access {
    pub guard: Option<String>,
    pub index: String,
}

impl Access {
    fn always(index: String) -> Self {
        Self { guard: None, index }
    }

    fn when(guard: String, index: String) -> Self {
        Self { guard: Some(guard), index }
    }
}

/// Gives each thread `columns` elements of an array, which no other thread has.
#[derive(Clone, Debug)]
pub struct Slots {
    /// Threads for which this is false have none.
    guard: Option<String>,
    first: String,
    columns: u32,
    column_stride: u32,
    /// How long the array must be.
    pub length: u32,
}

impl Generator {
    /// `Varying` counts as `Strided`.
    pub(super) fn affine(&self, scope: &Scope, shape: Shape) -> Affine {
        let term = |shape| {
            let factor =
                self.random.pick([1, 1, 1, 1, 1, 1, -1, -1, 2, 2, 3, 4, -2, 8, 16, 17, 33]);
            match shape {
                Shape::Uniform => self.uniform_term(scope).times(factor),
                _ => self.thread_term().times(factor),
            }
        };
        match self.random.below(6) {
            0 | 1 => term(shape).plus(term(Shape::Uniform)),
            2 => term(shape).plus(term(shape)),
            3 => term(shape).offset(self.random.below(40) as i32 - 20),
            _ => term(shape),
        }
    }

    fn uniform_term(&self, scope: &Scope) -> Affine {
        match (self.random.below(7), self.random.choose(&scope.counters)) {
            (0..=3, Some(counter)) => counter.clone(),
            (0 | 4, _) => Affine::below("block", self.blocks()),
            (1, _) => Affine::below("n", self.grid_threads() + 1),
            (5, _) => Affine::below("threads", self.block_threads() + 1),
            _ => Affine::below("few", 5),
        }
    }

    fn thread_term(&self) -> Affine {
        let ([width, height, depth], threads) = (self.launch.block, self.block_threads());
        let power = self.random.pick([2, 3, 4, 4, 5, 5]);
        let row = 1 << power;
        let rows = threads.div_ceil(row);
        match self.random.below(16) {
            0 | 1 => Affine::below("tx", width),
            2 if height > 1 => Affine::below("ty", height),
            3 if depth > 1 => Affine::below("tz", depth),
            4 | 5 if height > 1 => {
                let pitch = self.random.pick([width, width + 1, 2 * width, 64]);
                Affine::below("ty", height).times(pitch as i32).plus(Affine::below("tx", width))
            }
            6 => Affine::below(format!("(tid / {row})"), rows),
            7 => Affine::below(format!("(tid >> {power})"), rows),
            8 => Affine::below(format!("(tid % {row})"), row.min(threads)),
            9 => Affine::below(format!("(tid & {})", row - 1), row.min(threads)),
            10..=12 => Affine::below("gid", self.grid_threads()),
            _ => Affine::below("tid", threads),
        }
    }

    /// Any element of an array of `length`.
    pub(super) fn access(&self, scope: &Scope, shape: Shape, length: u32) -> Access {
        let index = self.affine(scope, shape);
        let limit = self.random.between(1, length.min(index.span() + 8));
        match self.random.below(10) {
            _ if shape == Shape::Varying => Access::always(self.word_below(scope, shape, length)),
            roll if shape == Shape::Uniform && roll > 6 => {
                Access::always(self.word_below(scope, shape, length))
            }
            6 if shape == Shape::Uniform => Access::always(self.random.below(length).to_string()),
            0..=3 if self.has(Feature::Wrapping) => self.wrapping_access(index, length, limit),
            4 => {
                let index = self.word(scope, shape);
                Access::when(format!("{index} < {length}u"), index)
            }
            5 if shape == Shape::Strided => {
                // The lanes beside the active one are hundreds of megabytes away.
                let index = self.thread_term();
                let active = self.random.below(index.span()) as i32;
                let far = format!("(i64)({} - {active}) * 100000007 + {}", index.text, limit - 1);
                Access::when(format!("{} == {active}", index.text), far)
            }
            _ if index.span() <= length && self.random.percent(75) => {
                let slack = self.random.below((length - index.span()).min(9));
                let by = slack as i32 - index.low;
                Access::always(index.offset(by).text)
            }
            _ => {
                let by = -index.low - self.random.below(index.span().min(40)) as i32;
                let index = index.offset(by).text;
                Access::when(format!("{index} >= 0 && {index} < {limit}"), index)
            }
        }
    }

    fn wrapping_access(&self, index: Affine, length: u32, limit: u32) -> Access {
        let (span, low) = (index.span(), index.low);
        let index = index.offset(-low).text;
        let back = self.random.between(1, span.min(45));
        let narrow = |ty: &str, bias: u32, values: u32| {
            let index = format!("({ty})({index} + {}) + {bias}", values - bias - back);
            if values <= length {
                return Access::always(index);
            }
            Access::when(format!("{index} < {limit}"), index)
        };
        match self.random.below(8) {
            0 => narrow("u8", 0, 1 << 8),
            1 => narrow("i8", 1 << 7, 1 << 8),
            2 => narrow("u16", 0, 1 << 16),
            3 => narrow("i16", 1 << 15, 1 << 16),
            4 if span <= length => {
                Access::when(format!("{index} >= {back}"), format!("(u32){index} - {back}u"))
            }
            // The sum wraps, perhaps in active lanes, and the literal brings it back.
            5 if span <= length => {
                Access::always(format!("(u32){index} + edge + {}u", self.edge.wrapping_neg()))
            }
            6 => {
                let index = format!("(i64)(i32)((u32){index} + edge) - {}L", self.edge as i32);
                Access::when(format!("(u64)({index}) < {limit}u"), index)
            }
            _ => Access::when(
                format!("(u32){index} - {back}u < {limit}u"),
                format!("(u32){index} - {back}u"),
            ),
        }
    }

    /// Slots for the threads of the grid, or else of one block.
    pub(super) fn slots(&self, whole_grid: bool) -> Slots {
        if whole_grid && self.random.percent(50) {
            return self.slots_by("gid", self.grid_threads());
        }
        let [width, height, depth] = self.launch.block;
        let mut slots = self.slots_by("tid", self.block_threads());
        if height > 1 && depth == 1 && self.random.percent(50) {
            let pad = self.random.pick([0, 1, 8]);
            let (first, length) = self.random.pick([
                (format!("ty * {} + tx", width + pad), height * (width + pad)),
                (format!("tx * {} + ty", height + pad), width * (height + pad)),
            ]);
            slots = Slots { guard: None, first, columns: 1, column_stride: 0, length };
        }
        if whole_grid {
            slots.first = format!("(i64)block * {} + ({})", slots.length, slots.first);
            slots.length *= self.blocks();
        }
        slots
    }

    /// Slots for the threads that `id` numbers from 0 to `count`.
    fn slots_by(&self, id: &str, count: u32) -> Slots {
        let single =
            |guard, first, length| Slots { guard, first, columns: 1, column_stride: 0, length };
        let columns = self.random.between(2, 4);
        let some = self.random.below(count.min(45));
        match self.random.below(11) {
            0 => single(None, format!("{} - {id}", count - 1), count),
            1 | 2 => {
                let first = format!("{id} * {columns}");
                Slots { guard: None, first, columns, column_stride: 1, length: count * columns }
            }
            3 => {
                let length = count * columns;
                Slots { guard: None, first: id.into(), columns, column_stride: count, length }
            }
            4 => {
                let length = count.next_power_of_two();
                let odd = 2 * self.random.below(50) + 1;
                single(None, format!("(({id} * {odd} + {some}) & {})", length - 1), length)
            }
            5 => single(Some(format!("{id} >= {some}")), format!("(u32){id} - {some}u"), count),
            6 => single(Some(format!("{id} < 256")), format!("(u8)({id} + {})", 255 - some), 256),
            7 => {
                let (row, rows) =
                    self.random.pick([4, 8, 16].map(|row| (row, count.div_ceil(row))));
                single(None, format!("{id} % {row} * {rows} + {id} / {row}"), row * rows)
            }
            8 => single(Some(format!("{id} == {some}")), "0".into(), 1),
            _ => single(None, format!("{id} + {}", some % 3), count + 2),
        }
    }

    /// One of the calling thread's slots.
    pub(super) fn own_access(&self, scope: &Scope, slots: &Slots) -> Access {
        let Slots { guard, first, columns, column_stride, .. } = slots.clone();
        let column = match self.random.percent(70) {
            true => self.random.below(columns).to_string(),
            false => self.word_below(scope, self.any_shape(), columns),
        };
        let index =
            if columns == 1 { first } else { format!("{first} + {column} * {column_stride}") };
        Access { guard, index }
    }
}
