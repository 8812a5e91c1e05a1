// Added to the manual's crate of kernels.

#[repr(C)]
pub struct Padded(pub u8, pub u64, pub bool);

/// For the device and for the host.
pub fn wander(seed: u64) -> [u32; 4] {
    use rand_xoshiro::rand_core::{RngCore, SeedableRng};
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut next = || glam::Vec4::from_array([(); 4].map(|()| (random.next_u32() >> 20) as f32));
    let matrix = glam::Mat4::from_cols(next(), next(), next(), next());
    let moved = (matrix.inverse() * next()).normalize().clamp(-glam::Vec4::ONE, next() / 4096.0);
    let rounded = glam::Vec4::select(moved.cmplt(glam::Vec4::ZERO), (moved * 9.0).floor(), moved);
    rounded.to_array().map(f32::to_bits)
}

#[kernel]
fn wanders(first: Padded, r#loop: usize, mut out: Output<[u32; 4]>) {
    let seed = first.1 + u64::from(first.0) + u64::from(first.2);
    *out.own() = wander(seed + (r#loop + global_id()) as u64);
}

#[kernel]
fn between(between: usize, mut out: Output<u32>) {
    let i = thread_idx().x;
    *out.own() = barrier::pass_down(shared![u32; 32], i, i >= between);
}
