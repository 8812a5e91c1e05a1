//! The rules of docs/portable-ir.md, checked on a unit.

use std::collections::HashSet;

use anywarp_core::Unit;
use anywarp_core::portable::{DATA_LAYOUT, KERNEL_ATTRIBUTE, UNSUPPORTED_ATTRIBUTE};
use anywarp_llvm::{AttributePlace, Context, Linkage, Module, Opcode, Value, ValueKind};

fn parse<'c>(context: &'c Context, unit: &Unit) -> Module<'c> {
    Module::parse(context, &unit.bitcode, "unit").unwrap()
}

pub fn text(unit: &Unit) -> String {
    parse(&Context::default(), unit).to_text()
}

pub fn check(unit: &Unit) {
    let context = Context::default();
    let module = parse(&context, unit);
    module.verify().unwrap();
    assert_eq!((module.triple().as_str(), module.layout_text().as_str()), ("", DATA_LAYOUT));
    assert_eq!(module.aliases(), []);
    let text = module.to_text();
    let scopes = text.matches("syncscope(").count();
    let named = |scope| text.matches(&format!("syncscope(\"{scope}\")")).count();
    assert_eq!(scopes, named("block") + named("device"));
    for word in
        ["addrspace(2)", "addrspace(5)", "\"target-", " optnone", "_kernel void", "spir_func"]
    {
        assert!(!text.contains(word), "{word} in\n{text}");
    }

    for variable in module.globals() {
        assert!(!variable.is_declaration(), "{variable}");
        if variable.ty().address_space() == Some(3) {
            assert!(variable.users().iter().all(|user| user.is_instruction()), "{variable}");
        } else {
            assert!(variable.is_read_only() && !variable.is_externally_initialised(), "{variable}");
            assert!(!variable.initialiser().unwrap().to_string().contains("ptr"), "{variable}");
        }
    }

    let mut kernels = 0;
    for function in module.functions() {
        let is_kernel = function.attribute(AttributePlace::Function, KERNEL_ATTRIBUTE).is_some();
        kernels += usize::from(is_kernel);
        let is_exported = function.linkage() == Linkage::LLVMExternalLinkage;
        assert_eq!(is_exported, is_kernel || function.is_declaration(), "{}", function.name());
        assert!(!is_kernel || !function.is_used(), "{} is called", function.name());
        assert!(function.users().iter().all(|user| user.callee() == Some(function)), "{function}");
        for call in function.instructions().into_iter().filter(|at| at.is(Opcode::LLVMCall)) {
            let is_assembly = call.called_value().kind() == ValueKind::LLVMInlineAsmValueKind;
            assert!(is_assembly || call.callee().is_some(), "{call}");
        }
    }
    assert_eq!(kernels, (0..).map_while(|index| unit.entry(index)).count());

    for signature in &unit.kernels {
        let kernel = module.function(&signature.symbol).unwrap();
        assert_eq!(kernel.parameters().len(), signature.parameters.len());
        for (index, parameter) in (0..).zip(&signature.parameters) {
            let attribute = |name| kernel.attribute(AttributePlace::Parameter(index), name);
            let ty = kernel.parameter(index).ty();
            assert!(ty.member_count().is_none() && ty.address_space() != Some(3), "{parameter:?}");
            if let Some(bytes) = attribute("byval") {
                assert_eq!(bytes.ty(), context.int(8).array(parameter.ty.size()));
                assert_eq!(attribute("align").unwrap().number(), parameter.align);
            } else {
                assert_eq!(module.layout().size_of(ty), parameter.ty.size(), "{parameter:?}");
            }
        }
    }
}

/// What a back end would refuse the kernel for: each `LINE: REASON` that it reaches.
pub fn refusals(unit: &Unit, kernel: &str) -> Vec<String> {
    let context = Context::default();
    let module = parse(&context, unit);
    let signature = unit.kernels.iter().find(|signature| signature.name == kernel).expect(kernel);
    let mut pending = vec![module.function(&signature.symbol).unwrap()];
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some(function) = pending.pop() {
        for call in function.instructions() {
            let Some(callee) = call.callee() else { continue };
            if let Some(reason) = refusal(callee) {
                let line = call.source_lines().first().map_or(0, |at| at.line);
                found.push(format!("{line}: {reason}"));
            } else if seen.insert(callee) {
                pending.push(callee);
            }
        }
    }
    found
}

fn refusal(function: Value<'_>) -> Option<String> {
    if let Some(message) = function.attribute(AttributePlace::Function, UNSUPPORTED_ATTRIBUTE) {
        return Some(message.as_string().unwrap().1);
    }
    let name = function.name();
    let is_vendors = name.starts_with("llvm.nvvm.") || name.starts_with("llvm.amdgcn.");
    let is_known = name.starts_with("anywarp.") || (function.is_intrinsic() && !is_vendors);
    (function.is_declaration() && !is_known).then(|| format!("undefined {name}"))
}
