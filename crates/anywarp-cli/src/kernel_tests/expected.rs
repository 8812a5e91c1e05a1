//! An `expect:` line.

use anyhow::{Context, Result, ensure};

const MOST_VALUES: usize = 1 << 24;

/// The values that one printed array must have.
#[derive(Clone, Debug)]
pub struct Expected {
    pub name: String,
    /// The relative error that is allowed. With none, the text must be the same, but for a final `.0`.
    pub tolerance: Option<f64>,
    pub values: Vec<String>,
}

impl Expected {
    pub(super) fn parse(text: &str) -> Result<Self> {
        Self::parse_parts(text).with_context(|| format!("`expect: {text}`"))
    }

    fn parse_parts(text: &str) -> Result<Self> {
        let (name, tokens) = text.split_once(" = ").context("it has no ` = `")?;
        let (name, tolerance) = match name.split_once(" ~ ") {
            Some((name, tolerance)) => (name, Some(tolerance.parse()?)),
            None => (name, None),
        };
        let mut values = Vec::new();
        for token in tokens.split_whitespace() {
            if let Some((value, count)) = token.split_once('*') {
                let count = count.parse::<usize>()?.min(MOST_VALUES + 1);
                values.extend(std::iter::repeat_n(value.to_owned(), count));
            } else if let Some((first, last)) = token.split_once("..") {
                let range = first.parse::<i128>()?..=last.parse()?;
                values.extend(range.take(MOST_VALUES + 1).map(|value| value.to_string()));
            } else {
                values.push(token.into());
            }
            ensure!(values.len() <= MOST_VALUES, "it has more than {MOST_VALUES} values");
        }
        Ok(Self { name: name.into(), tolerance, values })
    }

    /// Returns the array as it was printed.
    pub(super) fn check(&self, stdout: &str) -> Result<String, String> {
        let (name, prefix) = (&self.name, format!("{} = [", self.name));
        let printed = stdout.lines().find_map(|line| line.strip_prefix(&prefix)?.strip_suffix(']'));
        let printed = printed.ok_or_else(|| format!("`{name}` is not in: {stdout}"))?;
        let actual: Vec<&str> = printed.split(", ").collect();
        if actual.len() != self.values.len() {
            return Err(format!("{name} has {} values, not {}", actual.len(), self.values.len()));
        }
        match (0..actual.len()).find(|&at| !self.matches(actual[at], &self.values[at])) {
            Some(at) => {
                Err(format!("{name}[{at}] is {}, not {}: {printed}", actual[at], self.values[at]))
            }
            None => Ok(printed.into()),
        }
    }

    fn matches(&self, actual: &str, expected: &str) -> bool {
        match (self.tolerance, actual.parse::<f64>(), expected.parse::<f64>()) {
            (Some(tolerance), Ok(actual), Ok(expected)) if expected.is_finite() => {
                (actual - expected).abs() <= tolerance * expected.abs()
            }
            _ => actual == expected || actual.strip_suffix(".0") == Some(expected),
        }
    }
}
