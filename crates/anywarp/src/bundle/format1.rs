//! The index of a bundle in version 1 of the format; docs/bundle-format.md describes it.
//!
//! Every release reads this, so no name or meaning here may change. A member that a reader can
//! ignore may be added, as an `Option`. Anything else needs a new version in a file of its own.

use anywarp_core as core;
use serde::{Deserialize, Serialize};

use super::stored::{Bytes, Data, Runs, Stores, objects, words};

pub const VERSION: u32 = 1;

objects! {
    Index = super::Contents {
        producer: String,
        language: Language,
        host_symbols: Vec<HostSymbol>,
        units: Vec<Box<Unit>>,
        portable_unit: Option<usize>,
        targets: Vec<Build>,
    }
    Build = super::Build {
        target: String,
        abi_version: u32,
        math_library: Option<String>,
        unit: usize,
        images: Vec<Image>,
        offset_images: Option<Vec<Image>>,
    }
    Image = super::Code {
        block: Option<[u32; 3]>,
        code: Bytes,
        kernels: Vec<ImageKernel>,
        warnings: Vec<Diagnostic>,
    }
    ImageKernel = super::Entry {
        index: u32,
        entry: String,
        static_shared_bytes: u64,
        arena_bytes: u64,
        takes_hidden: bool,
        fault_sites: Vec<FaultSite>,
    }
    FaultSite = core::FaultSite { kind: FaultKind, location: Option<Location> }
    Unit = core::Unit {
        domain: Domain,
        bitcode: Bytes,
        kernels: Vec<Signature>,
        parameter_uses: Vec<Vec<ParameterUse>>,
        constructor: Option<Signature>,
        destructor: Option<Signature>,
        runtime_users: Vec<u32>,
        state: StateLayout,
        functions: Vec<HostFunction>,
        aliases: Vec<Alias>,
        warnings: Vec<Diagnostic>,
    } - [has_debug_info]
    Alias = core::Alias { name: String, symbol: String }
    Signature = core::Signature {
        name: String,
        symbol: String,
        location: Option<Location>,
        parameters: Vec<Parameter>,
        argument_bytes: u64,
        required_block: Option<[u32; 3]>,
        max_block_threads: Option<u32>,
    }
    Parameter = core::Parameter {
        name: String,
        type_name: String,
        ty: Type,
        offset: u64,
        align: u64,
    }
    ParameterUse = core::ParameterUse {
        is_used: bool,
        is_written: bool,
        can_fold_contents: bool,
        can_be_distinct: bool,
    }
    Field = core::Field { name: String, offset: u64, ty: Type }
    StateLayout = core::StateLayout {
        size: u64,
        align: u64,
        globals: Vec<Global>,
        relocations: Vec<Relocation>,
        runtime: Option<Needs>,
    }
    Global = core::Global {
        name: String,
        symbol: String,
        access: Access,
        type_name: String,
        ty: Type,
        offset: u64,
        size: u64,
        initialiser: Bytes,
    }
    Relocation = core::Relocation { at: u64, target: i64 }
    Needs = core::runtime::Needs { output: bool, heap: bool }
    HostFunction = core::HostFunction {
        name: String,
        symbol: String,
        location: Option<Location>,
        type_name: String,
        prototype: Option<Prototype>,
        parameters: Vec<Parameter>,
    }
    HostSymbol = core::HostSymbol { name: String, prototype: Option<Prototype> }
    Prototype = core::Prototype { parameters: Vec<ValueType>, result: Option<ValueType> }
    Diagnostic = core::Diagnostic {
        severity: Severity,
        location: Option<Location>,
        message: String,
        detail: String,
    }
    Location = core::Location { file: String, line: u32, column: u32 }
}

