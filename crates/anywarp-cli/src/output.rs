//! Output files that change only when the whole command succeeds.
//!
//! [`Outputs::claim`] checks a path before any work is done, [`Outputs::stage`] writes its contents
//! beside it, and [`Outputs::commit`] renames them all into place. Until then, nothing has changed.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::{Builder, NamedTempFile, TempPath};

use crate::supervisor;

const TEMPORARY_PREFIX: &str = ".anywarp-";
/// Linux's own limit.
const MAX_SYMBOLIC_LINKS: usize = 40;

#[derive(Clone, Copy)]
pub struct OutputId(usize);

pub struct Outputs {
    /// The files that the command compiles, which no output may replace.
    sources: Vec<Option<Metadata>>,
    outputs: Vec<Output>,
}

struct Output {
    /// As the user wrote it.
    path: PathBuf,
    existing: Option<Metadata>,
    destination: Destination,
}

enum Destination {
    /// A regular file, at `target` once links are followed.
    File { target: PathBuf, staged: Option<NamedTempFile> },
    /// A device, a pipe or our standard output, which must be written and not replaced.
    Stream { staged: Option<File> },
}

impl Outputs {
    pub fn new(sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let sources = sources.into_iter().map(|source| fs::metadata(source).ok()).collect();
        Self { sources, outputs: Vec::new() }
    }

    /// Checks that `path` can be written, and that no other output is the same file.
    pub fn claim(&mut self, path: &Path) -> Result<OutputId> {
        let output = Output::check(path).with_context(|| cannot_write(path))?;
        ensure!(
            !self.sources.iter().any(|source| is_same_regular_file(&output.existing, source)),
            "{}: it is the source file",
            cannot_write(path)
        );
        if let Some(other) = self.outputs.iter().find(|other| other.collides_with(&output)) {
            bail!("the outputs {} and {} are the same file", other.path.display(), path.display());
        }
        self.outputs.push(output);
        Ok(OutputId(self.outputs.len() - 1))
    }

    pub fn stage(
        &mut self,
        id: OutputId,
        write: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let output = &mut self.outputs[id.0];
        output.stage(write).with_context(|| cannot_write(&output.path))
    }

    /// Puts every staged output in place. On failure, files already replaced are restored.
    pub fn commit(self) -> Result<()> {
        let mut files = Vec::new();
        for Output { path, existing, destination } in self.outputs {
            let result = match destination {
                // A stream cannot be taken back, so it goes before any file changes.
                Destination::Stream { staged: Some(staged) } => send(staged, &path, &existing),
                Destination::File { target, staged: Some(staged) } => {
                    let synced = staged.as_file().sync_all();
                    files.push((path.clone(), target, staged));
                    synced
                }
                _ => Ok(()),
            };
            result.with_context(|| cannot_write(&path))?;
        }
        supervisor::begin_commit();
        let mut replaced: Vec<(PathBuf, Previous)> = Vec::new();
        for (path, target, staged) in files {
            let previous = Previous::keep(&target);
            if let Err(error) = staged.persist(&target) {
                let mut message = format!("{}: {}", cannot_write(&path), error.error);
                for (target, previous) in replaced {
                    if let Err(error) = previous.restore(&target) {
                        message += &format!("; {} has already changed: {error}", target.display());
                    }
                }
                bail!(message);
            }
            replaced.push((target, previous));
        }
        Ok(())
    }
}

