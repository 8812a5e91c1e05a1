//! Random modules, as text. What the writer should leave out is between `«` and `»`.

use fastrand::Rng;

use crate::functions::{Signature, body};
use crate::types::{Ty, list, pick, quoted, some_of};

/// What a function's body may use.
pub struct Scope {
    pub types: Vec<Ty>,
    pub globals: Vec<(String, u32, Ty)>,
    pub functions: Vec<Signature>,
}

const DECLARATIONS: &str = "
    declare i32 @air.atomic.global.cmpxchg.weak.i32(ptr addrspace(1), ptr, i32) convergent
    declare float @air.sqrt.f32(float) memory(none)
    declare void @reads(ptr) memory(argmem: read)
    define void @copies(ptr addrspace(1) %to, ptr addrspace(3) %from) {
        call void @llvm.memcpy.p1.p3.i64(ptr addrspace(1) %to, ptr addrspace(3) %from, i64 9, i1 0)
        ret void
    }
    declare void @llvm.memcpy.p1.p3.i64(ptr addrspace(1), ptr addrspace(3), i64, i1)
";

pub fn random(seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let mut text = format!("source_filename = \"é{seed}\"\ntarget datalayout = \"e-i64:64\"\n");
    let mut types = Vec::from_iter((0..6).map(|_| Ty::random(random, 2)));
    let fields = Vec::from_iter((0..3).map(|_| pick(random, &types)));
    text += &format!("%\"struct.a<é>\" = type {{{}}}\n", list(&fields));
    types.push(Ty::Struct("%\"struct.a<é>\"".into(), fields));

    let global = |at| (format!("@g{at}"), random.u32(..4), pick(random, &types));
    let globals = Vec::from_iter((0..4).map(global));
    for (name, space, ty) in &globals {
        let linkage = pick(random, &["", "internal", "private", "weak", "linkonce_odr"]);
        let unnamed = pick(random, &["", "unnamed_addr", "local_unnamed_addr"]);
        let kind = pick(random, &["global", "constant", "externally_initialized global"]);
        let (value, align) = (ty.constant(random, &globals), 1 << random.u8(..9));
        text += &format!(
            "{name} = {linkage} {unnamed} addrspace({space}) {kind} {ty} {value}, align {align}\n"
        );
    }

    let signature = |at| Signature {
        name: format!("@f{at}"),
        convention: pick(random, &["", "fastcc"]),
        result: random.bool().then(|| pick(random, &types)),
        parameters: (0..random.u8(..5)).map(|_| pick(random, &types)).collect(),
    };
    let functions = (0..3).map(signature).collect();
    let scope = Scope { types, globals, functions };
    for function in &scope.functions {
        let Signature { name, convention, parameters, .. } = function;
        let parameter = |(at, ty)| format!("{ty}{} %p{at}", attributes(random, ty));
        let parameters = list(parameters.iter().enumerate().map(parameter));
        let words = "nounwind convergent noinline cold willreturn mustprogress «nocallback» \
                     \"flag\" \"key\"=\"é\"";
        let (result, words) = (function.result_name(), some_of(random, words));
        text += &format!("define {convention} {result} {name}({parameters}){words} {{\n");
        text += &(body(random, &scope, function) + "}\n");
    }
    text + DECLARATIONS + &metadata(random, &scope)
}

pub fn attributes(random: &mut Rng, ty: &Ty) -> String {
    let words = match ty {
        Ty::Pointer(_) => "noalias nonnull readonly captures(none) align(8) dereferenceable(300)",
        Ty::Int(_) => "noundef zeroext",
        Ty::Float(_) => "noundef «nofpclass(nan)»",
        _ => "noundef",
    };
    some_of(random, words)
}

fn metadata(random: &mut Rng, scope: &Scope) -> String {
    let mut text = "!air.kernel = !{!5, !0}\n!empty = !{}\n!other = !{!4, !3}\n".to_owned();
    for node in 0..6 {
        // LLVM's C API, through which metadata is made and read, unwraps a tuple of one value.
        let count = pick(random, &[0, 2, 3, 6]);
        let operands = (0..count).map(|_| match random.u8(..6) {
            0 => "null".into(),
            1 => "ptr @f0".into(),
            2 if node > 0 => format!("!{}", random.u8(..node)),
            2 | 3 => format!("!{}", quoted(random)),
            _ => {
                let ty = pick(random, &scope.types);
                format!("{ty} {}", ty.constant(random, &scope.globals))
            }
        });
        text += &format!("!{node} = !{{{}}}\n", list(operands));
    }
    text
}
