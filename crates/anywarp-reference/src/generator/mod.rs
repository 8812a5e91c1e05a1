//! Random kernels whose results do not depend on scheduling, aimed at what a vectoriser gets wrong.
//!
//! Each thread folds nearly all that it computes into a hash, `h`, and stores that. A kernel is
//! race-free and has no undefined behaviour by construction:
//!
//! - Integer arithmetic is unsigned, except on indices whose range is known.
//! - A thread writes only its own slots of a global array, and reads no others.
//! - Shared tables are written only in a *write phase*, between two barriers, and each thread
//!   writes its own slots. They are read anywhere else.
//! - All atomic operations on one word commute.
//! - [`scope::Scope`] tracks which threads are together, for barriers and masks.

mod atomics;
mod barriers;
mod control;
mod expression;
mod function;
mod index;
mod memory;
mod prelude;
mod random;
mod scope;
mod statement;
mod types;
mod vectors;
mod warps;

use std::cell::Cell;

use anywarp_core::{CpuLevel, Language};

use self::memory::OwnedTable;
use self::random::Random;
use self::scope::Role;
use self::types::Table;
use crate::case::{Case, Form, Input};
use crate::executor::Launch;
use crate::source::{Statement, render};

/// A kernel uses a random subset of these, so that simple kernels occur as well as tangled ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Feature {
    NarrowIntegers,
    WideIntegers,
    Division,
    Floats,
    Doubles,
    Math,
    Wrapping,
    Branches,
    Switches,
    Loops,
    Gotos,
    Returns,
    Input,
    ConstantTables,
    GlobalArrays,
    PrivateArrays,
    Records,
    Barriers,
    /// Barriers in any control flow, so that threads pass different numbers of them.
    LooseBarriers,
    Warps,
    GlobalAtomics,
    SharedAtomics,
    Waiting,
    Helpers,
    Recursion,
    Vectors,
}

/// A case, and the tree of statements from which its source was rendered.
pub struct Generated {
    pub case: Case,
    pub statements: Vec<Statement>,
}

/// The case's CPU level cycles with the seed, up to `host`; all else depends on the seed alone.
pub fn generate(seed: u64, host: CpuLevel) -> Generated {
    generate_within(seed, host, u32::MAX)
}

/// The same, with at most this many random statements in each function.
pub fn generate_within(seed: u64, host: CpuLevel, most_statements: u32) -> Generated {
    let random = Random::new(seed);
    let language = if random.percent(12) { Language::OpenCl } else { Language::Cuda };
    let mut generator = Generator {
        features: choose_features(&random, language),
        launch: choose_launch(&random),
        edge: random.pick([1_u32 << 31, 1 << 31, 0, 0, 1 << 16]).wrapping_sub(random.below(70)),
        random,
        language,
        parameters: Vec::new(),
        constant_tables: Vec::new(),
        global_arrays: Vec::new(),
        shared_tables: Vec::new(),
        helpers: Vec::new(),
        most_statements,
        budget: Cell::new(0),
        names: Cell::new(0),
    };
    let statements = generator.file();
    let levels: Vec<_> = CpuLevel::ALL.into_iter().filter(|&level| level <= host).collect();
    let case = Case {
        language,
        source: render(&statements),
        launch: generator.launch,
        inputs: generator.parameters.into_iter().map(|(_, input)| input).collect(),
        cpu_level: levels[(seed % levels.len() as u64) as usize],
    };
    Generated { case, statements }
}

fn choose_features(random: &Random, language: Language) -> Vec<Feature> {
    use Feature::*;
    let common = [Branches, Loops, Input, GlobalArrays, Wrapping, Barriers];
    let ordinary = [NarrowIntegers, WideIntegers, Division, Floats, Switches, Gotos, Returns];
    let ordinary = ordinary.into_iter().chain([PrivateArrays, Records, Warps, Helpers]);
    let rare = [Doubles, Math, ConstantTables, GlobalAtomics, SharedAtomics, Waiting, Recursion];
    let density = random.pick([15, 25, 40, 55]);
    let mut features: Vec<_> = (common.into_iter().filter(|_| random.percent(density + 35)))
        .chain(ordinary.filter(|_| random.percent(density)))
        .chain(rare.into_iter().filter(|_| random.percent(density * 2 / 3)))
        .collect();
    if features.contains(&Barriers) && random.percent(12) {
        // These need to know which barrier, or warp operation, the other threads are at.
        features.retain(|feature| ![Warps, SharedAtomics].contains(feature));
        features.push(LooseBarriers);
    }
    if language == Language::OpenCl {
        let cuda_only = [Warps, GlobalAtomics, SharedAtomics, Helpers, Recursion];
        features.retain(|feature| !cuda_only.contains(feature));
        features.push(Vectors);
    }
    features
}

