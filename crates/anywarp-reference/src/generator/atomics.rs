//! Atomic operations whose combined effect does not depend on their order, and loops that wait.
//!
//! `counters` (global) and `tally` (shared) are divided into sections, one per operation. In the
//! second half of a section every operation also adds `scramble(new) - scramble(old)` to a sum.
//! That uses each result, yet telescopes to a value that depends only on the first and last
//! contents.

use super::scope::{Role, Scope, Shape};
use super::types::{Table, Type};
use super::{Feature, Generator};
use crate::case::Form;
use crate::source::{Statement, line};

const SECTION_WORDS: u32 = 16;

/// The first sections start with all bits set, and the others with none.
const SECTIONS_OF_ONES: u32 = 3;
const PRODUCT_SECTION: u32 = 2;
const SUM_SECTION: u32 = 3;
/// Locks, then the words that they guard.
const LOCK_SECTION: u32 = 13;
/// A flag, then the word that it announces.
const FLAG_SECTION: u32 = 14;
const WORDS: u32 = 15 * SECTION_WORDS;

/// A section, its type, a function, its operand in terms of a word `x`, and the value that it
/// leaves in terms of `old` and the operand `v`.
const OPERATIONS: [(u32, Type, &str, &str, &str); 14] = [
    (0, Type::U32, "atomicAnd", "~(x % 7u == 0 ? 1u << x % 29u : 0u)", "old & v"),
    (1, Type::U32, "atomicMin", "x", "min(old, v)"),
    (SUM_SECTION, Type::U32, "atomicAdd", "x", "old + v"),
    (SUM_SECTION, Type::U32, "atomicAdd", "1u", "old + v"),
    (SUM_SECTION, Type::U32, "atomicSub", "x", "old - v"),
    (4, Type::U32, "atomicMax", "x", "max(old, v)"),
    (5, Type::I32, "atomicMin", "x", "min(old, v)"),
    (6, Type::I32, "atomicMax", "x", "max(old, v)"),
    (7, Type::U32, "atomicOr", "x % 7u == 0 ? 1u << x % 29u : 0u", "old | v"),
    (8, Type::U32, "atomicXor", "x", "old ^ v"),
    (9, Type::U32, "atomicInc", "100u", "old >= v ? 0u : old + 1u"),
    (10, Type::U32, "atomicDec", "52u", "old == 0u || old > v ? v : old - 1u"),
    (11, Type::U64, "atomicAdd", "(u64)x << 9", "old + v"),
    // Sums of these stay exact.
    (12, Type::F32, "atomicAdd", "x % 3u", "old + v"),
];

impl Generator {
    /// Gives the declarations that go before the functions.
    pub(super) fn plan_atomics(&mut self) -> Option<Statement> {
        if self.has(Feature::GlobalAtomics) {
            let mut bytes = vec![0; 4 * WORDS as usize];
            bytes[..(4 * SECTIONS_OF_ONES * SECTION_WORDS) as usize].fill(0xff);
            self.add_parameter("u32 *", "counters", Form::Buffer(Some(Type::U32.scalar())), bytes);
        }
        let declaration = format!("__shared__ __attribute__((aligned(8))) u32 tally[{WORDS}];");
        self.has(Feature::SharedAtomics).then(|| line(declaration))
    }

    /// The start of the kernel, which a barrier must follow.
    pub(super) fn fill_tally(&self) -> Option<Statement> {
        let store = format!("tally[i] = i < {} ? ~0u : 0u;", SECTIONS_OF_ONES * SECTION_WORDS);
        let fill = format!("for (i32 i = tid; i < {WORDS}; i += threads) {store}");
        self.has(Feature::SharedAtomics).then(|| line(fill))
    }

    /// The end of the kernel.
    pub(super) fn absorb_tally(&self) -> Option<Statement> {
        let absorb = Self::absorb_table(&Table::of("tally", Type::U32, WORDS), "tid", "threads");
        self.has(Feature::SharedAtomics).then(|| line(self.plain_barrier()).then(absorb))
    }

