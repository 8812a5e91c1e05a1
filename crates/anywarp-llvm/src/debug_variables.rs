//! What a debugger is told about global variables.

use std::ptr::{null, null_mut};

use llvm_sys::debuginfo::{LLVMDWARFEmissionKind, LLVMDWARFSourceLanguage};

use crate::debug_types::{operand, operands};
use crate::{Module, Value};

/// Positions among a node's operands, from LLVM's `DebugInfoMetadata.h`.
const UNIT_GLOBALS: usize = 6;
const VARIABLE_NAME: usize = 1;
const VARIABLE_SYMBOL: usize = 5;
const EXPRESSION_OPERAND: u32 = 1;
/// From the DWARF standard.
const DW_ATE_UNSIGNED: u32 = 0x07;
const DW_OP_DEREF: u64 = 0x06;
const DW_OP_PLUS_UCONST: u64 = 0x23;
/// The kind of `!dbg`.
const DEBUG_KIND: u32 = 0;

impl Value<'_> {
    /// Of a global variable: says that what it describes lies simply at its address.
    pub fn clear_debug_expressions(self) {
        let module = llvm!(LLVMGetGlobalParent(self.0));
        let builder = llvm!(debuginfo::LLVMCreateDIBuilder(module));
        let empty = llvm!(debuginfo::LLVMDIBuilderCreateExpression(builder, null_mut(), 0));
        let mut count = 0;
        let entries = llvm!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
        let is_debug =
            |&at: &u32| llvm!(LLVMValueMetadataEntriesGetKind(entries, at)) == DEBUG_KIND;
        for at in (0..count as u32).filter(is_debug) {
            let node = llvm!(LLVMValueMetadataEntriesGetMetadata(entries, at));
            let node = llvm!(LLVMMetadataAsValue(llvm!(LLVMGetModuleContext(module)), node));
            llvm!(LLVMReplaceMDNodeOperandWith(node, EXPRESSION_OPERAND, empty));
        }
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        llvm!(debuginfo::LLVMDisposeDIBuilder(builder));
    }
}

impl<'c> Module<'c> {
    /// Says where erased variables have gone: `offset_of` their symbols past the pointer that lies
    /// `field` bytes into `holder`.
    pub fn describe_moves(
        &self,
        holder: Value<'c>,
        field: usize,
        offset_of: impl Fn(&str) -> Option<u64>,
    ) {
        let builder = llvm!(debuginfo::LLVMCreateDIBuilder(self.raw));
        let units = self
            .metadata_lists()
            .into_iter()
            .filter(|it| it.0 == "llvm.dbg.cu")
            .flat_map(|it| it.1);
        for described in
            units.filter_map(|unit| operand(unit, UNIT_GLOBALS)).flat_map(operands).flatten()
        {
            let text = |index| operand(operand(described, 0)?, index)?.as_metadata_text();
            let symbol = text(VARIABLE_SYMBOL).or_else(|| text(VARIABLE_NAME));
            let Some(offset) = symbol.and_then(|symbol| offset_of(&symbol)) else { continue };
            let mut steps =
                [DW_OP_PLUS_UCONST, field as u64, DW_OP_DEREF, DW_OP_PLUS_UCONST, offset];
            let at = llvm!(debuginfo::LLVMDIBuilderCreateExpression(
                builder,
                steps.as_mut_ptr(),
                steps.len()
            ));
            llvm!(LLVMReplaceMDNodeOperandWith(described.0, EXPRESSION_OPERAND, at));
            llvm!(LLVMGlobalAddDebugInfo(holder.0, llvm!(LLVMValueAsMetadata(described.0))));
        }
        llvm!(debuginfo::LLVMDisposeDIBuilder(builder));
    }

    /// Describes parts of `variable`, by their names and offsets, as variables of their own with the
    /// 32-bit fields `x`, `y` and `z`.
    pub fn describe_triples(&self, variable: Value<'c>, parts: &[(&str, usize)]) {
        let text = |text: &str| (text.as_ptr().cast(), text.len());
        let builder = llvm!(debuginfo::LLVMCreateDIBuilder(self.raw));
        let (name, length) = text("<anywarp>");
        let file = llvm!(debuginfo::LLVMDIBuilderCreateFile(builder, name, length, null(), 0));
        let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC;
        let (kind, none) = (LLVMDWARFEmissionKind::LLVMDWARFEmissionKindFull, null());
        let unit = llvm!(debuginfo::LLVMDIBuilderCreateCompileUnit(
            builder, language, file, none, 0, 0, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0, none,
            0
        ));
        let (name, length) = text("unsigned int");
        let number = llvm!(debuginfo::LLVMDIBuilderCreateBasicType(
            builder,
            name,
            length,
            32,
            DW_ATE_UNSIGNED,
            0
        ));
        let mut fields = [("x", 0), ("y", 32), ("z", 64)].map(|(name, offset)| {
            let (name, length) = text(name);
            llvm!(debuginfo::LLVMDIBuilderCreateMemberType(
                builder, unit, name, length, file, 0, 32, 32, offset, 0, number
            ))
        });
        let (fields, nothing) = (fields.as_mut_ptr(), null_mut());
        let triple = llvm!(debuginfo::LLVMDIBuilderCreateStructType(
            builder, unit, none, 0, file, 0, 96, 32, 0, nothing, fields, 3, 0, nothing, none, 0
        ));
        for &(name, offset) in parts {
            let ((name, length), mut steps) = (text(name), [DW_OP_PLUS_UCONST, offset as u64]);
            let at =
                llvm!(debuginfo::LLVMDIBuilderCreateExpression(builder, steps.as_mut_ptr(), 2));
            let part = llvm!(debuginfo::LLVMDIBuilderCreateGlobalVariableExpression(
                builder, unit, name, length, none, 0, file, 0, triple, 0, at, nothing, 32
            ));
            llvm!(LLVMGlobalAddDebugInfo(variable.0, part));
        }
        llvm!(debuginfo::LLVMDIBuilderFinalize(builder));
        llvm!(debuginfo::LLVMDisposeDIBuilder(builder));
    }
}
