//! The memory that holds one loaded module's globals.

use anywarp_core::StateLayout;

use crate::{Device, Error, Memory};

/// Allocates and initialises a module's state, or gives `None` if it has none.
pub fn new_state(
    device: &dyn Device,
    layout: &StateLayout,
) -> Result<Option<Box<dyn Memory>>, Error> {
    if layout.size == 0 {
        return Ok(None);
    }
    let malformed = || Error::bad_image("the layout of its globals is malformed");
    if !layout.align.is_power_of_two() {
        return Err(malformed());
    }
    let mut state = device.allocate(layout.size as usize, layout.align as usize)?;
    let address = state.address();
    let mut initialised = None;
    state.modify(&mut |bytes| initialised = initialise(bytes, address, layout))?;
    initialised.ok_or_else(malformed)?;
    Ok(Some(state))
}

fn initialise(state: &mut [u8], address: u64, layout: &StateLayout) -> Option<()> {
    let mut put = |offset: u64, bytes: &[u8]| {
        state.get_mut(offset as usize..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(())
    };
    for global in &layout.globals {
        put(global.offset, &global.initialiser)?;
    }
    for relocation in &layout.relocations {
        put(relocation.at, &address.wrapping_add_signed(relocation.target).to_le_bytes())?;
    }
    Some(())
}
