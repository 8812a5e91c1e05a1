//! The functions through which an instruction was inlined, as its line table names them.

use std::iter::successors;
use std::ptr::{null, null_mut};

use llvm_sys::debuginfo::{LLVMDWARFEmissionKind, LLVMDWARFSourceLanguage, LLVMMetadataKind};
use llvm_sys::prelude::LLVMMetadataRef;

use crate::debug_types::operand;
use crate::{Module, SourceLine, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Unqualified, as line tables have it.
    pub function: String,
    pub line: SourceLine,
}

/// Positions among the operands of a `DISubprogram`, of which a lexical block shares the first.
const SCOPE_OPERAND: usize = 1;
const NAME_OPERAND: usize = 2;

impl<'c> Value<'c> {
    /// Like [`source_lines`](Self::source_lines), with the function that holds each line.
    pub fn frames(self) -> Vec<Frame> {
        let in_files =
            self.scopes().filter(|&scope| !llvm!(debuginfo::LLVMDIScopeGetFile(scope)).is_null());
        let name =
            |scope| operand(self.subprogram_around(scope)?, NAME_OPERAND)?.as_metadata_text();
        let frame = |(scope, line)| Frame { function: name(scope).unwrap_or_default(), line };
        in_files.zip(self.source_lines()).map(frame).collect()
    }

    /// Lets a function that has no debug information stand for the one function, now deleted, that
    /// was inlined into it. Otherwise its lines and variables would not reach the object file.
    pub fn adopt_subprogram(self) {
        if !llvm!(debuginfo::LLVMGetSubprogram(self.0)).is_null() {
            return;
        }
        let outermost = |it: Self| it.subprogram_around(it.scopes().last()?);
        if let Some(subprogram) = self.instructions().into_iter().find_map(outermost) {
            llvm!(debuginfo::LLVMSetSubprogram(self.0, llvm!(LLVMValueAsMetadata(subprogram.0))));
        }
    }

    /// An instruction's scope, and then those of the calls that it was inlined at.
    fn scopes(self) -> impl Iterator<Item = LLVMMetadataRef> {
        let nullable = |raw: LLVMMetadataRef| (!raw.is_null()).then_some(raw);
        let innermost = nullable(llvm!(debuginfo::LLVMInstructionGetDebugLoc(self.0)));
        let caller = move |&at: &_| nullable(llvm!(debuginfo::LLVMDILocationGetInlinedAt(at)));
        successors(innermost, caller).map(|at| llvm!(debuginfo::LLVMDILocationGetScope(at)))
    }

    fn subprogram_around(self, scope: LLVMMetadataRef) -> Option<Self> {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let scope = Value::wrap_nullable(llvm!(LLVMMetadataAsValue(context, scope)));
        successors(scope, |&scope| operand(scope, SCOPE_OPERAND)).find(|scope| {
            let kind = llvm!(debuginfo::LLVMGetMetadataKind(llvm!(LLVMValueAsMetadata(scope.0))));
            matches!(kind, LLVMMetadataKind::LLVMDISubprogramMetadataKind)
        })
    }
}

impl<'c> Module<'c> {
    /// Gives each defined function that has no line table one in which all is at line 0 of `file`,
    /// so that [`Value::frames`] can still name it after inlining.
    pub fn name_frames(&self, file: &str, name_of: impl Fn(Value<'c>) -> String) {
        let mut functions = self.functions();
        functions
            .retain(|f| !f.is_declaration() && llvm!(debuginfo::LLVMGetSubprogram(f.0)).is_null());
        if functions.is_empty() {
            return;
        }
        const VERSION_FLAG: &str = "Debug Info Version";
        if self.integer_flag(VERSION_FLAG).is_none() {
            let version = self.context.const_i32(llvm!(debuginfo::LLVMDebugMetadataVersion()));
            llvm!(LLVMAddModuleFlag(
                self.raw,
                llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning,
                VERSION_FLAG.as_ptr().cast(),
                VERSION_FLAG.len(),
                llvm!(LLVMValueAsMetadata(version.0))
            ));
        }
        let builder = llvm!(debuginfo::LLVMCreateDIBuilder(self.raw));
        let (path, length) = (file.as_ptr().cast(), file.len());
        let file = llvm!(debuginfo::LLVMDIBuilderCreateFile(builder, path, length, null(), 0));
        let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC;
        let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindLineTablesOnly;
        let none = null();
        llvm!(debuginfo::LLVMDIBuilderCreateCompileUnit(
            builder, language, file, none, 0, 1, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0, none,
            0
        ));
        let ty =
            llvm!(debuginfo::LLVMDIBuilderCreateSubroutineType(builder, file, null_mut(), 0, 0));
        for function in functions {
            let name = name_of(function);
            let (name, length) = (name.as_ptr().cast(), name.len());
            let scope = llvm!(debuginfo::LLVMDIBuilderCreateFunction(
                builder, file, name, length, none, 0, file, 0, ty, 0, 1, 0, 0, 1
            ));
            llvm!(debuginfo::LLVMSetSubprogram(function.0, scope));
            let context = self.context.raw;
            let line = llvm!(debuginfo::LLVMDIBuilderCreateDebugLocation(
                context,
                0,
                0,
                scope,
                null_mut()
            ));
            for instruction in function.instructions() {
                llvm!(debuginfo::LLVMInstructionSetDebugLoc(instruction.0, line));
            }
        }
        llvm!(debuginfo::LLVMDIBuilderFinalize(builder));
        llvm!(debuginfo::LLVMDisposeDIBuilder(builder));
    }
}