    fn atomic_memory(&self) -> Option<&'static str> {
        let both = [(Feature::GlobalAtomics, "counters"), (Feature::SharedAtomics, "tally")];
        self.random.choose(both.into_iter().filter(|it| self.has(it.0)).map(|it| it.1))
    }

    /// A pointer into one half of a section.
    fn counter(
        &self,
        scope: &Scope,
        memory: &str,
        section: u32,
        ty: Type,
        observed: bool,
    ) -> String {
        let first = section * SECTION_WORDS + u32::from(observed) * SECTION_WORDS / 2;
        let count = 2 * SECTION_WORDS / ty.bytes();
        let index = match self.random.percent(25) {
            true => self.random.below(count).to_string(),
            false => self.word_below(scope, self.any_shape(), count),
        };
        format!("({ty} *)({memory} + {first}) + {index}")
    }

    fn observe(memory: &str, ty: Type, new: &str) -> String {
        let (sum, old, new) = (SUM_SECTION * SECTION_WORDS, ty.digest("old"), ty.digest(new));
        format!("  atomicAdd({memory} + {sum}, scramble({new}) - scramble({old})); }}")
    }

    pub(super) fn atomic(&self, scope: &Scope) -> Option<Statement> {
        let memory = self.atomic_memory()?;
        let (section, ty, function, operand, new) = self.random.pick(OPERATIONS);
        let observed = self.random.percent(50);
        let call = format!("{function}({}, v)", self.counter(scope, memory, section, ty, observed));
        let word = self.word(scope, self.any_shape());
        let start = line(format!("{{ u32 x = {word}; {ty} v = {operand};"));
        Some(match observed {
            true => {
                start.line(format!("  {ty} old = {call};")).line(Self::observe(memory, ty, new))
            }
            false => start.line(format!("  {call}; }}")),
        })
    }

    /// Multiplies a word by an odd number.
    pub(super) fn compare_and_swap_loop(&self, scope: &Scope) -> Option<Statement> {
        let memory = self.atomic_memory().filter(|_| scope.repeats <= 4)?;
        let counter = self.counter(scope, memory, PRODUCT_SECTION, Type::U32, true);
        let read = self.random.pick(["*(volatile u32 *)p", "atomicAdd(p, 0u)", "0u"]);
        Some(
            line(format!("{{ u32 *p = {counter}, v = {} | 1u;", self.word(scope, Shape::Varying)))
                .line(format!("  u32 old, seen = {read};"))
                .line(
                    "  do { old = seen; seen = atomicCAS(p, old, old * v); } while (seen != old);",
                )
                .line(Self::observe(memory, Type::U32, "old * v")),
        )
    }

    /// At most 40 threads of a block contend, in the same warp or in different ones.
    pub(super) fn spin_lock(&self, scope: &Scope) -> Option<Statement> {
        let may_wait = scope.repeats <= 4 && scope.role != Role::RecursiveHelper;
        let memory = self.atomic_memory().filter(|_| may_wait)?;
        let spacing = self.block_threads().div_ceil(40);
        let contends = self.random.pick(["tid < 40".into(), format!("tid % {spacing} == 0")]);
        let lock = self.counter(scope, memory, LOCK_SECTION, Type::U32, false);
        let guarded = format!("((volatile u32 *)lock)[{}]", SECTION_WORDS / 2);
        let critical = format!(
            "__threadfence(); {guarded} = {guarded} + v; __threadfence(); atomicExch(lock, 0u);"
        );
        let take = "atomicCAS(lock, 0u, 1u)";
        let wait = self.random.pick([
            format!("while ({take} != 0u) {{}} {critical}"),
            format!("while (atomicExch(lock, 1u) != 0u) {{}} {critical}"),
            format!(
                "for (bool held = false; !held;) if ({take} == 0u) {{ {critical} held = true; }}"
            ),
        ]);
        let word = self.word(scope, Shape::Varying);
        Some(
            line(format!("if ({contends}) {{ u32 *lock = {lock}, v = {word};"))
                .line(format!("  {wait} }}")),
        )
    }

    /// Some threads wait for a value from another. It runs once, before any thread can return.
    pub(super) fn hand_over(&self, scope: &Scope) -> Option<Statement> {
        let flag = format!("tally + {}", FLAG_SECTION * SECTION_WORDS);
        let value = format!("*(volatile u32 *)({flag} + 1)");
        let read = self
            .random
            .pick([format!("atomicAdd({flag}, 0u)"), format!("*(volatile u32 *)({flag})")]);
        let sender = self.random.below(self.block_threads());
        (self.has(Feature::SharedAtomics) && self.has(Feature::Waiting)).then(|| {
            line(format!("if (tid != {sender}) {{"))
                .line(format!("  if ({}) {{", self.divergent_condition(scope)))
                .line(format!(
                    "    while ({read} == 0u) {{}} __threadfence(); h = fold(h, {value}); }}"
                ))
                .line(format!(
                    "}} else {{ {value} = h; __threadfence(); atomicExch({flag}, 1u); }}"
                ))
        })
    }
}
