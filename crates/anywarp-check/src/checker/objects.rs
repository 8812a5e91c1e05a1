//! All the memory that a launch may touch, and which piece of it a pointer belongs to.

use std::ops::Range;

use anywarp_core::stepped_abi::{Home, Origin, Variable};
use rustc_hash::FxHashMap;

use super::heap::Heap;
use crate::{Kernel, Launch};

/// A buffer, a variable or an allocation.
#[derive(Clone, Copy)]
pub(super) struct Object {
    pub start: u64,
    pub bytes: u64,
    pub kind: Kind,
    /// `None` if no two threads can race on it.
    pub region: Option<u32>,
    /// Its index among the kernel's variables.
    variable: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Global,
    Shared,
    Constant,
    Private,
    Allocated,
    Freed,
}

/// Objects that overlap, as views of one array may. They share a history of accesses.
pub(super) struct Region {
    pub addresses: Range<u64>,
    members: Vec<usize>,
}

pub(crate) struct Objects<'a> {
    variables: &'a [Variable],
    /// The kernel's variables, then the device's other buffers.
    fixed: Vec<Object>,
    /// Ascending and disjoint, but for the last, which is the heap.
    pub(super) regions: Vec<Region>,
    pub(super) heap: &'a mut Heap,
    /// Each thread's watched variables.
    privates: Vec<Vec<Object>>,
    pub(super) thread: usize,
    /// By address, each stored pointer that lies outside what it came from, with that origin.
    strays: FxHashMap<u64, (u64, u64)>,
}

impl Object {
    #[inline]
    pub fn holds(&self, address: u64, bytes: u64) -> bool {
        bytes <= self.bytes && address.wrapping_sub(self.start) <= self.bytes - bytes
    }

    fn new(addresses: Range<u64>, kind: Kind, region: Option<u32>) -> Self {
        let Range { start, end } = addresses;
        Self { start, bytes: end - start, kind, region, variable: None }
    }

    fn addresses(&self) -> Range<u64> {
        self.start..self.start + self.bytes
    }
}

fn of_variable(kernel: &Kernel, launch: &Launch<'_>, index: usize) -> Object {
    let argument = |at: u64, bytes: usize| {
        let found = launch.arguments.get(at as usize..at as usize + bytes).unwrap_or_default();
        found.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    };
    let (address, size) = (kernel.addresses[index], launch.sizes.get(index).copied().unwrap_or(0));
    let (start, bytes, kind) = match kernel.description.variables[index].home {
        Home::Nowhere => (0, 0, Kind::Constant),
        Home::Buffer { argument: at } => (argument(at, 8), size, Kind::Global),
        Home::Local { argument: at } => (address + argument(at, 4), size, Kind::Shared),
        Home::DynamicShared if address == 0 => (0, 0, Kind::Shared),
        Home::DynamicShared => (address, launch.dynamic_shared_bytes.into(), Kind::Shared),
        Home::Shared { bytes } => (address, bytes, Kind::Shared),
        Home::Constant { bytes } => (address, bytes, Kind::Constant),
        Home::State { offset, bytes } => (launch.state + offset, bytes, Kind::Global),
    };
    Object { start, bytes, kind, region: None, variable: Some(index as u32) }
}

impl<'a> Objects<'a> {
    pub fn shared_ranges(kernel: &Kernel, launch: &Launch<'_>) -> Vec<Range<u64>> {
        let all = (0..kernel.addresses.len()).map(|index| of_variable(kernel, launch, index));
        all.filter(|it| it.kind == Kind::Shared).map(|it| it.addresses()).collect()
    }

    pub(super) fn new(
        kernel: &'a Kernel,
        launch: &Launch<'_>,
        heap: &'a mut Heap,
        threads: usize,
    ) -> Self {
        let variables = &kernel.description.variables[..];
        let mut fixed =
            Vec::from_iter((0..variables.len()).map(|it| of_variable(kernel, launch, it)));
        // The state is one of the device's allocations, but only its variables may be touched.
        let others = launch.buffers.iter().filter(|buffer| !buffer.contains(&launch.state));
        fixed.extend(others.map(|buffer| Object::new(buffer.clone(), Kind::Global, None)));

        let mut ascending =
            Vec::from_iter((0..fixed.len()).filter(|&index| fixed[index].bytes > 0));
        ascending.sort_by_key(|&index| fixed[index].start);
        let mut regions = Vec::<Region>::new();
        for index in ascending {
            let addresses = fixed[index].addresses();
            match regions.last_mut().filter(|last| addresses.start < last.addresses.end) {
                Some(last) => {
                    last.addresses.end = last.addresses.end.max(addresses.end);
                    last.members.push(index);
                }
                None => regions.push(Region { addresses, members: vec![index] }),
            }
        }
        for (at, region) in (0..).zip(&regions) {
            let needs_history = |&index: &usize| match fixed[index].kind {
                Kind::Constant => false,
                Kind::Shared => true,
                _ => {
                    kernel.description.writes_anywhere
                        || variables.get(index).is_some_and(|it| it.is_written)
                }
            };
            let history = region.members.iter().any(needs_history).then_some(at);
            region.members.iter().for_each(|&index| fixed[index].region = history);
        }
        regions.push(Region { addresses: heap.addresses(), members: Vec::new() });
        let privates = vec![Vec::new(); threads];
        Self { variables, fixed, regions, heap, privates, thread: 0, strays: FxHashMap::default() }
    }