words! {
    Language = core::Language {
        Cuda: "cuda", Hip: "hip", OpenCl: "opencl", LlvmIr: "llvm-ir", C: "c", Cpp: "c++",
        Rust: "rust"
    } or _;
    Domain = core::Domain { Device: "device", Host: "host" };
    Access = core::Access { Hidden: "hidden", ReadOnly: "read-only", ReadWrite: "read-write" };
    Severity = core::Severity { Warning: "warning", Error: "error" };
    FaultKind = core::FaultKind {
        Trap: "trap", StackOverflow: "stack-overflow", Deadlock: "deadlock"
    };
    Scalar = core::Scalar {
        Bool: "bool", I8: "int8", U8: "uint8", I16: "int16", U16: "uint16", I32: "int32",
        U32: "uint32", I64: "int64", U64: "uint64", I128: "int128", U128: "uint128",
        F16: "float16", BF16: "bfloat16", F32: "float32", F64: "float64"
    } or _;
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueType {
    Scalar(Scalar),
    Pointer,
}

impl Stores<core::ValueType> for ValueType {
    fn store(value: &core::ValueType, data: &mut Data) -> Result<Self, String> {
        Ok(match value {
            core::ValueType::Scalar(scalar) => Self::Scalar(Scalar::store(scalar, data)?),
            core::ValueType::Pointer => Self::Pointer,
        })
    }

    fn load(&self, data: &Runs) -> Result<core::ValueType, String> {
        Ok(match self {
            Self::Scalar(scalar) => core::ValueType::Scalar(scalar.load(data)?),
            Self::Pointer => core::ValueType::Pointer,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Scalar(Scalar),
    Pointer { element: Option<Scalar>, pointee_align: u64, read_only: bool },
    Local { pointee_align: u64 },
    Vector { element: Scalar, count: u32, size: u64 },
    Array { element: Box<Type>, count: u64 },
    Struct { name: Option<String>, fields: Option<Vec<Field>>, size: u64 },
    Length { of: u32, element: Box<Type> },
}

impl Stores<core::Type> for Type {
    fn store(value: &core::Type, data: &mut Data) -> Result<Self, String> {
        use core::Type as Ours;
        Ok(match *value {
            Ours::Scalar(scalar) => Self::Scalar(Scalar::store(&scalar, data)?),
            Ours::Pointer { element, pointee_align, read_only } => {
                Self::Pointer { element: Stores::store(&element, data)?, pointee_align, read_only }
            }
            Ours::Local { pointee_align } => Self::Local { pointee_align },
            Ours::Vector { element, count, size } => {
                Self::Vector { element: Scalar::store(&element, data)?, count, size }
            }
            Ours::Array { ref element, count } => {
                Self::Array { element: Self::store(element, data)?.into(), count }
            }
            Ours::Struct { ref name, ref fields, size } => {
                let name = Some(name.clone()).filter(|name| !name.is_empty());
                Self::Struct { name, fields: Stores::store(fields, data)?, size }
            }
            Ours::Length { of, ref element } => {
                Self::Length { of, element: Self::store(element, data)?.into() }
            }
            Ours::Opaque { .. } => return Err("the format has no opaque types".into()),
        })
    }

    fn load(&self, data: &Runs) -> Result<core::Type, String> {
        use core::Type as Ours;
        Ok(match *self {
            Self::Scalar(ref scalar) => Ours::Scalar(scalar.load(data)?),
            Self::Pointer { ref element, pointee_align, read_only } => {
                Ours::Pointer { element: element.load(data)?, pointee_align, read_only }
            }
            Self::Local { pointee_align } => Ours::Local { pointee_align },
            Self::Vector { ref element, count, size } => {
                Ours::Vector { element: element.load(data)?, count, size }
            }
            Self::Array { ref element, count } => {
                Ours::Array { element: Self::load(element, data)?.into(), count }
            }
            Self::Struct { ref name, ref fields, size } => {
                let name = name.clone().unwrap_or_default();
                Ours::Struct { name, fields: fields.load(data)?, size }
            }
            Self::Length { of, ref element } => {
                Ours::Length { of, element: Self::load(element, data)?.into() }
            }
        })
    }
}
