//! The fixed text at the start of every file, and of every function.

use super::Generator;
use super::types::Element;
use crate::source::{Statement, line};

/// The definition of the by-value parameter `record`, which has padding.
const RECORD: &str = "typedef struct { u8 tag; u32 key; u16 list[3]; u64 wide; } Record;";
pub const RECORD_BYTES: u32 = 24;

impl Generator {
    pub(super) fn prelude(&self) -> Vec<Statement> {
        let long = self.spelling("long long", "long");
        let types = [("char", 8), ("short", 16), ("int", 32), (long, 64)].map(|(ty, bits)| {
            format!("typedef unsigned {ty} u{bits}; typedef signed {ty} i{bits};")
        });
        let float_bits = self.spelling("__float_as_uint", "as_uint");
        let double_bits = self.spelling("__double_as_longlong", "as_ulong");
        let functions = [
            "u32 fold(u32 h, u32 x) { return h * 16777619u + x; }",
            "u32 halves(u64 x) { return (u32)x + (u32)(x >> 32) * 40503u; }",
            "u32 scramble(u32 x) { return (x ^ x >> 7) * (x | 1u) + x; }",
            "f32 tidy_f32(f32 x) { return x == x ? x : 0.3f; }",
            "f64 tidy_f64(f64 x) { return x == x ? x : 0.3; }",
            &format!("u32 float_bits(f32 x) {{ return {float_bits}(tidy_f32(x)); }}"),
            &format!("u64 double_bits(f64 x) {{ return {double_bits}(tidy_f64(x)); }}"),
        ];
        let qualifier = self.spelling("static __device__", "static");
        let more_types =
            ["typedef float f32; typedef double f64;", Element::MIXED_DEFINITION, RECORD];
        (types.into_iter().chain(more_types.map(String::from)))
            .chain(functions.map(|function| format!("{qualifier} {function}")))
            .map(line)
            .collect()
    }

    /// Defines `tx`, `ty`, `tz`, `tid`, `threads`, `block` and `gid`, all linear with x fastest.
    /// Where the launch is flat, they are often spelled as a flat kernel would.
    pub(super) fn indices(&self) -> Vec<Statement> {
        let axes = |cuda: &str, opencl: &str| {
            [(0, 'x'), (1, 'y'), (2, 'z')].map(|(number, letter)| {
                self.spelling(&format!("{cuda}.{letter}"), &format!("{opencl}({number})"))
                    .to_owned()
            })
        };
        let [tx, ty, tz] = axes("threadIdx", "get_local_id");
        let [width, height, depth] = axes("blockDim", "get_local_size");
        let [bx, by, bz] = axes("blockIdx", "get_group_id");
        let [columns, rows, _] = axes("gridDim", "get_num_groups");
        let rank = |sizes: [u32; 3]| match sizes {
            _ if self.random.percent(20) => 3,
            [_, 1, 1] => 1,
            [_, _, 1] => 2,
            _ => 3,
        };
        let (tid, threads) = match rank(self.launch.block) {
            1 => ("tx".into(), width),
            2 => (format!("ty * {width} + tx"), format!("{width} * {height}")),
            _ => (
                format!("(tz * {height} + ty) * {width} + tx"),
                format!("{width} * {height} * {depth}"),
            ),
        };
        let block = match rank(self.launch.grid) {
            1 => bx,
            _ => format!("({bz} * {rows} + {by}) * {columns} + {bx}"),
        };
        let gid = self.random.pick(["block * threads + tid", "(u32)block * (u32)threads + tid"]);
        let names = ["tx", "ty", "tz", "tid", "threads", "block", "gid"].into_iter();
        let values = [tx, ty, tz, tid, threads, block, gid.into()];
        names.zip(values).map(|(name, value)| line(format!("i32 {name} = {value};"))).collect()
    }
}
