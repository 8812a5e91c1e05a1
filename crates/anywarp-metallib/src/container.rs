//! The metallib container: a header, a list of functions, their metadata and their modules.
//!
//! Numbers are little-endian. A *tag* is four letters, a 16-bit length and a value, and `ENDT`
//! ends a group of tags.

use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use crate::{Error, refuse};

/// One kernel of a library.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub name: &'a str,
    /// What [`crate::bitcode`] gave for a module that defines this kernel alone.
    pub bitcode: &'a [u8],
}

/// The versions that a library declares, each as major and minor.
#[derive(Clone, Copy, Debug)]
pub struct Versions {
    pub macos: [u16; 2],
    /// The `N` of the container's version 1.2.N.
    pub container: u16,
    pub air: [u16; 2],
    pub language: [u16; 2],
}

const HEADER_BYTES: usize = 88;
/// The container's major version, with the bit that says macOS.
const MACOS_MAJOR_1: u16 = 0x8001;
const EXECUTABLE: u8 = 0;
const MACOS_64_BIT: u8 = 0x81;
const KERNEL: u8 = 2;
const END: &[u8] = b"ENDT";
/// A group of no tags, after its size.
const NO_METADATA: &[u8] = b"\x08\0\0\0ENDT";

/// A metallib of these kernels. The same input gives the same bytes.
pub fn library(functions: &[Function<'_>], versions: Versions) -> Result<Vec<u8>, Error> {
    let Ok(macos_minor) = u8::try_from(versions.macos[1]) else {
        return refuse(format!("the minor macOS version {}", versions.macos[1]));
    };
    let mut names = FxHashSet::default();
    let mut list = (functions.len() as u32).to_le_bytes().to_vec();
    let (mut metadata, mut modules) = (Vec::new(), Vec::new());
    for function in functions {
        if !names.insert(function.name) {
            return refuse(format!("two kernels named `{}`", function.name));
        }
        let tags = function_tags(function, versions, metadata.len(), modules.len())?;
        list.extend((tags.len() as u32 + 4).to_le_bytes());
        list.extend(tags);
        metadata.extend(NO_METADATA);
        modules.extend(function.bitcode);
    }
    // The list holds each module's hash, so its own identifies the library.
    let extension = [&tag(b"UUID", &name_based_uuid(&list)), END].concat();

    let public = HEADER_BYTES + list.len() + extension.len();
    let private = public + metadata.len();
    let code = private + metadata.len();
    let size = code + modules.len();
    let mut file = Vec::with_capacity(size);
    file.extend(b"MTLB");
    file.extend([MACOS_MAJOR_1, 2, versions.container].map(u16::to_le_bytes).as_flattened());
    file.extend([EXECUTABLE, MACOS_64_BIT]);
    file.extend(versions.macos[0].to_le_bytes());
    file.extend([macos_minor, 0]);
    file.extend((size as u64).to_le_bytes());
    // The list's size leaves out its count.
    let sections = [
        [HEADER_BYTES, list.len() - 4],
        [public, metadata.len()],
        [private, metadata.len()],
        [code, modules.len()],
    ];
    file.extend(sections.as_flattened().iter().flat_map(|&number| (number as u64).to_le_bytes()));
    for part in [&list, &extension, &metadata, &metadata, &modules] {
        file.extend(part);
    }
    Ok(file)
}

/// `metadata_at` and `module_at` are offsets within their sections.
fn function_tags(
    &Function { name, bitcode }: &Function<'_>,
    Versions { air, language, .. }: Versions,
    metadata_at: usize,
    module_at: usize,
) -> Result<Vec<u8>, Error> {
    if name.is_empty() || name.contains('\0') {
        return refuse(format!("a kernel named {name:?}"));
    }
    if name.len() >= usize::from(u16::MAX) {
        return refuse(format!("a kernel whose name has {} bytes", name.len()));
    }
    let offsets = [metadata_at, metadata_at, module_at].map(|at| (at as u64).to_le_bytes());
    let versions = [air[0], air[1], language[0], language[1]].map(u16::to_le_bytes);
    let tags = [
        tag(b"NAME", &[name.as_bytes(), &[0]].concat()),
        tag(b"TYPE", &[KERNEL]),
        tag(b"HASH", &Sha256::digest(bitcode)),
        tag(b"OFFT", offsets.as_flattened()),
        tag(b"VERS", versions.as_flattened()),
        tag(b"MDSZ", &(bitcode.len() as u64).to_le_bytes()),
        END.to_vec(),
    ];
    Ok(tags.concat())
}

fn tag(name: &[u8; 4], value: &[u8]) -> Vec<u8> {
    [name, &(value.len() as u16).to_le_bytes()[..], value].concat()
}

/// A hash, with the version and variant bits that Apple's libraries have.
fn name_based_uuid(contents: &[u8]) -> Vec<u8> {
    let mut uuid = Sha256::digest(contents)[..16].to_vec();
    uuid[6] = uuid[6] & 0x0f | 0x30;
    uuid[8] = uuid[8] & 0x3f | 0x80;
    uuid
}
