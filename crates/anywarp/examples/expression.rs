//! A small compiler that uses anywarp as its back end. It turns an expression in `x` into LLVM IR,
//! and runs that both as a kernel and as a host function.
//!
//! ```sh
//! cargo build -p anywarp-compiler
//! cargo run -p anywarp --example expression -- 'root(x * x + 9) / 2' 0 4
//! ```
//!
//! The language has numbers, `x`, `+ - * /`, brackets, and `root(...)` from its runtime.

#![allow(clippy::print_stdout, reason = "it is a program")]

use std::error::Error;

use anywarp::{Device, Launch, Links, Module, Prototype, RuntimeFunction, Source};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Unary = extern "C" fn(f64) -> f64;

/// The language's runtime on a device. A runtime function may be written in any input language.
const DEVICE_ROOT: &str = r#"
    extern "C" __device__ double root(double value) {
        assert(value >= 0);
        return sqrt(value);
    }"#;

/// The same on the host, where this program can provide it.
extern "C" fn host_root(value: f64) -> f64 {
    value.sqrt()
}

/// Portable IR that calls `@evaluate` for each element of an array, with one thread for each.
const KERNEL: &str = r#"
    declare i32 @anywarp.block.id.x()
    define void @map(ptr %values) "anywarp-kernel" {
      %index = call i32 @anywarp.block.id.x()
      %place = getelementptr double, ptr %values, i32 %index
      %x = load double, ptr %place
      %y = call double @evaluate(double %x)
      store double %y, ptr %place
      ret void
    }"#;

/// Keeps the parser's recursion within the stack.
const MOST_NESTING: usize = 200;

/// A recursive-descent parser that writes instructions as it goes. Each rule gives an IR operand.
struct Translator<'a> {
    rest: &'a str,
    instructions: Vec<String>,
    nesting: usize,
}

