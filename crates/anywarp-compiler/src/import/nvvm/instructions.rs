//! The PTX instruction that each of NVVM's arithmetic intrinsics stands for.

use anywarp_llvm::{Type, TypeKind, Value};

/// `name` follows `llvm.nvvm.`. The result is `$0`, and the arguments follow.
pub(super) fn instruction_for(name: &str, call: Value<'_>) -> Option<String> {
    let (words, arguments) = (name.split('.').collect::<Vec<_>>(), call.arguments());
    let is_set = |index: usize| arguments.get(index)?.as_u64().map(|flag| flag != 0);
    let opcode = match words[..] {
        ["d2i", "lo"] => return Some("mov.b64 {$0, _}, $1;".into()),
        ["d2i", "hi"] => return Some("mov.b64 {_, $0}, $1;".into()),
        ["lohi", "i2d"] => return Some("mov.b64 $0, {$1, $2};".into()),
        [shift @ ("fshl" | "fshr"), "clamp", "i32"] => {
            return Some(format!("shf.{}.clamp.b32 $0, $2, $1, $3;", &shift[3..]));
        }
        ["prmt", mode] if arguments.len() == 2 => {
            return Some(format!("prmt.b32.{mode} $0, $1, 0, $2;"));
        }
        ["flo", sign, ty] => {
            let form = if is_set(1)? { ".shiftamt" } else { "" };
            return Some(format!("bfind{form}.{sign}{} $0, $1;", ty.strip_prefix('i')?));
        }
        ["idp2a", left, right] => {
            let half = if is_set(2)? { "hi" } else { "lo" };
            return Some(format!("dp2a.{half}.{left}32.{right}32 $0, $1, $2, $4;"));
        }
        ["idp4a", left, right] => format!("dp4a.{left}32.{right}32"),
        ["prmt" | "bmsk" | "fns", ..] => format!("{name}.b32"),
        ["sext", mode] => format!("szext.{mode}.s32"),
        ["zext", mode] => format!("szext.{mode}.u32"),
        ["mulhi", ty] => format!("mul.hi.{}", named_type(ty)?),
        ["mul24", ty] => format!("mul24.lo.{}", named_type(ty)?),
        ["sad", ty] => format!("sad.{}", named_type(ty)?),
        ["move", "i16"] => "mov.b16".into(),
        ["move", "i32" | "float"] => "mov.b32".into(),
        ["move", "i64" | "double"] => "mov.b64".into(),
        // PTX has the conversions to 8-bit floats only in their saturating forms.
        [from @ ("ff" | "f16x2"), "to", to @ ("e4m3x2" | "e5m2x2"), ref modifiers @ ..] => {
            format!("cvt.{}.satfinite.{to}.{}", modifiers.join("."), named_type(from)?)
        }
        [from, "to", to, ref modifiers @ ..] => {
            format!("cvt.{}.{}.{}", modifiers.join("."), named_type(to)?, named_type(from)?)
        }
        [operation, ref modifiers @ ..] => conversion(operation, modifiers)
            .or_else(|| on_floats(operation, modifiers, call.ty()))?,
        [] => return None,
    };
    let operands: Vec<_> = (0..=arguments.len()).map(|index| format!("${index}")).collect();
    Some(format!("{opcode} {};", operands.join(", ")))
}

/// Such as `f2ui.rz.ftz`.
fn conversion(operation: &str, modifiers: &[&str]) -> Option<String> {
    let ((from, to), (mode, rest)) = (operation.split_once('2')?, modifiers.split_first()?);
    let (from, to) = (named_type(from)?, named_type(to)?);
    let to_whole = if to.starts_with(['s', 'u']) { "i" } else { "" };
    Some([&[format!("cvt.{mode}{to_whole}").as_str()], rest, &[to, from]].concat().join("."))
}

fn on_floats(operation: &str, modifiers: &[&str], ty: Type<'_>) -> Option<String> {
    let lane = match ty.scalar().kind() {
        TypeKind::LLVMHalfTypeKind => "f16",
        TypeKind::LLVMBFloatTypeKind => "bf16",
        TypeKind::LLVMFloatTypeKind => "f32",
        TypeKind::LLVMDoubleTypeKind => "f64",
        _ => return None,
    };
    let ty = ty.member_count().map_or(lane.into(), |lanes| format!("{lane}x{lanes}"));
    let opcode = match operation {
        "add" | "mul" | "div" | "fma" | "rcp" | "sqrt" | "rsqrt" | "ex2" | "lg2" | "sin"
        | "cos" | "neg" => operation.into(),
        "fabs" | "fmin" | "fmax" => operation[1..].into(),
        "floor" => format!("cvt.rmi.{ty}"),
        "ceil" => format!("cvt.rpi.{ty}"),
        "trunc" => format!("cvt.rzi.{ty}"),
        "round" => format!("cvt.rni.{ty}"),
        "saturate" => format!("cvt.sat.{ty}"),
        _ => return None,
    };
    let is_type = |word: &str| matches!(word, "f" | "d") || word.contains(char::is_numeric);
    let modifiers = modifiers.iter().filter(|word| !is_type(word));
    let modifiers: String =
        modifiers.map(|word| format!(".{}", word.replace("nan", "NaN"))).collect();
    Some(format!("{opcode}{modifiers}.{ty}"))
}

/// PTX's name for a type in an intrinsic's name.
fn named_type(name: &str) -> Option<&str> {
    Some(match name {
        "s" => "s16",
        "us" => "u16",
        "i" => "s32",
        "ui" => "u32",
        "ll" => "s64",
        "ull" => "u64",
        "h" => "f16",
        "bf" => "bf16",
        "f" | "ff" => "f32",
        "d" => "f64",
        "f16" | "bf16" | "f16x2" | "bf16x2" | "tf32" | "e4m3x2" | "e5m2x2" => name,
        _ => return None,
    })
}
