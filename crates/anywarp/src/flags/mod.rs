//! Options in the spelling of other compilers: NVRTC, hipRTC and OpenCL's `clBuildProgram`.
//!
//! Each language has a table of [`Flag`]s. They only set fields of [`SourceOptions`], so two
//! spellings of one meaning have one key.

mod nvrtc;
mod opencl;

use anywarp_core::{Define, SourceOptions, Switch};

use crate::Language;

/// An error says what is wrong with the value.
type Setter = fn(&mut SourceOptions, &str) -> Result<(), &'static str>;

/// An option's spellings, separated by spaces, and its meaning.
struct Flag(&'static str, Effect);

enum Effect {
    /// Takes no value, and cannot change a result.
    Ignored,
    /// Takes a value, and cannot change a result.
    IgnoredValue,
    Sets(Switch),
    Does(fn(&mut SourceOptions)),
    /// The value follows `=` or is the next word. A one-letter option may also run into it.
    Value(Setter),
    /// Known, and not supported for this reason.
    Refused(&'static str),
}

const COMMON: &[Flag] = &[
    Flag("-D --define-macro", Effect::Value(define)),
    Flag("-U --undefine-macro", Effect::Value(undefine)),
    Flag("-I --include-path --include-directory -isystem", Effect::Value(search)),
    Flag("-include --pre-include", Effect::Value(pre_include)),
    Flag("-std --std", Effect::Value(standard)),
    Flag("-w --disable-warnings", Effect::Sets(Switch::NoWarnings)),
    Flag("-Werror", Effect::Sets(Switch::WarningsAreErrors)),
    Flag("-g -O -O0 -O1 -O2 -O3 -Os -Wall -Wextra", Effect::Ignored),
];

fn flags_of(language: Language) -> impl Iterator<Item = &'static Flag> + Clone {
    let own: &[&[Flag]] = match language {
        Language::Cuda => &[nvrtc::FLAGS],
        Language::Hip => &[nvrtc::FLAGS, nvrtc::HIP_FLAGS],
        Language::OpenCl => &[opencl::FLAGS],
        _ => &[],
    };
    own.iter().copied().flatten().chain(COMMON)
}

/// An error is a whole message, which names the option.
pub(crate) fn apply(
    language: Language,
    words: &[String],
    options: &mut SourceOptions,
) -> Result<(), String> {
    let mut words = words.iter().map(|word| word.trim()).filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        let Some((effect, attached)) = find(language, word) else {
            // These only choose among warnings.
            if word.starts_with("-Wno-") {
                continue;
            }
            return Err(format!("unknown option `{word}`"));
        };
        let mut value =
            || attached.or_else(|| words.next()).ok_or(format!("option `{word}` needs a value"));
        match (effect, attached) {
            (Effect::Refused(why), _) => {
                return Err(format!("option `{word}` is not supported: {why}"));
            }
            (Effect::IgnoredValue, _) => drop(value()?),
            (Effect::Value(set), _) => {
                set(options, value()?).map_err(|why| format!("option `{word}` {why}"))?;
            }
            (_, Some(_)) => return Err(format!("option `{word}` takes no value")),
            (Effect::Ignored, None) => {}
            (Effect::Sets(switch), None) => drop(options.switches.insert(*switch)),
            (Effect::Does(change), None) => change(options),
        }
    }
    Ok(())
}

/// The meaning of `word`, and the value that it holds itself.
fn find(language: Language, word: &str) -> Option<(&'static Effect, Option<&str>)> {
    let named = |name: &str| {
        let flag = flags_of(language).find(|flag| flag.0.split(' ').any(|it| it == name));
        flag.map(|flag| &flag.1)
    };
    // NVRTC takes `-D X` and `-I dir` as one word too.
    let separated = || {
        let (name, value) = word.split_once(['=', ' '])?;
        Some((named(name)?, Some(value.trim_start())))
    };
    let joined = || {
        let (name, value) = word.split_at_checked(2)?;
        named(name).filter(|it| matches!(it, Effect::Value(_))).map(|it| (it, Some(value)))
    };
    named(word).map(|effect| (effect, None)).or_else(separated).or_else(joined)
}

fn define(options: &mut SourceOptions, text: &str) -> Result<(), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    options.defines.push(Define { name: name.into(), value: Some(value.into()) });
    Ok(())
}

fn undefine(options: &mut SourceOptions, name: &str) -> Result<(), &'static str> {
    options.defines.retain(|define| define.name.split('(').next() != Some(name));
    options.undefines.push(name.into());
    Ok(())
}

fn search(options: &mut SourceOptions, directory: &str) -> Result<(), &'static str> {
    options.include_directories.push(directory.into());
    Ok(())
}

fn pre_include(options: &mut SourceOptions, header: &str) -> Result<(), &'static str> {
    if header.is_empty() || header.contains(['"', '\n', '\r']) {
        return Err("needs a path that `#include \"...\"` can hold");
    }
    options.pre_includes.push(header.into());
    Ok(())
}

fn standard(options: &mut SourceOptions, name: &str) -> Result<(), &'static str> {
    options.standard = Some(name.replacen("gnu", "c", 1));
    Ok(())
}
