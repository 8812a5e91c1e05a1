//! Runs seeded random kernels on the reference executor and on anywarp, and compares them.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command")]

use std::error::Error;
use std::fs::{self, File};
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anywarp_core::{CpuLevel, protocol};
use anywarp_reference::case::Case;
use anywarp_reference::differential::{Failure, Image, Tester};
use anywarp_reference::generator::{Generated, generate_within};
use anywarp_reference::shrink::shrink;
use anywarp_reference::source::{Statement, render};
use anywarp_reference::worker::{self, Worker};
use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Runs seeded random kernels on the reference executor and on anywarp, and compares them.
#[derive(Parser)]
struct Arguments {
    /// How many seeds to run
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// The first seed
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    first: u64,
    /// The most random statements in a function; short kernels compile faster
    #[arg(long, value_name = "N", default_value_t = 26)]
    statements: u32,
    /// Compile only one of each seed's three images, each kind in turn
    #[arg(long, conflicts_with = "reference_only")]
    one_image: bool,
    /// Where anywarp runs the kernels
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Print one seed's source and launch, and run nothing
    #[arg(long, value_name = "SEED")]
    print: Option<u64>,
    /// Run a saved source, edited or not, with the launch that was saved beside it
    #[arg(long, value_name = "FILE", conflicts_with = "print")]
    replay: Option<PathBuf>,
    /// Where failing sources are saved
    #[arg(long, value_name = "DIRECTORY", default_value = "target/random-kernels")]
    save: PathBuf,
    /// How long to spend shrinking each failure; 0 shrinks none
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    shrink: u64,
    /// How long a launch may take before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    timeout: u64,
    /// How many seeds to run at once [default: one per core]
    #[arg(long)]
    jobs: Option<NonZeroUsize>,
    /// Check only that the reference finds each kernel valid and deterministic
    #[arg(long)]
    reference_only: bool,
    /// Serve a parent process, with this cache directory
    #[arg(long, hide = true)]
    worker: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Says whether every kernel passed.
fn run(arguments: Arguments) -> Result<bool> {
    let host = CpuLevel::of_host().ok_or("this CPU runs no level that anywarp compiles for")?;
    if let Some(seed) = arguments.print {
        print!("{}", generate_within(seed, host, arguments.statements).case.listing());
        return Ok(true);
    }
    let program = std::env::current_exe()?;
    let compiler = find_compiler(&program)?;
    if let Some(cache) = arguments.worker {
        let mut tester = Tester::new(compiler, cache).on_device(arguments.device);
        worker::serve(&mut tester, &mut io::stdin().lock(), &mut io::stdout().lock())?;
        return Ok(true);
    }
    let run = Run { cache: tempfile::tempdir()?, arguments, host, program };
    let (total, failed) = match &run.arguments.replay {
        Some(path) => (1, run.replay(path)?),
        None => (run.arguments.count, run.all_seeds()?),
    };
    println!("{} passed, {failed} failed", total - failed);
    Ok(failed == 0)
}

fn find_compiler(program: &Path) -> Result<PathBuf> {
    let named = std::env::var_os("ANYWARP_COMPILER").filter(|path| !path.is_empty());
    let path = named.map_or_else(|| program.with_file_name("anywarp-compiler"), PathBuf::from);
    if !path.is_file() {
        return Err(format!(
            "{} is missing: run `cargo build -p anywarp-compiler`",
            path.display()
        )
        .into());
    }
    Ok(path)
}

struct Run {
    arguments: Arguments,
    host: CpuLevel,
    program: PathBuf,
    cache: tempfile::TempDir,
}

impl Run {
    fn worker(&self) -> Worker {
        let mut command = Command::new(&self.program);
        command.arg("--worker").arg(self.cache.path()).args(["--device", &self.arguments.device]);
        Worker::new(command, Duration::from_secs(self.arguments.timeout))
    }

