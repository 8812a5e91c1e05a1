// Replaces the manual's program.

use anywarp::{Device, Launch};

mod generated {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

fn main() -> anywarp::Result<()> {
    let device = Device::open("cpu")?;
    let all = generated::Kernels::load(&device)?;
    let (mut bits, mut passed) = (device.zeros(256)?, device.zeros(64)?);
    let first = generated::Padded::new(2, 1 << 40, 1);
    // SAFETY: both kernels keep to their buffers.
    unsafe {
        all.wanders.launch(Launch::new(4, 64), first, 4, &mut bits)?;
        all.between.launch_on(&device.stream()?, Launch::new(1, 64), 32, &mut passed)?;
    }
    let on_host = Vec::from_iter((0..256).map(|i| kernels::wander((1 << 40) + 7 + i)));
    assert_eq!(bits.to_vec()?, on_host);
    assert_eq!(passed.to_vec()?, Vec::from_iter((32..64).chain([0; 32])));
    println!("the device agrees");
    Ok(())
}