fn choose_launch(random: &Random) -> Launch {
    let block = match random.below(10) {
        0 | 1 => [random.pick([32, 32, 64, 64, 96, 128, 256, 512, 1024]), 1, 1],
        2 => [random.pick([1, 2, 3, 7, 16, 31, 33, 63, 65, 255, 257, 1023]), 1, 1],
        3 => {
            let most = random.pick([100, 300, 1024]);
            [random.between(1, most), 1, 1]
        }
        4 | 5 => [random.pick([4, 8, 8, 16, 16, 32]), random.pick([2, 4, 8, 16, 32]), 1],
        6 => [random.pick([1, 2, 4, 8, 16, 32, 64]), random.between(1, 13), 1],
        7 => [random.between(1, 40), random.between(1, 12), 1],
        8 => [random.pick([1, 2, 4, 8, 16]), random.pick([1, 2, 4, 8]), random.pick([2, 3, 4, 8])],
        _ => [random.between(1, 11), random.between(1, 7), random.between(1, 5)],
    };
    let grid = loop {
        let grid = [random.between(1, 4), random.pick([1, 1, 2, 3]), random.pick([1, 1, 1, 2])];
        if grid.iter().chain(&block).product::<u32>() <= 2048 {
            break grid;
        }
    };
    let last_used = (0..3).rposition(|axis| grid[axis] * block[axis] > 1).unwrap_or(0);
    Launch { grid, block, dimensions: last_used as u32 + 1, dynamic_shared_bytes: 0 }
}

/// The plan of one kernel. Its methods, spread over this module's files, write the code.
struct Generator {
    random: Random,
    language: Language,
    features: Vec<Feature>,
    launch: Launch,
    /// The value of the parameter `edge`, which lies just below an integer type's limit.
    edge: u32,
    /// Each with its declaration. Helpers take them all too.
    parameters: Vec<(String, Input)>,
    constant_tables: Vec<Table>,
    global_arrays: Vec<OwnedTable>,
    shared_tables: Vec<OwnedTable>,
    /// The finished helpers; number `i` is called `helper{i}`.
    helpers: Vec<Role>,
    most_statements: u32,
    /// How many more statements the current function may have.
    budget: Cell<u32>,
    names: Cell<u32>,
}

impl Generator {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// The spelling for this kernel's language.
    fn spelling<'s>(&self, cuda: &'s str, opencl: &'s str) -> &'s str {
        if self.language == Language::OpenCl { opencl } else { cuda }
    }

    fn block_threads(&self) -> u32 {
        self.launch.block.iter().product()
    }

    fn blocks(&self) -> u32 {
        self.launch.grid.iter().product()
    }

    fn grid_threads(&self) -> u32 {
        self.blocks() * self.block_threads()
    }

    fn fresh_name(&self, stem: &str) -> String {
        format!("{stem}{}", self.names.replace(self.names.get() + 1))
    }

    fn add_parameter(&mut self, ty: &str, name: &str, form: Form, bytes: Vec<u8>) {
        let space = if matches!(form, Form::Buffer(_)) { self.spelling("", "global ") } else { "" };
        let input = Input { name: name.into(), form, bytes };
        self.parameters.push((format!("{space}{ty} {name}"), input));
    }

    fn add_word_parameter(&mut self, ty: types::Type, name: &str, value: u32) {
        let form = Form::Scalar(ty.scalar());
        self.add_parameter(&ty.to_string(), name, form, value.to_le_bytes().into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_names_one_case() {
        let case = |seed| generate(seed, CpuLevel::V4).case;
        assert_eq!(case(7), case(7));
        assert_ne!(case(7).source, case(8).source);
    }

    #[test]
    fn levels_cycle_up_to_the_hosts() {
        let levels = |host| [0, 1, 2].map(|seed| generate(seed, host).case.cpu_level);
        assert_eq!(levels(CpuLevel::V4), CpuLevel::X86);
        assert_eq!(levels(CpuLevel::V3), [CpuLevel::V2, CpuLevel::V3, CpuLevel::V2]);
    }

    #[test]
    fn a_few_hundred_seeds_reach_every_kind_of_construct() {
        let all: String = (0..300).map(|seed| generate(seed, CpuLevel::V2).case.source).collect();
        let constructs = "switch|goto second|continue;|return;|__syncthreads_count|\
            extern __shared__|\
            __shfl_sync|__shfl_up_sync|__shfl_down_sync|__shfl_xor_sync|__ballot_sync|__any_sync|\
            atomicCAS|atomicInc|atomicExch|depth - 1|float3|union|record.list[|vload|__constant__";
        for construct in constructs.split('|') {
            assert!(all.contains(construct), "no kernel has `{construct}`");
        }
    }
}
