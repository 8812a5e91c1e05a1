//! Colour for messages on a terminal. `NO_COLOR` and `CLICOLOR_FORCE` overrule the terminal.

use std::io;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

const LABELS: [(&str, AnsiColor); 3] =
    [("error:", AnsiColor::Red), ("warning:", AnsiColor::Yellow), ("note:", AnsiColor::Cyan)];

pub fn for_stderr(text: String) -> String {
    match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => text,
        _ => text.split_inclusive('\n').map(paint).collect(),
    }
}

/// Marks the label of `[PLACE: ]LABEL: message`, and the carets under a source excerpt.
fn paint(line: &str) -> String {
    if let Some((gutter, excerpt)) = line.split_once('|')
        && gutter.bytes().all(|byte| byte == b' ' || byte.is_ascii_digit())
    {
        let marks = excerpt.trim_end();
        let is_carets = marks.contains('^') && marks.bytes().all(|byte| b" ^~".contains(&byte));
        let (green, end) = (AnsiColor::Green.on_default().bold(), &excerpt[marks.len()..]);
        return if is_carets {
            format!("{gutter}|{green}{marks}{green:#}{end}")
        } else {
            line.into()
        };
    }
    let find = |&(label, colour): &(&'static str, AnsiColor)| {
        let (place, message) = line.split_once(label)?;
        (place.trim().is_empty() || place.ends_with(": "))
            .then_some((place, label, colour, message))
    };
    let Some((place, label, colour, message)) =
        LABELS.iter().filter_map(find).min_by_key(|found| found.0.len())
    else {
        return line.into();
    };
    let (bold, style) = (Style::new().bold(), colour.on_default().bold());
    format!("{bold}{place}{bold:#}{style}{label}{style:#}{message}")
}
