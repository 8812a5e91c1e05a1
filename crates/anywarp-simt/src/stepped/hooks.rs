//! Writing calls of the host's hooks, and numbering their sites.

use std::cell::RefCell;
use std::mem::offset_of;
use std::ops::Range;

use anywarp_core::stepped_abi::{Hook, Place, Site, SiteKind};
use anywarp_llvm::{AttributePlace, Builder, Module, Type, Value};

use crate::ir;

pub struct Hooks<'m, 'c> {
    pub module: &'m Module<'c>,
    /// The variable that holds the [`Place`].
    pub place: Value<'c>,
    sites: RefCell<Vec<Site>>,
}

/// Writes before one instruction, whose line its sites take.
pub struct Before<'a, 'c> {
    hooks: &'a Hooks<'a, 'c>,
    instruction: Value<'c>,
    pub builder: Builder<'c>,
}

impl<'m, 'c> Hooks<'m, 'c> {
    pub fn new(module: &'m Module<'c>) -> Self {
        let ty = module.context().int(64).array((size_of::<Place>() / 8) as u64);
        let place = module.add_global("anywarp.place", ty, 0);
        place.set_initialiser(ty.zero());
        place.internalise();
        Self { module, place, sites: RefCell::default() }
    }

    pub fn before<'a>(&'a self, instruction: Value<'c>) -> Before<'a, 'c> {
        Before {
            hooks: self,
            instruction,
            builder: Builder::before(self.module.context(), instruction),
        }
    }

    /// After the variables of `function`, which is defined.
    pub fn at_start_of<'a>(&'a self, function: Value<'c>) -> Before<'a, 'c> {
        let entry = function.entry_block().map(|it| it.instructions()).unwrap_or_default();
        let first = entry.into_iter().find(|it| !it.is(anywarp_llvm::Opcode::LLVMAlloca));
        self.before(first.unwrap_or(function))
    }

    /// The number that the next site will have.
    pub fn next_site(&self) -> u32 {
        self.sites.borrow().len() as u32
    }

    /// Numbers the inlined calls around an instruction.
    pub fn add_calls(&self, instruction: Value<'c>) -> Range<u32> {
        let (first, calls) = (self.next_site(), ir::locations(instruction).skip(1));
        let sites = calls.map(|at| Site { location: Some(at), kind: SiteKind::Other });
        self.sites.borrow_mut().extend(sites);
        first..self.next_site()
    }

    pub fn set_kind(&self, site: u32, kind: SiteKind) {
        self.sites.borrow_mut()[site as usize].kind = kind;
    }

    pub fn has_called(&self, hook: Hook) -> bool {
        self.module.function(&hook.symbol()).is_some()
    }

    pub fn take_sites(&self) -> Vec<Site> {
        self.sites.take()
    }
}

impl<'c> Before<'_, 'c> {
    pub fn place_field(&self, offset: usize, ty: Type<'c>) -> Value<'c> {
        self.builder.load(ty, self.builder.add_constant_bytes(self.hooks.place, offset as i64))
    }

    /// Pointers among the arguments may be in any address space.
    pub fn call(&self, hook: Hook, kind: SiteKind, arguments: &[Value<'c>]) -> Value<'c> {
        let (module, context) = (self.hooks.module, self.builder.context());
        let pointer = context.pointer(0);
        let result = match hook {
            Hook::Access | Hook::Allocate => pointer,
            Hook::Range | Hook::Recall | Hook::Take => context.int(64),
            Hook::Barrier | Hook::Warp | Hook::Rejoin | Hook::Space => context.int(32),
            _ => context.void(),
        };
        let mut all = vec![
            self.place_field(offset_of!(Place, run), pointer),
            context.const_i32(self.hooks.next_site()),
        ];
        self.hooks.sites.borrow_mut().push(Site { location: ir::location(self.instruction), kind });
        all.extend(arguments.iter().map(|&argument| match argument.ty().is_pointer() {
            true => self.builder.pointer_cast(argument, pointer),
            false => argument,
        }));
        let types = Vec::from_iter(all.iter().map(|argument| argument.ty()));
        let function = module.declare(&hook.symbol(), result.function(&types));
        function.add_attribute(AttributePlace::Function, context.attribute("nounwind", 0));
        self.builder.call(function, &all)
    }
}
