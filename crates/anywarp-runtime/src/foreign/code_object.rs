//! AMD's code objects, as LLVM's AMDGPUUsage describes them, and clang's offload bundles of them.

use anywarp_core::{Parameter, Signature, Type};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol};
use serde::Deserialize;

use super::elf::{self, File, malformed};
use super::{Contents, Reading, any_pointer, number, opaque_parameter, part, signature};

pub(super) const MACHINE: u64 = object::elf::EM_AMDGPU as u64;

const NT_AMDGPU_METADATA: u32 = 32;
const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_BUNDLE_MAGIC: &[u8] = b"CCOB";

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.target")]
    target: String,
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<Kernel>,
}

#[derive(Deserialize)]
struct Kernel {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".kind")]
    kind: Option<String>,
    #[serde(rename = ".args", default)]
    arguments: Vec<Argument>,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_threads: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    required_block: Option<[u32; 3]>,
}

#[derive(Deserialize)]
struct Argument {
    #[serde(rename = ".name", default)]
    name: String,
    #[serde(rename = ".offset")]
    offset: u64,
    #[serde(rename = ".size")]
    size: u64,
    #[serde(rename = ".value_kind")]
    kind: String,
}

pub(super) fn read(code: &[u8]) -> Reading<Contents> {
    elf::with_file(
        code,
        |_| false,
        |file| {
            if file.elf_header().e_type(LittleEndian) != object::elf::ET_DYN {
                return Err("it is not linked; `ld.lld -shared` makes a code object of it".into());
            }
            let Metadata { target, kernels } = metadata(file)?;
            let target = target.rsplit_once("--").map_or(&*target, |(_, id)| id).into();
            let mut contents = Contents { targets: vec![target], ..Contents::default() };
            // HIP launches the other kinds, `init` and `fini`, itself.
            for kernel in
                kernels.iter().filter(|it| it.kind.as_deref().is_none_or(|it| it == "normal"))
            {
                contents.kernels.push(kernel.signature()?);
            }
            for symbol in file.dynamic_symbols().filter(|it| !it.is_undefined() && it.size() > 0) {
                if symbol.elf_symbol().st_type() == object::elf::STT_OBJECT {
                    let name = symbol.name().map_err(malformed)?;
                    contents.add_global(name, None, Type::Opaque { size: symbol.size() });
                }
            }
            Ok(contents)
        },
    )
}

pub(super) fn is_bundle(code: &[u8]) -> bool {
    code.starts_with(BUNDLE_MAGIC) || code.starts_with(COMPRESSED_BUNDLE_MAGIC)
}

/// After the magic comes a count, and for each entry its offset, size, and the length of its name.
pub(super) fn read_bundle(code: &[u8]) -> Reading<Contents> {
    if code.starts_with(COMPRESSED_BUNDLE_MAGIC) {
        return Err("it is a compressed bundle; build it without --offload-compress".into());
    }
    let (mut contents, mut at) = (Contents::default(), BUNDLE_MAGIC.len() as u64 + 8);
    let mut room = code.len();
    for _ in 0..number(code, at - 8, 8)? {
        let entry = part(code, number(code, at, 8)?, number(code, at + 8, 8)?)?;
        // Otherwise a small file could have its one large entry read without end.
        room = room.checked_sub(entry.len()).ok_or("its entries overlap")?;
        at += 24 + part(code, at + 24, number(code, at + 16, 8)?)?.len() as u64;
        if elf::machine(entry) == Some(MACHINE) {
            contents.merge(read(entry)?, |parameter| (parameter.offset, parameter.ty.size()))?;
        }
    }
    if contents.targets.is_empty() { Err("it holds no code object".into()) } else { Ok(contents) }
}

fn metadata(file: &File<'_>) -> Reading<Metadata> {
    for segment in file.elf_program_headers() {
        for note in
            segment.notes(LittleEndian, file.data()).map_err(malformed)?.into_iter().flatten()
        {
            let note = note.map_err(malformed)?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                let mut reader = rmp_serde::Deserializer::from_read_ref(note.desc());
                reader.set_max_depth(16);
                return Metadata::deserialize(&mut reader).map_err(|error| {
                    format!("its metadata is not that of version 4 or later: {error}")
                });
            }
        }
    }
    Err("it has no metadata".into())
}

impl Kernel {
    fn signature(&self) -> Reading<Signature> {
        let parameter = |Argument { name, offset, size, kind }: &Argument| {
            let opaque = Parameter { name: name.clone(), ..opaque_parameter(*offset, *size) };
            match &**kind {
                "global_buffer" if *size == 8 => {
                    Ok(Parameter { type_name: "void *".into(), ty: any_pointer(1), ..opaque })
                }
                "by_value" => Ok(opaque),
                _ => Err(format!("`{}` takes a {kind}, which HIP cannot pass", self.name)),
            }
        };
        let explicit = self.arguments.iter().filter(|it| !it.kind.starts_with("hidden_"));
        Ok(Signature {
            required_block: self.required_block.filter(|&block| block != [0; 3]),
            max_block_threads: Some(self.max_threads),
            ..signature(&self.name, explicit.map(parameter).collect::<Reading<_>>()?)
        })
    }
}