impl Output {
    fn check(path: &Path) -> Result<Self> {
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            metadata => Some(metadata?),
        };
        let is_directory = existing.as_ref().is_some_and(Metadata::is_dir);
        let ends_like_one = [&b"/"[..], b"/."]
            .iter()
            .any(|ending| path.as_os_str().as_encoded_bytes().ends_with(ending));
        ensure!(!is_directory && !ends_like_one, "it names a directory");
        let is_stdout = standard_output_if(&existing).is_some();
        // Opening a pipe would wait for its reader, and closing it again would end that reader.
        if !is_stdout && existing.as_ref().is_some_and(|file| !file.file_type().is_fifo()) {
            OpenOptions::new().write(true).open(path)?;
        }
        let destination = if is_stdout || existing.as_ref().is_some_and(|file| !file.is_file()) {
            Destination::Stream { staged: None }
        } else {
            let target = follow_links(path)?;
            create_beside(&target)?;
            Destination::File { target, staged: None }
        };
        Ok(Self { path: path.into(), existing, destination })
    }

    fn collides_with(&self, other: &Self) -> bool {
        match (&self.destination, &other.destination) {
            (Destination::File { target, .. }, Destination::File { target: other_target, .. }) => {
                target == other_target || is_same_regular_file(&self.existing, &other.existing)
            }
            _ => false,
        }
    }

    fn stage(&mut self, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        match &mut self.destination {
            Destination::Stream { staged } => write(staged.insert(tempfile::tempfile()?)),
            Destination::File { target, staged } => {
                let file = staged.insert(create_beside(target)?).as_file_mut();
                if let Some(existing) = &self.existing {
                    // Only root may give a file away, and only a member may keep its group.
                    let _ = fchown(&*file, None, Some(existing.gid()));
                    let _ = fchown(&*file, Some(existing.uid()), None);
                    if file.metadata()?.permissions() != existing.permissions() {
                        file.set_permissions(existing.permissions())?;
                    }
                }
                write(file)
            }
        }
    }
}

/// What was at a path before it was replaced.
enum Previous {
    Nothing,
    Linked(TempPath),
    /// The file system has no hard links.
    Lost(io::Error),
}

impl Previous {
    fn keep(target: &Path) -> Self {
        let link = |name: &Path| fs::hard_link(target, name);
        match Builder::new().prefix(TEMPORARY_PREFIX).make_in(directory_of(target), link) {
            Ok(link) => Self::Linked(link.into_temp_path()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::Nothing,
            Err(error) => Self::Lost(error),
        }
    }

    fn restore(self, target: &Path) -> io::Result<()> {
        match self {
            Self::Nothing => fs::remove_file(target),
            Self::Linked(link) => link.persist(target).map_err(|failure| failure.error),
            Self::Lost(error) => Err(error),
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

fn is_same_regular_file(a: &Option<Metadata>, b: &Option<Metadata>) -> bool {
    matches!((a, b), (Some(a), Some(b)) if a.is_file() && is_same_file(a, b))
}

/// Our standard output, if that is `file`. Opening it anew would lose the shell's `>>`.
fn standard_output_if(file: &Option<Metadata>) -> Option<File> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned().ok()?);
    is_same_file(&stdout.metadata().ok()?, file.as_ref()?).then_some(stdout)
}

fn send(mut staged: File, path: &Path, existing: &Option<Metadata>) -> io::Result<()> {
    let open = || OpenOptions::new().write(true).open(path);
    let mut stream = standard_output_if(existing).map_or_else(open, Ok)?;
    staged.rewind()?;
    io::copy(&mut staged, &mut stream).map(drop)
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The canonical path of the file that opening `path` would reach or create.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMBOLIC_LINKS {
        let Ok(link) = fs::read_link(&path) else {
            let name = path.file_name().context("it does not name a file")?;
            return Ok(directory_of(&path).canonicalize()?.join(name));
        };
        path = directory_of(&path).join(link);
    }
    bail!("it leads through too many symbolic links")
}

fn create_beside(target: &Path) -> io::Result<NamedTempFile> {
    let mut builder = Builder::new();
    // The umask narrows this to what any new file gets.
    builder.prefix(TEMPORARY_PREFIX).permissions(Permissions::from_mode(0o666));
    let file = builder.tempfile_in(directory_of(target))?;
    supervisor::remove_on_crash(file.path());
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failed_commit_restores_the_outputs_before_it() {
        let directory = tempfile::tempdir().unwrap();
        let path = |name: &str| directory.path().join(name);
        fs::write(path("old"), "kept").unwrap();
        let mut outputs = Outputs::new([path("source")]);
        for name in ["old", "new", "blocked"] {
            let id = outputs.claim(&path(name)).unwrap();
            outputs.stage(id, |file| file.write_all(b"result")).unwrap();
        }
        fs::create_dir(path("blocked")).unwrap();

        let message = outputs.commit().unwrap_err().to_string();
        assert!(message.contains("blocked: Is a directory"), "{message}");
        assert_eq!(fs::read(path("old")).unwrap(), b"kept");
        let entries = fs::read_dir(directory.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, ["blocked", "old"]);
    }
}
