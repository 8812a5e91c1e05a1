//! Makes the project of docs/rust-kernels.md outside the checkout, and then changes it.

#![cfg(test)]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use anywarp::{Compiler, Emit, Options, Source};

struct Project {
    root: tempfile::TempDir,
    variables: Vec<(&'static str, &'static str)>,
}

fn compiler() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().join("anywarp-compiler")
}

/// Kept between runs, since anywarp itself is most of what the project builds.
fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside")
}

impl Project {
    /// Each file in the manual is a block that follows its name.
    fn from_the_manual(manual: &str, repository: &Path) -> Self {
        let root = tempfile::Builder::new().prefix("café ").tempdir().unwrap();
        let project = Self { root, variables: Vec::new() };
        let parts: Vec<_> = manual.split("```").collect();
        for pair in parts.chunks_exact(2) {
            let name = pair[0].trim_end().lines().last().and_then(|it| it.strip_suffix("`:"));
            if let Some(name) = name.and_then(|it| it.strip_prefix('`')) {
                let (_, text) = pair[1].split_once('\n').unwrap();
                project.write(name, &text.replace("ANYWARP", repository.to_str().unwrap()));
            }
        }
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn edit(&self, name: &str, change: impl FnOnce(String) -> String) {
        self.write(name, &change(fs::read_to_string(self.root.path().join(name)).unwrap()));
    }

    fn build(&self) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--config=profile.dev.debug=false"]).current_dir(&self.root);
        cargo.envs(self.variables.iter().copied());
        cargo.env("CARGO_TARGET_DIR", target()).env("ANYWARP_COMPILER", compiler());
        cargo.env("ANYWARP_CACHE_DIR", self.root.path().join("cache")).output().unwrap()
    }

    /// With no compiler, no rustc and no cache.
    fn run(&self) -> String {
        let built = self.build();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let mut program = Command::new(target().join("debug/swarm"));
        program.env_clear().env("ANYWARP_COMPILER", "/nowhere");
        let output =
            program.env("ANYWARP_CACHE_DIR", self.root.path().join("new")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails_after(&self, name: &str, [old, new]: [&str; 2], texts: &[&str]) {
        self.edit(name, |text| text.replacen(old, new, 1));
        let errors = String::from_utf8(self.build().stderr).unwrap();
        assert!(texts.iter().all(|text| errors.contains(text)), "{errors}");
        self.edit(name, |text| text.replacen(new, old, 1));
    }

    fn barriers_in_ptx(&self, kernel: &str) -> usize {
        let builds = fs::read_dir(target().join("debug/build")).unwrap();
        let bundles = builds.map(|it| it.unwrap().path().join("out/kernels.awb"));
        let newest = bundles.max_by_key(|path| path.metadata().and_then(|it| it.modified()).ok());
        let options = Options::new().cache_directory(self.root.path().join("cache"));
        let program =
            Compiler::new(&options).unwrap().build(Source::file(newest.unwrap()).unwrap());
        let ptx = program.unwrap().compile(&"sm_80".parse().unwrap(), Some(kernel), Emit::Assembly);
        let ptx = String::from_utf8(ptx.unwrap().code).unwrap();
        ptx.lines().filter(|line| line.trim_start().starts_with("bar")).count()
    }
}

#[test]
fn the_manuals_project_builds_runs_and_follows_its_sources() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let manual = fs::read_to_string(repository.join("docs/rust-kernels.md")).unwrap();
    let mut project = Project::from_the_manual(&manual, repository);
    assert!(manual.contains(&format!("$ cargo run\n{}```", project.run())));
    // The first build wrote the kernels' lock file, so the second runs the script once more.
    project.build();
    let again = String::from_utf8(project.build().stderr).unwrap();
    assert!(!again.contains("Compiling"), "{again}");

    let lib = "kernels/src/lib.rs";
    let heavier = "gravity * seconds * 2.0 * option_env!(\"MOON\").map_or(1.0, |_| 0.25)";
    project.edit(lib, |text| text.replace("gravity * seconds", heavier));
    assert_eq!(project.run(), "Vec3 { x: 1.0, y: 0.0, z: 5.0 }\n");
    project.variables.push(("MOON", "yes"));
    assert_eq!(project.run(), "Vec3 { x: 1.0, y: 0.0, z: 8.75 }\n");
    let wrong = ["gravity, &mut particles", "gravity, &particles"];
    project.fails_after("src/main.rs", wrong, &["error[E0308]", "--> src/main.rs"]);
    project.fails_after(lib, ["2.0", "2_u8"], &["error[E0277]: cannot multiply", "src/lib.rs:14"]);
    let std = ["\"nostd-libm\"", "\"std\""];
    project.fails_after(
        "kernels/Cargo.toml",
        std,
        &["`glam` depends on", "default-features = false"],
    );

    let barrier = format!(
        "[package]\nname = \"barrier\"\nedition = \"2024\"\n[dependencies]\n\
         anywarp-device = {{ path = {:?} }}",
        repository.join("crates/anywarp-device")
    );
    project.write("barrier/Cargo.toml", &barrier);
    project.write("barrier/src/lib.rs", include_str!("project/barrier.rs"));
    project.edit("kernels/Cargo.toml", |text| {
        text + "rand_xoshiro = \"0.7\"\nbarrier = { path = \"../barrier\" }\n\
                [profile.release.package.barrier]\nopt-level = 3\n"
    });
    project.edit(lib, |text| text + include_str!("project/more_kernels.rs"));
    let dependencies = "[dependencies]\nkernels = { path = \"kernels\" }";
    project.edit("Cargo.toml", |text| text.replace("[dependencies]", dependencies));
    // The generator's seeding is recursive.
    project.edit("build.rs", |text| text.replace(", \"metal\"", ""));
    project.write("src/main.rs", include_str!("project/more_main.rs"));
    assert_eq!(project.run(), "the device agrees\n");
    assert_eq!(project.barriers_in_ptx("between"), 1);
}
