//! The memory that one loaded module owns, and the host's side of the device runtime library.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anywarp_check::Heap;
use anywarp_core::runtime::{Placement, STATUS, STATUS_SUMMARY_BYTES, Sizes, Status};
use anywarp_core::{FaultKind, Relocation, StateLayout};

use crate::{Device, Error, Memory, Origin, Sink, print};

/// A module's globals, `printf` buffer and heap.
pub struct State {
    memory: Box<dyn Memory>,
    origin: Origin,
    /// Where `printf` records lie. Held from the start of a launch that uses the runtime library
    /// until its reports are cleared.
    output: Mutex<Range<usize>>,
    sink: Sink,
    /// What checked kernels use in place of the library's own records.
    checked_heap: Mutex<Heap>,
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
        for (at, run) in initial_runs(memory.address(), layout, &header).ok_or_else(malformed)? {
            memory.write(at, &run)?;
        }
        let (address, heap) =
            (memory.address(), placement.as_ref().map_or(0..0, |it| it.heap.clone()));
        let checked_heap =
            Heap::new(address + heap.start..address + heap.end, sizes.heap_bytes).into();
        let output = placement.map_or(0..0, |it| it.output.start as usize..it.output.end as usize);
        Ok(Some(Self { memory, origin: Origin::here(), output: output.into(), sink, checked_heap }))
    }

    pub fn memory(&self) -> &dyn Memory {
        &*self.memory
    }

    pub(crate) fn checked_heap(&self) -> MutexGuard<'_, Heap> {
        self.checked_heap.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Of a state that has the runtime library's part.
    pub(crate) fn status_addresses(&self) -> Range<u64> {
        let address = self.memory.address();
        address + STATUS.start as u64..address + STATUS.end as u64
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
        let status = match self.take_status() {
            Ok(Some(status)) => status,
            Ok(None) => return result,
            // After a crash the driver refuses everything, and the first refusal says most.
            Err(_) if matches!(result, Err(Error::Driver(_))) => return result,
            Err(error) => return Err(error),
        };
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

    /// A launch with nothing to report costs one small read.
    fn take_status(&self) -> Result<Option<Status>, Error> {
        let (clear, mut summary) = ([0; STATUS_SUMMARY_BYTES], [0; STATUS_SUMMARY_BYTES]);
        self.memory.read_into(STATUS.start, &mut summary)?;
        if summary == clear {
            return Ok(None);
        }
        let mut status = None;
        self.memory.read(STATUS, &mut |bytes| status = Status::read(bytes))?;
        self.memory.write(STATUS.start, &clear).map(|()| status)
    }
}

/// What a state starts with besides zeros, as offsets and bytes. Close pieces are joined, since
/// each write to a GPU is a round trip. `None` if one lies outside the state.
fn initial_runs(
    address: u64,
    layout: &StateLayout,
    header: &[u8],
) -> Option<Vec<(usize, Vec<u8>)>> {
    const WIDEST_GAP: usize = 64 << 10;
    let pointer = |it: &Relocation| (it.at, address.wrapping_add_signed(it.target).to_le_bytes());
    let pointers = Vec::from_iter(layout.relocations.iter().map(pointer));
    let mut pieces = vec![(0, header)];
    pieces.extend(layout.globals.iter().map(|it| (it.offset, &it.initialiser[..])));
    pieces.extend(pointers.iter().map(|(at, bytes)| (*at, &bytes[..])));
    pieces.retain(|(_, bytes)| !bytes.is_empty());
    // A relocation starts no earlier than its variable, so it stays after that.
    pieces.sort_by_key(|&(at, _)| at);
    let mut runs: Vec<(usize, Vec<u8>)> = Vec::new();
    for (at, bytes) in pieces {
        let end = at.checked_add(bytes.len() as u64).filter(|&end| end <= layout.size)? as usize;
        match runs.last_mut() {
            Some((start, run)) if at as usize <= *start + run.len() + WIDEST_GAP => {
                run.resize(run.len().max(end - *start), 0);
                run[at as usize - *start..end - *start].copy_from_slice(bytes);
            }
            _ => runs.push((at as usize, bytes.into())),
        }
    }
    Some(runs)
}
