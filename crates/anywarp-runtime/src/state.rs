//! The memory that one loaded module owns, and the host's side of the device runtime library.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use anywarp_core::runtime::{Placement, STATUS, STATUS_SUMMARY_BYTES, Sizes, Status};
use anywarp_core::{FaultKind, StateLayout};

use crate::{Device, Error, Memory, Origin, Sink, print};

/// A module's globals, `printf` buffer and heap.
pub struct State {
    memory: Box<dyn Memory>,
    origin: Origin,
    /// Where `printf` records lie. Held from the start of a launch that uses the runtime library
    /// until its reports are cleared.
    output: Mutex<Range<usize>>,
    sink: Sink,
}

impl State {
    /// Allocates and initialises a module's state, or gives `None` if it has none.
    pub fn new(
        device: &dyn Device,
        layout: &StateLayout,
        sizes: Sizes,
        sink: Sink,
    ) -> Result<Option<Self>, Error> {
        if layout.size == 0 {
            return Ok(None);
        }
        let malformed = || Error::bad_image("the layout of its globals is malformed");
        if !layout.align.is_power_of_two() {
            return Err(malformed());
        }
        let place = |needs| Placement::new(layout.size, needs, sizes).ok_or_else(malformed);
        let placement = layout.runtime.map(place).transpose()?;
        let bytes = placement.as_ref().map_or(layout.size, Placement::total_bytes);
        let memory = device.allocate(bytes as usize, layout.align as usize)?;
        let header = placement.as_ref().map(Placement::header).unwrap_or_default();
        let mut initialised = None;
        memory.modify(0..layout.size as usize, &mut |bytes| {
            initialised = initialise(bytes, memory.address(), layout, &header);
        })?;
        initialised.ok_or_else(malformed)?;
        let output = placement.map_or(0..0, |it| it.output.start as usize..it.output.end as usize);
        Ok(Some(Self { memory, origin: Origin::here(), output: output.into(), sink }))
    }

    pub fn memory(&self) -> &dyn Memory {
        &*self.memory
    }

    /// Does a launch that uses the runtime library, and then passes on what it printed and explains
    /// its fault.
    pub(crate) fn with_reports(
        &self,
        launch: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.origin.check()?;
        let output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        let mut result = launch();
        let Some(status) = self.take_status()? else { return result };
        if let Err(Error::Fault(fault)) = &mut result
            && let Some(failure) = status.failure.filter(|_| fault.site.kind == FaultKind::Trap)
        {
            fault.explain(failure);
        }
        let filled = output.start..output.start + output.len().min(status.output_bytes as usize);
        let mut delivered = Ok(());
        self.memory.read(filled, &mut |records| {
            let capacity = output.len() as u64;
            delivered = print::deliver(records, status.lost_records, capacity, &self.sink);
        })?;
        result.and(delivered.map_err(|cause| Error::Output(cause.into())))
    }

    fn take_status(&self) -> Result<Option<Status>, Error> {
        let mut status = None;
        self.memory.modify(STATUS, &mut |bytes| {
            if bytes[..STATUS_SUMMARY_BYTES] != [0; STATUS_SUMMARY_BYTES] {
                status = Status::read(bytes);
                bytes[..STATUS_SUMMARY_BYTES].fill(0);
            }
        })?;
        Ok(status)
    }
}

fn initialise(state: &mut [u8], address: u64, layout: &StateLayout, header: &[u8]) -> Option<()> {
    let mut put = |offset: u64, bytes: &[u8]| {
        state.get_mut(offset as usize..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(())
    };
    put(0, header)?;
    for global in &layout.globals {
        put(global.offset, &global.initialiser)?;
    }
    for relocation in &layout.relocations {
        put(relocation.at, &address.wrapping_add_signed(relocation.target).to_le_bytes())?;
    }
    Some(())
}