    fn images(&self) -> &'static [Image] {
        if self.arguments.reference_only { &[] } else { &Image::ALL }
    }

    /// Counts the failures.
    fn all_seeds(&self) -> Result<u64> {
        let jobs = self.arguments.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
        let taken = AtomicU64::new(0);
        let take_seeds = || -> Result<u64> {
            let (mut worker, mut failed) = (self.worker(), 0);
            loop {
                let index = taken.fetch_add(1, Ordering::Relaxed);
                if index >= self.arguments.count {
                    return Ok(failed);
                }
                let seed = self.arguments.first.wrapping_add(index);
                failed += u64::from(!self.one_seed(&mut worker, seed)?);
            }
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(take_seeds)).collect();
            threads.into_iter().map(|thread| thread.join().map_err(|_| "a job panicked")?).sum()
        })
    }

    /// Says whether it passed.
    fn one_seed(&self, worker: &mut Worker, seed: u64) -> Result<bool> {
        let Generated { case, statements } =
            generate_within(seed, self.host, self.arguments.statements);
        // The CPU level changes with every seed, and has at most three values.
        let turn = (seed / 3 % 3) as usize;
        let images =
            if self.arguments.one_image { &Image::ALL[turn..=turn] } else { self.images() };
        let Err(failure) = worker.check(&case, images)? else { return Ok(true) };
        let path = self.save(seed, "", &case, &failure)?;
        println!(
            "seed {seed} ({}): {failure}\n  saved as {}",
            case.cpu_level.name(),
            path.display()
        );
        if self.arguments.shrink > 0 {
            let (case, failure) = self.shrink(worker, case, statements, failure);
            let path = self.save(seed, ".shrunk", &case, &failure)?;
            println!(
                "seed {seed} shrank to {} lines: {}",
                case.source.lines().count(),
                path.display()
            );
        }
        worker.retire();
        Ok(false)
    }

    fn shrink(
        &self,
        worker: &mut Worker,
        mut case: Case,
        statements: Vec<Statement>,
        mut failure: Failure,
    ) -> (Case, Failure) {
        let (start, limit) = (Instant::now(), Duration::from_secs(self.arguments.shrink));
        let images = Vec::from_iter(failure.stage.image());
        shrink(statements, &mut |statements| {
            if start.elapsed() > limit {
                return false;
            }
            let smaller = Case { source: render(statements), ..case.clone() };
            match worker.check(&smaller, &images) {
                Ok(Err(found)) if found.resembles(&failure) => {
                    (case, failure) = (smaller, found);
                    true
                }
                _ => false,
            }
        });
        (case, failure)
    }

    /// Writes the listing, and beside it the whole case for `--replay`.
    fn save(&self, seed: u64, suffix: &str, case: &Case, failure: &Failure) -> Result<PathBuf> {
        let directory = &self.arguments.save;
        let path = directory.join(format!("seed-{seed}{suffix}.{}", case.file_extension()));
        let comment: String =
            failure.to_string().lines().map(|line| format!("// {line}\n")).collect();
        fs::create_dir_all(directory)
            .and_then(|()| fs::write(&path, case.listing() + &comment))
            .and_then(|()| protocol::send(&mut File::create(path.with_extension("case"))?, case))
            .map_err(|error| format!("cannot save {}: {error}", path.display()))?;
        Ok(path)
    }

    /// Counts the failures.
    fn replay(&self, path: &Path) -> Result<u64> {
        let unreadable = |path: &Path, error| format!("cannot read {}: {error}", path.display());
        let source = fs::read_to_string(path).map_err(|error| unreadable(path, error))?;
        let saved = path.with_extension("case");
        let case = File::open(&saved).and_then(|mut file| protocol::receive::<Case>(&mut file));
        let case = Case { source, ..case.map_err(|error| unreadable(&saved, error))? };
        let failure = self.worker().check(&case, self.images())?.err();
        Ok(failure.inspect(|failure| println!("{failure}")).is_some().into())
    }
}
