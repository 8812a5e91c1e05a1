//! Playing kernels for a stand-in driver, which executes none itself.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::{Arc, Mutex};

use crate::stand_in::{Driver, number};

/// A launch whose turn has come.
#[derive(Clone, Debug)]
pub struct Seen {
    pub kernel: String,
    pub arguments: Vec<u8>,
    pub stream: usize,
    pub device: c_int,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stack_bytes: u32,
}

#[repr(C)]
struct RawLaunch {
    kernel: *const c_char,
    arguments: *const u8,
    argument_bytes: usize,
    stream: usize,
    device: c_int,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    stack_bytes: u32,
}

#[derive(Clone, Default)]
pub struct Launches(Arc<Mutex<Vec<Seen>>>);

impl Launches {
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    pub fn names(&self) -> Vec<String> {
        self.take().into_iter().map(|seen| seen.kernel).collect()
    }
}

impl Seen {
    /// The little-endian number of `size` bytes at an offset in the arguments.
    pub fn number(&self, at: usize, size: usize) -> u64 {
        number(&self.arguments[at..at + size])
    }

    /// The same in the hidden argument, whose 32 bytes come last.
    pub fn hidden(&self, at: usize, size: usize) -> u64 {
        self.number(self.arguments.len() - 32 + at, size)
    }
}

impl Driver {
    /// Has `kernel` play every launch. It returns false to crash.
    pub fn play(self, kernel: impl Fn(&Seen) -> bool + Send + 'static) -> Launches {
        type Player = (Box<dyn Fn(&Seen) -> bool + Send>, Launches);
        unsafe extern "C" fn turn(player: *mut c_void, launch: *const RawLaunch) -> bool {
            // SAFETY: the player is leaked below, and the launch is whole during this call.
            let ((kernel, launches), seen) = unsafe {
                let RawLaunch { stream, device, grid, block, shared_bytes, stack_bytes, .. } =
                    *launch;
                let kernel = CStr::from_ptr((*launch).kernel).to_str().unwrap().into();
                let arguments =
                    (0..(*launch).argument_bytes).map(|at| *(*launch).arguments.add(at)).collect();
                (
                    &*player.cast::<Player>(),
                    Seen {
                        kernel,
                        arguments,
                        stream,
                        device,
                        grid,
                        block,
                        shared_bytes,
                        stack_bytes,
                    },
                )
            };
            let has_survived = kernel(&seen);
            launches.0.lock().unwrap().push(seen);
            has_survived
        }
        type Turn = unsafe extern "C" fn(*mut c_void, *const RawLaunch) -> bool;
        let launches = Launches::default();
        let player: *mut Player = Box::into_raw(Box::new((Box::new(kernel), launches.clone())));
        // SAFETY: the type is the one in control.cpp.
        unsafe {
            self.find::<unsafe extern "C" fn(Turn, *mut c_void)>("standin_play")(
                turn,
                player.cast(),
            )
        };
        launches
    }

    /// Records launches, which do nothing.
    pub fn watch(self) -> Launches {
        self.play(|_| true)
    }

    /// Plays the kernels of [`KERNELS`], as `gpu_abi` and `runtime` in anywarp-core describe.
    pub fn play_kernels(self) -> Launches {
        self.play(move |seen| {
            let (address, value) = (seen.number(0, 8), seen.number(8, 4) as u32);
            match &*seen.kernel {
                "add" if address == 0 => return false,
                "add" => {
                    let sum = number(&self.read(address, 4)) as u32 + value;
                    self.write(address, &sum.to_le_bytes());
                }
                "guarded" => {
                    let record = seen.hidden(8, 8);
                    assert_eq!(self.read(record, 28), [0; 28]);
                    let fault = if value == 0 { [1_u32, 2, 3, 4, 5, 6, 7] } else { [0; 7] };
                    self.write(record, bytemuck::bytes_of(&fault));
                }
                "talk" => {
                    let (state, text) =
                        (seen.hidden(0, 8), b"\x12\0\0\0s\x01\x02\0\0\0%di\x04\x01\0\0\0");
                    let record = [&text[..], &value.to_le_bytes()].concat();
                    assert_eq!(self.read(state + 32, 32), [0; 32]);
                    self.write(state + number(&self.read(state, 8)), &record);
                    self.write(state + 40, &(record.len() as u64).to_le_bytes());
                }
                other => panic!("{other}"),
            }
            true
        })
    }
}

pub const KERNELS: &str = r#"
    __device__ int total = 7;
    extern "C" __global__ void add(int *out, int value) { *out += value; }
    extern "C" __global__ void guarded(int *out, int value) { if (!value) __builtin_trap(); }
    extern "C" __global__ void talk(int *out, int value) { printf("%d", value); total++; }"#;
