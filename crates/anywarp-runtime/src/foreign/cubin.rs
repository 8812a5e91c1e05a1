//! NVIDIA's ELF files. Their attributes are not documented; the numbers here are those that
//! `nvdisasm` prints beside the names.

use std::collections::{BTreeMap, HashMap};

use anywarp_core::{Signature, Type};
use object::read::elf::{FileHeader, Sym};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};

use super::elf::{self, File, malformed};
use super::{Contents, Reading, number, opaque_parameter, part, signature};

pub(super) const MACHINE: u64 = 190;

/// `STO_CUDA_ENTRY`
const SYMBOL_IS_KERNEL: u8 = 0x10;
/// `SHT_CUDA_GLOBAL`, `SHT_CUDA_LOCAL`, `SHT_CUDA_SHARED` and `SHT_CUDA_RESERVED_SHARED`
const SECTIONS_WITHOUT_BYTES: [u32; 4] = [0x7000_0007, 0x7000_0009, 0x7000_000a, 0x7000_0015];

/// The format of an attribute whose value follows its four bytes.
const EIFMT_SVAL: u64 = 4;
const EIATTR_MAX_THREADS: u64 = 0x05;
const EIATTR_REQNTID: u64 = 0x10;
const EIATTR_KPARAM_INFO: u64 = 0x17;
const EIATTR_CBANK_PARAM_SIZE: u64 = 0x19;
const EIATTR_KPARAM_INFO_V2: u64 = 0x45;

pub(super) fn read(code: &[u8]) -> Reading<Contents> {
    elf::with_file(
        code,
        |kind| SECTIONS_WITHOUT_BYTES.contains(&kind),
        |file| {
            let mut contents = Contents { targets: vec![target(file)], ..Contents::default() };
            let sections: HashMap<_, _> =
                file.sections().filter_map(|it| Some((it.name().ok()?, it))).collect();
            for symbol in file.symbols().filter(|symbol| !symbol.is_undefined()) {
                let (name, raw) = (symbol.name().map_err(malformed)?, symbol.elf_symbol());
                if raw.st_type() == object::elf::STT_FUNC && raw.st_other() & SYMBOL_IS_KERNEL != 0
                {
                    let section = sections.get(&*format!(".nv.info.{name}"));
                    let section =
                        section.ok_or_else(|| format!("it does not describe `{name}`"))?;
                    contents.add_kernel(kernel(name, section.data().map_err(malformed)?)?);
                }
                let section = symbol.section_index().and_then(|at| file.section_by_index(at).ok());
                let is_variable = section.is_some_and(|it| {
                    matches!(it.name(), Ok(".nv.global" | ".nv.global.init" | ".nv.constant3"))
                });
                if is_variable && symbol.size() > 0 {
                    contents.add_global(name, None, Type::Opaque { size: symbol.size() });
                }
            }
            Ok(contents)
        },
    )
}

fn target(file: &File<'_>) -> String {
    let (header, flags) = (file.elf_header(), file.elf_header().e_flags(LittleEndian));
    format!("sm_{}", if header.e_ident.abi_version >= 8 { flags >> 8 } else { flags } & 0xff)
}

fn kernel(symbol: &str, attributes: &[u8]) -> Reading<Signature> {
    let (mut parameters, mut required, mut most, mut bytes, mut at) =
        (BTreeMap::new(), None, None, 0, 0);
    while at < attributes.len() as u64 {
        let short = number(attributes, at + 2, 2)?;
        let size = if number(attributes, at, 1)? == EIFMT_SVAL { short } else { 0 };
        let value = part(attributes, at + 4, size)?;
        let word = |index: u64| number(value, 4 * index, 4).map(|word| word as u32);
        match number(attributes, at + 1, 1)? {
            EIATTR_MAX_THREADS => {
                most = Some(word(0)?.saturating_mul(word(1)?).saturating_mul(word(2)?))
            }
            EIATTR_REQNTID => required = Some([word(0)?, word(1)?, word(2)?]),
            EIATTR_CBANK_PARAM_SIZE => bytes = short,
            kind @ (EIATTR_KPARAM_INFO | EIATTR_KPARAM_INFO_V2) => {
                let size =
                    if kind == EIATTR_KPARAM_INFO { word(2)? >> 18 } else { word(2)? & 0xffff };
                let parameter = opaque_parameter(number(value, 6, 2)?, size.into());
                parameters.insert(number(value, 4, 2)?, parameter);
            }
            _ => {}
        }
        at += 4 + size;
    }
    let is_whole = parameters.keys().copied().eq(0..parameters.len() as u64);
    let plain = signature(symbol, parameters.into_values().collect());
    // A later toolkit may describe parameters with an attribute that is not known here.
    if !is_whole || (bytes > 0 && plain.parameters.is_empty()) {
        return Err(format!(
            "the parameters of `{symbol}` are described in a way that anywarp cannot read"
        ));
    }
    Ok(Signature { required_block: required, max_block_threads: most, ..plain })
}
