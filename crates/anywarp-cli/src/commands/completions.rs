//! `anywarp completions`

use anyhow::Result;
use clap::Args;
use clap_complete::Shell;

use crate::report;

const EXAMPLES: &str = "\
Examples:
  source <(anywarp completions bash)
  anywarp completions zsh > ~/.zfunc/_anywarp
  anywarp completions fish > ~/.config/fish/completions/anywarp.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut command: clap::Command) -> Result<()> {
        // The generator panics if a write fails, and writing to memory cannot.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "anywarp", &mut script);
        report::print(|out| out.write_all(&script))
    }
}