impl Translator<'_> {
    /// IR that defines `double @evaluate(double %x)`.
    fn translate(expression: &str) -> Result<String> {
        let mut translator = Translator { rest: expression, instructions: Vec::new(), nesting: 0 };
        let result = translator.sum()?;
        if !translator.rest.trim().is_empty() {
            return Err(translator.expected("an operator"));
        }
        let body = translator.instructions.join("\n");
        Ok(format!(
            "declare double @root(double)
             define double @evaluate(double %x) {{\n{body}\nret double {result}\n}}"
        ))
    }

    fn sum(&mut self) -> Result<String> {
        self.chain([("+", "fadd"), ("-", "fsub")], Self::product)
    }

    fn product(&mut self) -> Result<String> {
        self.chain([("*", "fmul"), ("/", "fdiv")], Self::factor)
    }

    fn chain(
        &mut self,
        operators: [(&str, &str); 2],
        operand: fn(&mut Self) -> Result<String>,
    ) -> Result<String> {
        let mut left = operand(self)?;
        while let Some((_, opcode)) = operators.into_iter().find(|(sign, _)| self.take(sign)) {
            let right = operand(self)?;
            left = self.emit(format!("{opcode} double {left}, {right}"));
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<String> {
        self.nesting += 1;
        if self.nesting > MOST_NESTING {
            return Err(format!("an expression nests at most {MOST_NESTING} deep").into());
        }
        let value = if self.take("x") {
            "%x".into()
        } else if self.take("-") {
            let operand = self.factor()?;
            self.emit(format!("fneg double {operand}"))
        } else if self.take("(") {
            self.bracketed()?
        } else if self.take("root(") {
            let operand = self.bracketed()?;
            self.emit(format!("call double @root(double {operand})"))
        } else {
            self.number()?
        };
        self.nesting -= 1;
        Ok(value)
    }

    fn bracketed(&mut self) -> Result<String> {
        let inner = self.sum()?;
        if self.take(")") { Ok(inner) } else { Err(self.expected("`)`")) }
    }

    fn number(&mut self) -> Result<String> {
        let rest = self.rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
        let digits = &self.rest[..self.rest.len() - rest.len()];
        let number: f64 = digits.parse().map_err(|_| self.expected("a value"))?;
        self.rest = rest;
        Ok(format!("{:#018x}", number.to_bits()))
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn emit(&mut self, operation: String) -> String {
        let name = format!("%v{}", self.instructions.len());
        self.instructions.push(format!("{name} = {operation}"));
        name
    }

    fn expected(&self, what: &str) -> Box<dyn Error> {
        format!("expected {what} at `{}`", self.rest).into()
    }
}

/// Calls `generate` only if no earlier run has built this program.
fn load(
    device: &Device,
    key: &str,
    links: Links,
    generate: impl FnOnce() -> Result<Source>,
) -> Result<Module> {
    // The hash of this file stands for the translator's version.
    let mut version = std::hash::DefaultHasher::new();
    std::hash::Hash::hash(include_str!("expression.rs"), &mut version);
    let key = format!("expression example {:x}: {key}", std::hash::Hasher::finish(&version));
    Ok(match device.compiler().lookup(&key, &links)? {
        Some(program) => device.load_program(&program)?,
        None => device.load(generate()?.link(links).key(key))?,
    })
}

fn run_as_kernel(device: &Device, expression: &str, xs: &[f64]) -> Result<Vec<f64>> {
    let definition = Source::cuda(DEVICE_ROOT).path("root.cu");
    let root = RuntimeFunction::new("root", Prototype::of::<Unary>()).define(definition);
    let links = Links::new().runtime_function(root);
    let module = load(device, &format!("kernel {expression}"), links, || {
        Ok(Source::llvm_ir(Translator::translate(expression)? + KERNEL))
    })?;
    let mut values = device.upload(xs)?;
    let launch = Launch::new(u32::try_from(xs.len())?, 1);
    // SAFETY: there is one block for each element.
    unsafe { module.kernel("map")?.launch(launch, (&mut values,))? };
    Ok(values.to_vec()?)
}

fn run_on_host(device: &Device, expression: &str, xs: &[f64]) -> Result<Vec<f64>> {
    let links = Links::new().host_function("root", host_root as Unary);
    let module = load(device, &format!("host {expression}"), links, || {
        Ok(Source::llvm_ir(Translator::translate(expression)?).for_host())
    })?;
    let evaluate = module.function::<Unary>("evaluate")?;
    // SAFETY: the function only does arithmetic.
    xs.iter().map(|&x| Ok(unsafe { evaluate.call((x,)) }?)).collect()
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args_os().map(|it| it.to_string_lossy().into()).collect();
    let [_, expression, xs @ ..] = &words[..] else {
        return Err("usage: expression EXPRESSION X...".into());
    };
    let xs = xs.iter().map(|x| x.parse()).collect::<std::result::Result<Vec<f64>, _>>()?;
    let device = Device::open("cpu")?;
    println!("kernel: {:?}", run_as_kernel(&device, expression, &xs)?);
    println!("host:   {:?}", run_on_host(&device, expression, &xs)?);
    Ok(device.close()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(cache: &tempfile::TempDir) -> Device {
        Device::open_with("cpu", &anywarp::Options::new().cache_directory(cache.path())).unwrap()
    }

    #[test]
    fn the_kernel_and_the_host_function_agree_cold_and_warm() {
        let cache = tempfile::tempdir().unwrap();
        for is_warm in [false, true] {
            let device = device(&cache);
            for run in [run_as_kernel, run_on_host] {
                let results = run(&device, "root(x * x + 9) / 2 - -(1 - x) - 0.25", &[0.0, 4.0]);
                assert_eq!(results.unwrap(), [2.25, -0.75]);
            }
            assert_eq!(device.compiler().compilations() == 0, is_warm);
        }
    }

    #[test]
    fn mistakes_are_errors() {
        let cache = tempfile::tempdir().unwrap();
        let device = device(&cache);
        let deep = "(".repeat(100_000);
        for (expression, problem) in [
            ("root(x)", "root.cu:3: kernel `map` failed the assertion `value >= 0`"),
            ("(x + 1", "expected `)`"),
            ("x y", "expected an operator at `y`"),
            ("2 * 1.2.3", "expected a value"),
            (&deep, "at most 200 deep"),
        ] {
            let error = run_as_kernel(&device, expression, &[1.0, -1.0]).unwrap_err();
            assert!(error.to_string().contains(problem), "{error}");
        }
    }
}
