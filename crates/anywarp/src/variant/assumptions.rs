//! Compiling a variant for any target, with no device.

use anywarp_core::Facts;

use super::actual::Piece;
use crate::{
    Argument, Compiled, Diagnostic, Emit, Extent, Launch, Program, Result, Target, packing,
};

/// What the code from [`Program::compile_variant`] takes for granted. Whoever launches that code
/// still passes every argument, and must keep to these.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Assumptions<'a> {
    block: Option<Extent>,
    constants: Vec<(usize, Argument<'a>)>,
}

impl<'a> Assumptions<'a> {
    /// Assumes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every launch has this block shape.
    pub fn block(self, block: impl Into<Extent>) -> Self {
        Self { block: Some(block.into()), ..self }
    }

    /// The parameter with this index always has this value: a scalar, a struct, a vector or null.
    /// It replaces an earlier one.
    pub fn constant(mut self, parameter: usize, value: impl Into<Argument<'a>>) -> Self {
        self.constants.retain(|&(other, _)| other != parameter);
        let at = self.constants.partition_point(|&(other, _)| other < parameter);
        self.constants.insert(at, (parameter, value.into()));
        self
    }
}

impl Program {
    /// Like [`compile`](Self::compile), for one kernel and only the launches that `assumptions`
    /// describes. The source is not parsed again.
    pub fn compile_variant(
        &self,
        target: &Target,
        kernel: &str,
        emit: Emit,
        assumptions: &Assumptions<'_>,
    ) -> Result<Compiled> {
        let target = target.resolve(self.compiler().host_level())?;
        let program = self.for_target(Some(target))?;
        let (index, unit) = (program.kernel_index(kernel)?, program.unit());
        let shape = |block| Launch::new(1, block).shape(&program.kernels()[index]);
        let block = assumptions.block.map(shape).transpose()?.map(|shape| shape.block);

        let (signature, constants) = (&unit.kernels[index], &assumptions.constants);
        let packed = packing::pack_constants(signature, constants)?;
        let used = constants.iter().filter(|(at, _)| unit.parameter_use(index, *at).is_used);
        let pieces = used.flat_map(|&(at, _)| Piece::all_of(signature, at));
        let values = pieces.map(|piece| piece.known(signature, &packed.bytes)).collect();
        let facts = Facts { block, values, ..Facts::default() };
        let image = program.image(&[index as u32], target, facts, emit.resolve())?;
        Ok(Compiled { code: image.code.clone(), warnings: Diagnostic::list(&image.warnings) })
    }
}
