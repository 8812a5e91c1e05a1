//! The numbers of the blocks and records that are written, from LLVM's `LLVMBitCodes.h`.

use anywarp_llvm::Opcode;

pub(super) mod block {
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const METADATA: u64 = 15;
    pub const TYPES: u64 = 17;
    pub const STRING_TABLE: u64 = 23;
}

pub(super) mod identification {
    pub const PRODUCER: u32 = 1;
    pub const EPOCH: u32 = 2;
}

pub(super) mod module {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const VARIABLE: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const SOURCE_NAME: u32 = 16;
}

pub(super) mod string_table {
    pub const BLOB: u32 = 1;
}

pub(super) mod attribute {
    pub const LIST: u32 = 2;
    pub const GROUP: u32 = 3;
}

pub(super) mod ty {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const INTEGER: u32 = 7;
    pub const POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const LITERAL_STRUCT: u32 = 18;
    pub const STRUCT_NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
    pub const BFLOAT: u32 = 23;
}

pub(super) mod constant {
    pub const SET_TYPE: u32 = 1;
    pub const NULL: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const GEP: u32 = 12;
    pub const IN_BOUNDS_GEP: u32 = 20;
    pub const DATA: u32 = 22;
    pub const POISON: u32 = 26;
}

pub(super) mod metadata {
    pub const VALUE: u32 = 2;
    pub const NODE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const NAMED_NODE: u32 = 10;
    pub const STRINGS: u32 = 35;
}

pub(super) mod instruction {
    pub const DECLARE_BLOCKS: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const EXTRACT_ELEMENT: u32 = 6;
    pub const INSERT_ELEMENT: u32 = 7;
    pub const SHUFFLE: u32 = 8;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const SWITCH: u32 = 12;
    pub const UNREACHABLE: u32 = 15;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const EXTRACT_VALUE: u32 = 26;
    pub const INSERT_VALUE: u32 = 27;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const CALL: u32 = 34;
    pub const GEP: u32 = 43;
    pub const STORE: u32 = 44;
    pub const UNARY: u32 = 56;
    pub const FREEZE: u32 = 58;
}

pub(super) const BITCAST: u64 = 11;

pub(super) fn cast(opcode: Opcode) -> Option<u64> {
    use Opcode::*;
    Some(match opcode {
        LLVMTrunc => 0,
        LLVMZExt => 1,
        LLVMSExt => 2,
        LLVMFPToUI => 3,
        LLVMFPToSI => 4,
        LLVMUIToFP => 5,
        LLVMSIToFP => 6,
        LLVMFPTrunc => 7,
        LLVMFPExt => 8,
        LLVMPtrToInt => 9,
        LLVMIntToPtr => 10,
        LLVMBitCast => BITCAST,
        LLVMAddrSpaceCast => 12,
        _ => return None,
    })
}

pub(super) fn binary(opcode: Opcode) -> Option<u64> {
    use Opcode::*;
    Some(match opcode {
        LLVMAdd | LLVMFAdd => 0,
        LLVMSub | LLVMFSub => 1,
        LLVMMul | LLVMFMul => 2,
        LLVMUDiv => 3,
        LLVMSDiv | LLVMFDiv => 4,
        LLVMURem => 5,
        LLVMSRem | LLVMFRem => 6,
        LLVMShl => 7,
        LLVMLShr => 8,
        LLVMAShr => 9,
        LLVMAnd => 10,
        LLVMOr => 11,
        LLVMXor => 12,
        _ => return None,
    })
}