    /// For the running thread.
    pub fn begin_private(&mut self, addresses: Range<u64>, parameter: Option<u32>) {
        let object = Object { variable: parameter, ..Object::new(addresses, Kind::Private, None) };
        self.privates[self.thread].push(object);
    }

    pub fn end_privates(&mut self, count: usize) {
        let privates = &mut self.privates[self.thread];
        privates.truncate(privates.len().saturating_sub(count));
    }

    pub(super) fn heap_region(&self) -> usize {
        self.regions.len() - 1
    }

    /// The object that an access is meant for, whether or not it stays inside.
    #[inline]
    pub(super) fn meant(&self, origin: u64, address: u64, bytes: u64) -> Option<Object> {
        match Origin::from_bits(origin) {
            Origin::Variable(index) => self.fixed.get(index as usize).copied(),
            Origin::Address(base) => self.meant_from(base, address, bytes),
        }
    }

    /// A pointer belongs to what it points into or just past. One that was made elsewhere may also
    /// point outside everything, and be brought back by an index.
    fn meant_from(&self, base: u64, address: u64, bytes: u64) -> Option<Object> {
        let holding = |at: u64| self.around(at).find(|it| it.holds(address, bytes));
        let before = base.wrapping_sub(1);
        (holding(base).or_else(|| holding(before)))
            .or_else(|| self.around(base).chain(self.around(before)).next())
            .or_else(|| holding(address).or_else(|| self.around(address).next()))
    }

    /// The objects that have a byte at this address. An empty allocation has its first.
    pub(super) fn around(&self, address: u64) -> impl Iterator<Item = Object> {
        let private =
            self.privates[self.thread].iter().rev().find(|it| it.holds(address, 1)).copied();
        let allocation = self.heap.around(address).map(|(addresses, it)| {
            let kind = if it.freed_by.is_some() { Kind::Freed } else { Kind::Allocated };
            Object::new(addresses, kind, Some(self.heap_region() as u32))
        });
        let regions = if private.is_some() { &[] } else { &self.regions[..self.heap_region()] };
        let region = regions.get(regions.partition_point(|it| it.addresses.end <= address));
        let members = region.into_iter().flat_map(|it| &it.members).map(|&index| self.fixed[index]);
        private.into_iter().chain(allocation).chain(members.filter(move |it| it.holds(address, 1)))
    }

    pub fn remember(&mut self, origin: u64, pointer: u64, address: u64) {
        let is_inside = origin == pointer
            || self.meant(origin, pointer, 0).is_none_or(|it| it.holds(pointer, 0));
        if !is_inside {
            self.strays.insert(address, (pointer, origin));
        } else if !self.strays.is_empty() {
            self.strays.remove(&address);
        }
    }

    pub fn recall(&self, pointer: u64, address: u64) -> u64 {
        self.strays.get(&address).filter(|it| it.0 == pointer).map_or(pointer, |it| it.1)
    }

    /// Such as "parameter `y`".
    pub(super) fn name(&self, object: &Object) -> String {
        let Some(index) = object.variable else {
            return match object.kind {
                Kind::Private => "a private variable".into(),
                Kind::Allocated | Kind::Freed => "a heap allocation".into(),
                _ => "a buffer that is not an argument".into(),
            };
        };
        let Variable { name, home, .. } = &self.variables[index as usize];
        // A kernel's own variables are named after it, in C++'s way or OpenCL's.
        let own_name =
            name.rsplit_once(")::").or_else(|| name.split_once('.')).map_or(&**name, |it| it.1);
        match home {
            Home::Buffer { .. } | Home::Local { .. } | Home::Nowhere if name.is_empty() => {
                format!("parameter {index}")
            }
            Home::Buffer { .. } | Home::Local { .. } | Home::Nowhere => {
                format!("parameter `{name}`")
            }
            Home::DynamicShared => "dynamic shared memory".into(),
            Home::Shared { .. } => format!("shared variable `{own_name}`"),
            _ if name.is_empty() || name.starts_with(['.', '_']) && name.contains('.') => {
                "a constant".into()
            }
            Home::Constant { .. } => format!("constant `{own_name}`"),
            Home::State { .. } => format!("global variable `{own_name}`"),
        }
    }

    /// Such as "offset 8 of parameter `y`".
    pub(super) fn spot(&self, object: &Object, address: u64) -> String {
        format!("offset {} of {}", address.wrapping_sub(object.start) as i64, self.name(object))
    }
}
