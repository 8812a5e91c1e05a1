//! Decides whether an access or a use of the heap may go ahead.

use anywarp_core::cpu_abi::ALIGN;
use anywarp_core::stepped_abi::{Access, Effect, SiteKind};

use super::Checker;
use super::objects::{Kind, Object};
use crate::FindingKind;

/// Addresses below this come from adding to a null pointer.
const NEAR_NULL: u64 = 1 << 20;

/// Such as "write of 4 bytes".
pub(super) fn deed(access: &Access, bytes: u64) -> String {
    format!("{} of {}", verb(access), count_bytes(bytes))
}

pub(super) fn verb(access: &Access) -> &'static str {
    match access.effect {
        Effect::Read => "read",
        Effect::Write => "write",
        Effect::Update => "atomic update",
    }
}

fn count_bytes(bytes: u64) -> String {
    format!("{bytes} byte{}", if bytes == 1 { "" } else { "s" })
}

impl Checker<'_> {
    /// Gives the address to use.
    #[inline(always)]
    pub fn access(&mut self, site: u32, origin: u64, address: u64, value: u64) -> u64 {
        match self.take_shortcut(site, origin, address) {
            Some(()) => address,
            None => self.access_afar(site, origin, address, value),
        }
    }

    #[inline(never)]
    fn access_afar(&mut self, site: u32, origin: u64, address: u64, value: u64) -> u64 {
        match self.take_detour(site, origin, address) {
            Some(()) => address,
            None => self.examine(site, origin, address, value),
        }
    }

    #[inline(never)]
    fn examine(&mut self, site: u32, origin: u64, address: u64, value: u64) -> u64 {
        let SiteKind::Access(access) = &self.sites[site as usize].kind else { return address };
        match self.allows(site, access, origin, address, access.bytes, value) {
            true => address,
            false => self.harmless(access),
        }
    }

    /// Gives the length to use.
    pub fn range(&mut self, site: u32, origin: u64, address: u64, bytes: u64) -> u64 {
        let SiteKind::Access(access) = &self.sites[site as usize].kind else { return bytes };
        if bytes > 0 && self.allows(site, access, origin, address, bytes, 0) { bytes } else { 0 }
    }

    /// Zeros that nothing else uses.
    #[cold]
    fn harmless(&mut self, access: &Access) -> u64 {
        let (bytes, align) =
            (access.bytes as usize, (access.align as usize).clamp(1, ALIGN as usize));
        self.scratch.clear();
        self.scratch.resize(bytes + align, 0);
        self.scratch.as_mut_ptr().expose_provenance().next_multiple_of(align) as u64
    }

    #[inline(always)]
    fn allows(
        &mut self,
        site: u32,
        access: &Access,
        origin: u64,
        address: u64,
        bytes: u64,
        value: u64,
    ) -> bool {
        let meant = self.objects.meant(origin, address, bytes);
        let is_right = |object: &Object| {
            object.holds(address, bytes)
                && address & u64::from(access.align.saturating_sub(1)) == 0
                && object.kind != Kind::Freed
                && (object.kind != Kind::Constant || access.effect == Effect::Read)
        };
        let Some(object) = meant.filter(is_right) else {
            self.refuse(site, access, meant, address, bytes);
            return false;
        };
        if !matches!(object.kind, Kind::Private | Kind::Constant) {
            self.traces[self.thread].access = Some(site);
        }
        if let Some(region) = object.region {
            self.progress.watch(self.thread, access, address);
            match &mut self.journal {
                None => self.track(site, access, &object, address..address + bytes, value),
                Some(journal) if access.effect != Effect::Read && object.kind != Kind::Shared => {
                    journal.save(
                        &self.objects.regions[region as usize].addresses,
                        address..address + bytes,
                    );
                }
                Some(_) => {}
            }
        }
        self.learn(site, access, origin, address, &object);
        true
    }

    #[cold]
    fn refuse(
        &mut self,
        site: u32,
        access: &Access,
        meant: Option<Object>,
        address: u64,
        bytes: u64,
    ) {
        let deed = || deed(access, bytes);
        let Some(object) = meant else {
            return self.find(FindingKind::OutOfBounds, site, |_| match address < NEAR_NULL {
                true => format!("out-of-bounds {} at offset {address} of a null pointer", deed()),
                false => format!(
                    "out-of-bounds {} at {address:#x}, which is in no live buffer or variable",
                    deed()
                ),
            });
        };
        let at = |it: &Self| format!("{} at {}", deed(), it.objects.spot(&object, address));
        if object.kind == Kind::Freed {
            self.find_stale(FindingKind::UseAfterFree, site, object.start, |it| {
                format!("use after free: {}", at(it))
            });
        } else if !object.holds(address, bytes) {
            self.find(FindingKind::OutOfBounds, site, |it| {
                let size = if object.start == 0 {
                    "is null".into()
                } else {
                    format!("has {}", count_bytes(object.bytes))
                };
                let landed =
                    it.objects.around(address).next().filter(|_| !object.holds(address, 1));
                let landed =
                    landed.map(|other| format!("; it lands in {}", it.objects.name(&other)));
                format!("out-of-bounds {}, which {size}{}", at(it), landed.unwrap_or_default())
            });
        } else if object.kind == Kind::Constant && access.effect != Effect::Read {
            self.find(FindingKind::ReadOnly, site, |it| format!("{}, which is read-only", at(it)));
        } else {
            let needs = access.align;
            self.find(FindingKind::Misaligned, site, |it| {
                format!("misaligned {}: it must be aligned to {needs}", at(it))
            });
        }
    }

    /// With a note on who freed the allocation at `start`.
    fn find_stale(
        &mut self,
        kind: FindingKind,
        site: u32,
        start: u64,
        message: impl FnOnce(&Self) -> String,
    ) {
        self.find_between(kind, self.party(site, self.thread), None, |it| {
            let freer = it.objects.heap.around(start).and_then(|(_, it)| it.freed_by.clone());
            (message(it), freer.map(|who| (*who, "it was freed here".into())))
        });
    }

    pub fn allocate(&mut self, bytes: u64, align: u64) -> u64 {
        let Some(start) = self.objects.heap.allocate(bytes, align) else { return 0 };
        self.shadows.clear(self.objects.heap_region(), start..start + bytes);
        self.progress.note();
        start
    }

    pub fn free(&mut self, site: u32, address: u64) {
        let who = self.describe(self.party(site, self.thread));
        if address == 0 || self.objects.heap.free(address, || who) {
            return;
        }
        let found = self.objects.around(address).next();
        match found {
            Some(object) if object.kind == Kind::Freed && object.start == address => {
                self.find_stale(FindingKind::DoubleFree, site, address, |_| {
                    "double free of a heap allocation".into()
                });
            }
            _ => self.find(FindingKind::InvalidFree, site, |it| {
                let what =
                    found.map_or(format!("{address:#x}"), |found| it.objects.spot(&found, address));
                format!("invalid free of {what}, where no allocation starts")
            }),
        }
    }
}
