//! Finding the GPU vendors' optional files: their math libraries, and `ptxas`.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anywarp_core::{Emit, Target, VendorFile, VendorFiles};

use crate::options::Setting;
use crate::{Error, ErrorKind, Result};

struct Wanted {
    /// Names the file, and no search is made. For a library it may be `off`.
    variable: &'static str,
    /// The variables that name an installation, then its usual places.
    root_variables: &'static [&'static str],
    usual_roots: &'static [&'static str],
    /// Where the file may be in an installation.
    paths: &'static [&'static str],
}

const PTXAS: Wanted = Wanted {
    variable: "ANYWARP_PTXAS",
    root_variables: &["CUDA_HOME", "CUDA_PATH"],
    usual_roots: &["/usr/local/cuda"],
    paths: &["bin/ptxas"],
};

const LIBDEVICE: Wanted = Wanted {
    variable: "ANYWARP_LIBDEVICE",
    usual_roots: &["/usr/local/cuda", "/usr/lib/cuda"],
    paths: &["nvvm/libdevice/libdevice.10.bc"],
    ..PTXAS
};

const OCML: Wanted = Wanted {
    variable: "ANYWARP_OCML",
    root_variables: &["ROCM_PATH", "ROCM_HOME"],
    usual_roots: &["/opt/rocm"],
    paths: &["amdgcn/bitcode/ocml.bc", "lib/amdgcn/bitcode/ocml.bc"],
};

/// Looks for each file once, when a job first has a use for it.
#[derive(Default)]
pub(crate) struct Vendors {
    ptxas: OnceLock<Option<VendorFile>>,
    libdevice: OnceLock<Option<VendorFile>>,
    ocml: OnceLock<Option<VendorFile>>,
}

impl Vendors {
    pub fn files(&self, target: Target, emit: Emit) -> Result<VendorFiles> {
        let mut files = VendorFiles::default();
        match target {
            Target::Nvidia(_) => {
                files.math = remembered(&self.libdevice, &LIBDEVICE)?;
                if emit == Emit::Binary {
                    files.assembler = remembered(&self.ptxas, &PTXAS)?;
                }
            }
            Target::Amd(_) => files.math = remembered(&self.ocml, &OCML)?,
            _ => {}
        }
        Ok(files)
    }
}

fn remembered(slot: &OnceLock<Option<VendorFile>>, wanted: &Wanted) -> Result<Option<VendorFile>> {
    if let Some(known) = slot.get() {
        return Ok(known.clone());
    }
    let found = find(wanted)?;
    Ok(slot.get_or_init(|| found).clone())
}

fn find(wanted: &Wanted) -> Result<Option<VendorFile>> {
    let Some(Setting { origin, value }) = Setting::from_environment(wanted.variable) else {
        let mut paths =
            roots(wanted).flat_map(|root| wanted.paths.iter().map(move |it| root.join(it)));
        return Ok(paths.find_map(|path| VendorFile::at(&path).ok()));
    };
    if value == "off" {
        return Ok(None);
    }
    VendorFile::at(Path::new(&value)).map(Some).map_err(|error| {
        let message = format!("{origin} is `{}`, which cannot be read: {error}", value.display());
        Error::new(ErrorKind::InvalidOption, message)
    })
}

/// The named installations, then each prefix whose `bin` is on `PATH` with the wheels in it, then
/// the usual places.
fn roots(wanted: &Wanted) -> impl Iterator<Item = PathBuf> {
    let named = wanted.root_variables.iter().filter_map(env::var_os).map(PathBuf::from);
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let prefixes = path.into_iter().filter_map(|bin| Some(bin.parent()?.to_owned()));
    let with_wheels =
        prefixes.flat_map(|prefix| [prefix.clone()].into_iter().chain(wheels(&prefix)));
    let usual = wanted.usual_roots.iter().map(PathBuf::from);
    named.chain(with_wheels).chain(usual).filter(|root| root.is_absolute())
}

/// NVIDIA's wheels are laid out as toolkits: CUDA 13's in `cu13`, and CUDA 12's in `cuda_nvcc`.
fn wheels(prefix: &Path) -> Vec<PathBuf> {
    let entries = prefix.join("lib").read_dir().into_iter().flatten().flatten();
    let pythons = entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"python3"));
    let mut folders: Vec<_> = pythons.map(|it| it.path().join("site-packages/nvidia")).collect();
    folders.sort();
    folders.iter().flat_map(|folder| ["cu13", "cuda_nvcc"].map(|name| folder.join(name))).collect()
}
