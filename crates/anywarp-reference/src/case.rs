//! One test: a kernel's source, with a launch and its arguments.

use anywarp_core::{CpuLevel, Language, Scalar};
use serde::{Deserialize, Serialize};

use crate::executor::Launch;

/// The name of every case's kernel.
pub const KERNEL: &str = "random_kernel";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub language: Language,
    pub source: String,
    pub launch: Launch,
    pub inputs: Vec<Input>,
    pub cpu_level: CpuLevel,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The parameter's name.
    pub name: String,
    pub form: Form,
    /// The little-endian value, or a buffer's first contents.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Scalar(Scalar),
    Struct,
    /// With the scalar that its elements are made of, unless they are structs.
    Buffer(Option<Scalar>),
}

impl Case {
    pub fn file_extension(&self) -> &'static str {
        if self.language == Language::OpenCl { "cl" } else { "cu" }
    }

    /// The source, then the launch as a comment. Line numbers in messages hold for this text too.
    pub fn listing(&self) -> String {
        let Launch { grid, block, dynamic_shared_bytes, .. } = self.launch;
        let describe = |Input { name, form, bytes }: &Input| match form {
            Form::Buffer(_) => format!("// {name}: a buffer of {} bytes\n", bytes.len()),
            Form::Struct => format!("// {name} = bytes {bytes:02x?}\n"),
            Form::Scalar(_) => format!("// {name} = {}\n", crate::executor::little_endian(bytes)),
        };
        format!(
            "{}\n// {}, grid {grid:?}, block {block:?}, shared {dynamic_shared_bytes}\n{}",
            self.source,
            self.cpu_level.name(),
            self.inputs.iter().map(describe).collect::<String>(),
        )
    }
}
