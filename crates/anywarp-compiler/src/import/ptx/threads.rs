//! Barriers and warp operations, which become NVVM's intrinsics and are translated with those.

use anywarp_llvm::Value;

use super::machine::Machine;
use super::syntax::Operand;
use super::types::{PREDICATE, PtxType, WORD, Words};

impl<'c> Machine<'_, 'c> {
    pub fn threads(&self, words: &mut Words<'_>, operands: &[Operand<'_>]) -> Option<()> {
        let (b, context) = (self.builder(), self.context());
        let (word, bit) = (context.int(32), context.int(1));
        let sync = if words.take("sync") { ".sync" } else { "" };
        match (words.opcode, operands) {
            ("bar", [mask]) if words.take("warp") => {
                self.builtins.call("warp.sync", &[self.read(mask, WORD)?]);
                Some(())
            }
            ("bar" | "barrier", _) => self.barrier(words, operands, !sync.is_empty()),
            ("activemask", [result]) => {
                self.write(result, self.nvvm("activemask", word, &[]), WORD)
            }
            ("shfl", [result, sources @ ..])
                if sources.len() == 3 + usize::from(!sync.is_empty()) =>
            {
                let mode = words.take_one(&["up", "down", "bfly", "idx"])?;
                let arguments = self.mask_first(sources, 3, |_| WORD)?;
                let Operand::Pair(pair) = result else {
                    let name = format!("shfl{sync}.{mode}.i32");
                    return self.write(result, self.nvvm(&name, word, &arguments), WORD);
                };
                let name = format!("shfl{sync}.{mode}.i32p");
                let both = self.nvvm(&name, context.struct_of(&[word, bit]), &arguments);
                self.write(&pair[0], b.extract_value(both, 0), WORD)?;
                self.write(&pair[1], b.extract_value(both, 1), PREDICATE)
            }
            ("vote", [result, sources @ ..])
                if sources.len() == 1 + usize::from(!sync.is_empty()) =>
            {
                let mode = words.take_one(&["all", "any", "uni", "ballot"])?;
                let ty = if mode == "ballot" { WORD } else { PREDICATE };
                let arguments = self.mask_first(sources, 1, |at| [PREDICATE, WORD][at])?;
                let name = format!("vote.{mode}{sync}");
                self.write(result, self.nvvm(&name, ty.llvm(context), &arguments), ty)
            }
            ("redux", [result, sources @ ..]) => {
                let ty = words.ty().filter(|ty| !ty.is_float())?;
                let name = match words.take_one(&["add", "min", "max", "and", "or", "xor"])? {
                    name @ ("min" | "max") if !ty.is_signed() => format!("redux.sync.u{name}"),
                    name => format!("redux.sync.{name}"),
                };
                let arguments = self.read_all::<2>(sources, WORD)?;
                self.write(result, self.nvvm(&name, word, &arguments), WORD)
            }
            ("match", [result, value, mask]) => {
                let ty = words.ty().filter(|ty| !ty.is_float() && matches!(ty.bits, 32 | 64))?;
                let arguments = [self.read(mask, WORD)?, self.read(value, ty)?];
                if words.take_one(&["any", "all"])? == "any" {
                    let name = format!("match.any.sync.i{}", ty.bits);
                    return self.write(result, self.nvvm(&name, word, &arguments), WORD);
                }
                let name = format!("match.all.sync.i{}p", ty.bits);
                let both = self.nvvm(&name, context.struct_of(&[word, bit]), &arguments);
                let results = match result {
                    Operand::Pair(pair) => &pair[..],
                    _ => std::slice::from_ref(result),
                };
                (0..)
                    .zip(results)
                    .try_for_each(|(at, to)| self.write(to, b.extract_value(both, at), WORD))
            }
            ("elect", [Operand::Pair(pair), mask]) => {
                let ty = context.struct_of(&[word, bit]);
                let both = self.nvvm("elect.sync", ty, &[self.read(mask, WORD)?]);
                self.write(&pair[0], b.extract_value(both, 0), WORD)?;
                self.write(&pair[1], b.extract_value(both, 1), PREDICATE)
            }
            // PTX lets a sleep take no time.
            ("nanosleep", [_]) => Some(()),
            ("trap" | "brkpt", []) => {
                self.builtins.call("trap", &[]);
                Some(())
            }
            _ => None,
        }
    }

    /// Reads `count` sources, after the mask that may follow them.
    fn mask_first(
        &self,
        sources: &[Operand<'_>],
        count: usize,
        ty: impl Fn(usize) -> PtxType,
    ) -> Option<Vec<Value<'c>>> {
        let values = sources.iter().enumerate().map(|(at, source)| self.read(source, ty(at)));
        let mut values: Vec<_> = values.collect::<Option<_>>()?;
        values.rotate_left(count);
        Some(values)
    }

    /// Only a barrier without a count of threads is the whole block's.
    fn barrier(&self, words: &mut Words<'_>, operands: &[Operand<'_>], syncs: bool) -> Option<()> {
        let b = self.builder();
        words.drop_hints(|word| word == "cta" || word == "aligned");
        match operands {
            [_] if syncs => {
                self.builtins.call("barrier", &[]);
                Some(())
            }
            [result, _, predicate] if words.take("red") => {
                let predicate = self.read(predicate, PREDICATE)?;
                let count = |predicate| self.builtins.call("barrier.count", &[predicate]);
                let value = match words.take_one(&["popc", "and", "or"])? {
                    "popc" => count(predicate),
                    "or" => b.is_non_zero(count(predicate)),
                    _ => b.not(b.is_non_zero(count(b.not(predicate)))),
                };
                self.write(result, value, WORD)
            }
            _ => None,
        }
    }
}
