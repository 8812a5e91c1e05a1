//! Attributes of functions and of calls.

use llvm_sys::prelude::LLVMAttributeRef;

use crate::text::copy_text;
use crate::{Context, Type, Value};

crate::handle!(Attribute, LLVMAttributeRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributePlace {
    Function,
    Return,
    Parameter(u32),
}

impl AttributePlace {
    fn index(self) -> u32 {
        match self {
            Self::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Self::Return => llvm_sys::LLVMAttributeReturnIndex,
            Self::Parameter(index) => index + 1,
        }
    }
}

/// The number of one of LLVM's own attributes, or 0 for a free-form key.
fn kind_of(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Context {
    /// One of LLVM's own attributes, such as `noinline` (with a value of 0) or `align`.
    pub fn attribute(&self, name: &str, value: u64) -> Attribute<'_> {
        Attribute::wrap(llvm!(LLVMCreateEnumAttribute(self.raw, kind_of(name), value)))
    }

    /// One of LLVM's own attributes that holds a type, such as `byval`.
    pub fn type_attribute<'c>(&'c self, name: &str, ty: Type<'c>) -> Attribute<'c> {
        Attribute::wrap(llvm!(LLVMCreateTypeAttribute(self.raw, kind_of(name), ty.0)))
    }

    pub fn string_attribute(&self, key: &str, value: &str) -> Attribute<'_> {
        let (key_length, length) = (key.len() as u32, value.len() as u32);
        let (key, value) = (key.as_ptr().cast(), value.as_ptr().cast());
        Attribute::wrap(llvm!(LLVMCreateStringAttribute(self.raw, key, key_length, value, length)))
    }
}

impl<'c> Attribute<'c> {
    /// Of an attribute such as `align`.
    pub fn number(self) -> u64 {
        llvm!(LLVMGetEnumAttributeValue(self.0))
    }

    /// Of an attribute such as `byval`.
    pub fn ty(self) -> Type<'c> {
        Type::wrap(llvm!(LLVMGetTypeAttributeValue(self.0)))
    }

    /// The key and value of a string attribute; `None` for any other.
    pub fn as_string(self) -> Option<(String, String)> {
        (llvm!(LLVMIsStringAttribute(self.0)) != 0).then(|| {
            let (mut key_length, mut length) = (0, 0);
            let key = llvm!(LLVMGetStringAttributeKind(self.0, &mut key_length));
            let value = llvm!(LLVMGetStringAttributeValue(self.0, &mut length));
            (copy_text(key, key_length as usize), copy_text(value, length as usize))
        })
    }
}

/// Of functions and calls. A name is one of LLVM's own attributes, or else a string attribute's key.
impl<'c> Value<'c> {
    pub fn attribute(self, place: AttributePlace, name: &str) -> Option<Attribute<'c>> {
        let (at, key, length) = (place.index(), name.as_ptr().cast(), name.len() as u32);
        Attribute::wrap_nullable(match (self.is_function(), kind_of(name)) {
            (true, 0) => llvm!(LLVMGetStringAttributeAtIndex(self.0, at, key, length)),
            (true, kind) => llvm!(LLVMGetEnumAttributeAtIndex(self.0, at, kind)),
            (false, 0) => llvm!(LLVMGetCallSiteStringAttribute(self.0, at, key, length)),
            (false, kind) => llvm!(LLVMGetCallSiteEnumAttribute(self.0, at, kind)),
        })
    }

    pub fn attributes(self, place: AttributePlace) -> Vec<Attribute<'c>> {
        let at = place.index();
        let count = match self.is_function() {
            true => llvm!(LLVMGetAttributeCountAtIndex(self.0, at)),
            false => llvm!(LLVMGetCallSiteAttributeCount(self.0, at)),
        };
        let mut raw = vec![std::ptr::null_mut(); count as usize];
        match self.is_function() {
            true => llvm!(LLVMGetAttributesAtIndex(self.0, at, raw.as_mut_ptr())),
            false => llvm!(LLVMGetCallSiteAttributes(self.0, at, raw.as_mut_ptr())),
        }
        raw.into_iter().map(Attribute::wrap).collect()
    }

    pub fn add_attribute(self, place: AttributePlace, attribute: Attribute<'c>) {
        match self.is_function() {
            true => llvm!(LLVMAddAttributeAtIndex(self.0, place.index(), attribute.0)),
            false => llvm!(LLVMAddCallSiteAttribute(self.0, place.index(), attribute.0)),
        }
    }

    pub fn remove_attribute(self, place: AttributePlace, name: &str) {
        let (at, key, length) = (place.index(), name.as_ptr().cast(), name.len() as u32);
        match (self.is_function(), kind_of(name)) {
            (true, 0) => llvm!(LLVMRemoveStringAttributeAtIndex(self.0, at, key, length)),
            (true, kind) => llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, at, kind)),
            (false, 0) => llvm!(LLVMRemoveCallSiteStringAttribute(self.0, at, key, length)),
            (false, kind) => llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, at, kind)),
        }
    }
}
