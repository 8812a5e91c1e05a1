//! The description that heads a piglit program test: one `[config]`, then each `[test]`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// Lines of `key: value`. A test's section starts with those of the config, its defaults.
#[derive(Clone, Default)]
pub struct Section(Vec<(String, String)>);

impl Section {
    pub fn all<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).last()
    }
}

pub struct Header {
    pub config: Section,
    pub tests: Vec<Section>,
}

impl Header {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path)?;
        let text = String::from_utf8_lossy(&bytes);
        let text = match text.split_once("/*!") {
            Some((_, rest)) => rest.split_once("!*/").context("the header does not end")?.0,
            None => &text,
        };
        let mut header = Self { config: Section::default(), tests: Vec::new() };
        let mut in_test = false;
        for line in logical_lines(text) {
            match (line.trim(), line.split_once(':')) {
                ("", _) => {}
                ("[config]", _) => in_test = false,
                ("[test]", _) => {
                    in_test = true;
                    header.tests.push(Section::default());
                }
                (_, Some((key, value))) => {
                    let test = header.tests.last_mut().filter(|_| in_test);
                    let section = test.unwrap_or(&mut header.config);
                    section.0.push((key.trim().into(), value.trim().into()));
                }
                (line, None) => bail!("cannot read the header line `{line}`"),
            }
        }
        for test in &mut header.tests {
            test.0.splice(..0, header.config.0.clone());
        }
        Ok(header)
    }
}

/// Drops comments, and joins a line that ends in a backslash to the next.
fn logical_lines(text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut current = String::new();
    for line in text.lines() {
        let line = line.split_once('#').map_or(line, |(code, _)| code).trim_end();
        current += line.strip_suffix('\\').unwrap_or(line);
        current.push(' ');
        if !line.ends_with('\\') {
            lines.push(std::mem::take(&mut current));
        }
    }
    lines.push(current);
    lines
}
