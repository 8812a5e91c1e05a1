//! Source types, as full debug information describes them.

use std::iter::successors;
use std::ptr::{null, null_mut};

use crate::text::copy_text;
use crate::{Module, Value};

/// Positions among a node's operands, from LLVM's `DebugInfoMetadata.h`.
const SCOPE: usize = 1;
const NAME: usize = 2;
const BASE_TYPE: usize = 5;
const ELEMENTS: usize = 6;
const SUBPROGRAM_TYPE: usize = 4;
const SUBROUTINE_TYPES: usize = 5;
const VARIABLE_TYPE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugKind {
    Array,
    Enumeration,
    Member,
    Pointer,
    Struct,
    Union,
    Basic,
    Namespace,
    Other,
}

/// A type, or a member of one.
#[derive(Clone, Copy)]
pub struct DebugType<'c>(Value<'c>);

pub(crate) fn operands(node: Value<'_>) -> Vec<Option<Value<'_>>> {
    let mut operands = vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(node.0)) as usize];
    llvm!(LLVMGetMDNodeOperands(node.0, operands.as_mut_ptr()));
    operands.into_iter().map(Value::wrap_nullable).collect()
}

pub(crate) fn operand(node: Value<'_>, index: usize) -> Option<Value<'_>> {
    *operands(node).get(index)?
}

impl<'c> Value<'c> {
    /// Of a function; `None` without full debug information.
    pub fn debug_parameter(self, index: usize) -> Option<DebugType<'c>> {
        let ty = (*self.attached_operands("dbg").get(SUBPROGRAM_TYPE)?)?;
        operand(operand(ty, SUBROUTINE_TYPES)?, index + 1).map(DebugType)
    }

    /// Of a global variable; `None` without full debug information.
    pub fn debug_variable_type(self) -> Option<DebugType<'c>> {
        operand((*self.attached_operands("dbg").first()?)?, VARIABLE_TYPE).map(DebugType)
    }
}

impl DebugType<'_> {
    pub fn kind(self) -> DebugKind {
        // DWARF's tags.
        match llvm!(debuginfo::LLVMGetDINodeTag(llvm!(LLVMValueAsMetadata(self.0.0)))) {
            0x01 => DebugKind::Array,
            0x04 => DebugKind::Enumeration,
            0x0d => DebugKind::Member,
            0x0f => DebugKind::Pointer,
            0x13 => DebugKind::Struct,
            0x17 => DebugKind::Union,
            0x24 => DebugKind::Basic,
            0x39 => DebugKind::Namespace,
            _ => DebugKind::Other,
        }
    }

    /// Unqualified, and empty for an array.
    pub fn name(self) -> String {
        let mut length = 0;
        let ty = llvm!(LLVMValueAsMetadata(self.0.0));
        copy_text(llvm!(debuginfo::LLVMDITypeGetName(ty, &mut length)), length)
    }

    /// The namespaces around the type, outermost first, joined by `::`.
    pub fn namespace(self) -> String {
        let outer = |inner: &Self| {
            operand(inner.0, SCOPE).map(Self).filter(|it| it.kind() == DebugKind::Namespace)
        };
        let name = |scope: Self| operand(scope.0, NAME)?.as_metadata_text();
        let mut names: Vec<_> = successors(outer(&self), outer).filter_map(name).collect();
        names.reverse();
        names.join("::")
    }

    /// In bytes, like the next two.
    pub fn size(self) -> u64 {
        llvm!(debuginfo::LLVMDITypeGetSizeInBits(llvm!(LLVMValueAsMetadata(self.0.0)))) / 8
    }

    /// A basic type states none, and is aligned to its size.
    pub fn align(self) -> u64 {
        let bits = llvm!(debuginfo::LLVMDITypeGetAlignInBits(llvm!(LLVMValueAsMetadata(self.0.0))));
        if bits == 0 { self.size().max(1) } else { u64::from(bits / 8) }
    }

    /// Of a member.
    pub fn offset(self) -> u64 {
        llvm!(debuginfo::LLVMDITypeGetOffsetInBits(llvm!(LLVMValueAsMetadata(self.0.0)))) / 8
    }

    /// A pointer's target, an array's element, a member's type or an enumeration's integer.
    pub fn base(self) -> Option<Self> {
        operand(self.0, BASE_TYPE).map(Self)
    }

    /// Of a struct or union, in the order of the source. A Rust enum's one is not a `Member`.
    pub fn members(self) -> Vec<Self> {
        let list = operand(self.0, ELEMENTS).map(operands).unwrap_or_default();
        list.into_iter().flatten().map(Self).collect()
    }
}

impl Module<'_> {
    /// Gives the files of functions and compile units no directory and no checksum, and the name that
    /// `rename` makes of their directory and name. The module must have only line tables, in which a
    /// function's scope is its file.
    pub fn rename_files(&self, rename: impl Fn(&str, &str) -> String) {
        let builder = llvm!(debuginfo::LLVMCreateDIBuilder(self.raw));
        let blank = |node: Value<'_>, places: &[u32]| {
            let text = |index| operand(operand(node, 0)?, index)?.as_metadata_text();
            let name = rename(&text(1).unwrap_or_default(), &text(0)?);
            let (start, length) = (name.as_ptr().cast(), name.len());
            let file = llvm!(debuginfo::LLVMDIBuilderCreateFile(builder, start, length, null(), 0));
            places.iter().for_each(|&at| llvm!(LLVMReplaceMDNodeOperandWith(node.0, at, file)));
            Some(())
        };
        let subprograms =
            self.functions().into_iter().map(|it| llvm!(debuginfo::LLVMGetSubprogram(it.0)));
        for subprogram in subprograms.filter(|it| !it.is_null()) {
            let node = Value::wrap(llvm!(LLVMMetadataAsValue(self.context.raw, subprogram)));
            blank(node, &[0, SCOPE as u32]);
        }
        let lists = self.metadata_lists().into_iter().filter(|(name, _)| name == "llvm.dbg.cu");
        lists.flat_map(|(_, units)| units).for_each(|unit| _ = blank(unit, &[0]));
        llvm!(debuginfo::LLVMDisposeDIBuilder(builder));
    }
}
