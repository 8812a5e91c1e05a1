//! From a test's comments to its runs.

use anyhow::{Context, Result, bail, ensure};
use anywarp::TargetFamily;

use super::{Expected, FAMILIES, Run};

pub fn runs(source: &str) -> Result<Vec<Run>> {
    let (mut runs, mut file_skips) = (Vec::<Run>::new(), Vec::new());
    for comment in comments(source) {
        let Some((key, value)) = comment.split_once(": ") else { continue };
        match (key, runs.last_mut()) {
            ("run", _) => {
                let words = shlex::split(value).context("a `run:` line has an unmatched quote")?;
                let skips = file_skips.clone();
                runs.push(Run { line: value.into(), words, skips, ..Run::default() });
            }
            ("skip", None) => file_skips.extend(skips(value)?),
            ("skip", Some(run)) => run.skips.extend(skips(value)?),
            ("expect", Some(run)) => run.arrays.push(Expected::parse(value)?),
            ("prints" | "prints-in-any-order", Some(run)) => {
                run.lines.push(value.into());
                run.any_order |= key != "prints";
            }
            ("warning", Some(run)) => run.warnings.push(value.into()),
            ("finds", Some(run)) => run.findings.push(value.into()),
            ("error", Some(run)) => run.errors.push(value.into()),
            // Prose.
            _ if key.contains(' ') => {}
            _ => bail!("`{key}:` is not a directive, or comes before the first `run:`"),
        }
    }
    ensure!(!runs.is_empty(), "the file has no `run:` line");
    for run in &runs {
        let counts = (run.arrays.len(), run.errors.len(), run.lines.len());
        let is_sound = matches!(counts, (1.., 0, _) | (0, 1.., _) | (0, 0, 1..));
        ensure!(is_sound, "`{}` needs `expect:` or `error:` lines, or only `prints:`", run.line);
    }
    Ok(runs)
}

/// The comments that start a line, with their continuations joined.
fn comments(source: &str) -> Vec<String> {
    let lines = source.trim_start_matches('\u{feff}').lines();
    let mut comments: Vec<String> = Vec::new();
    for comment in lines.filter_map(|line| line.strip_prefix("//").or(line.strip_prefix(';'))) {
        match comments.last_mut() {
            Some(previous) if comment.starts_with("  ") => {
                *previous = format!("{previous} {}", comment.trim());
            }
            _ => comments.push(comment.trim().into()),
        }
    }
    comments
}

fn skips(text: &str) -> Result<Vec<(TargetFamily, String)>> {
    let (families, reason) = text
        .split_once(": ")
        .with_context(|| format!("`skip: {text}` should be `skip: FAMILY[,FAMILY]: REASON`"))?;
    let skip = |name: &str| {
        let Some((_, family)) = FAMILIES.into_iter().find(|(known, _)| *known == name.trim())
        else {
            bail!("`skip:` takes cpu, nvidia, amd or metal, not `{name}`");
        };
        Ok((family, reason.into()))
    };
    families.split(',').map(skip).collect()
}
