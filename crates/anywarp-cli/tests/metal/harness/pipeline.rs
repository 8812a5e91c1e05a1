//! Launching a compiled kernel. What Metal's validation layer would abort on is a panic.

use std::any::Any;
use std::ffi::{CStr, c_char};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anywarp_runtime::metal::{Binding, Buffer, Dispatch, Limits, Pipeline};
use anywarp_runtime::{DriverError, Error};
use libc::{PROT_NONE, PROT_READ, PROT_WRITE};

use super::THREADGROUP_BYTES;
use super::memory::Mapping;
use super::module::Module;

/// As in threads.c.
#[repr(C)]
#[derive(Default)]
struct Launch {
    threadgroups: [u32; 3],
    threads: [u32; 3],
    buffers: [u64; 31],
    threadgroup_memory: [[u64; 2]; 31],
}

pub struct Compiled {
    module: Module,
    static_threadgroup_bytes: u64,
    run: unsafe extern "C" fn(&Launch) -> *const c_char,
    _library: libloading::Library,
}

impl Compiled {
    pub fn load(path: &Path, module: Module) -> Self {
        // SAFETY: the library holds threads.c, whose functions have these types.
        unsafe {
            let library = libloading::Library::new(path).unwrap();
            let size = library.get::<extern "C" fn() -> u64>(b"harness_static_threadgroup_bytes");
            let static_threadgroup_bytes = size.unwrap()().next_multiple_of(16);
            let run = *library.get(b"harness_run").unwrap();
            Self { module, static_threadgroup_bytes, run, _library: library }
        }
    }

    fn validate(&self, dispatch: &Dispatch<'_>) {
        assert!(!dispatch.threadgroups.contains(&0) && !dispatch.threads.contains(&0));
        assert!(u64::from(dispatch.threads.iter().product::<u32>()) <= self.module.most_threads);
        for &(index, least) in &self.module.buffers {
            match &dispatch.bindings.iter().find(|it| it.0 == index).expect("it is bound").1 {
                Binding::Null => assert_eq!(least, 0),
                Binding::Buffer { buffer, offset } => {
                    assert!(offset + least.max(1) <= buffer.length());
                }
                Binding::Bytes(bytes) => assert!(least.max(1) <= bytes.len()),
            }
        }
        for index in &self.module.threadgroup_memory {
            assert!(dispatch.threadgroup_memory.iter().any(|it| it.0 == *index));
        }
        let lengths = || dispatch.threadgroup_memory.iter().map(|it| it.1);
        assert!(lengths().all(|length| length % 16 == 0));
        assert!(self.static_threadgroup_bytes + lengths().sum::<u64>() <= THREADGROUP_BYTES);
    }
}

fn own(buffer: &dyn Buffer) -> &Mapping {
    (buffer as &dyn Any).downcast_ref().unwrap()
}

impl Pipeline for Compiled {
    fn limits(&self) -> Limits {
        let static_threadgroup_bytes = self.static_threadgroup_bytes;
        Limits { simd_width: 32, threads: self.module.most_threads, static_threadgroup_bytes }
    }

    unsafe fn run(&self, dispatch: &Dispatch<'_>) -> Result<Duration, Error> {
        static ONE_LAUNCH: Mutex<()> = Mutex::new(());
        self.validate(dispatch);
        let _turn = ONE_LAUNCH.lock().unwrap();
        let Dispatch { threadgroups, threads, .. } = *dispatch;
        let mut launch = Launch { threadgroups, threads, ..Launch::default() };
        let mut resident: Vec<_> = dispatch.resident.iter().map(|it| own(&**it)).collect();
        let mut temporaries = Vec::new();
        let mut temporary = |bytes: &[u8], access| {
            let mapping = Mapping::holding(bytes);
            mapping.allow(access);
            let address = mapping.gpu_address();
            temporaries.push(mapping);
            address
        };
        for (index, binding) in dispatch.bindings {
            launch.buffers[*index] = match *binding {
                Binding::Null => 0,
                Binding::Buffer { buffer, offset } => {
                    resident.push(own(buffer));
                    buffer.gpu_address() + offset as u64
                }
                Binding::Bytes(bytes) => temporary(bytes, PROT_READ),
            };
        }
        for &(index, length) in dispatch.threadgroup_memory {
            let start = temporary(&vec![0; length.max(1) as usize], PROT_READ | PROT_WRITE);
            launch.threadgroup_memory[index] = [start, length];
        }

        resident.iter().for_each(|it| it.allow(PROT_READ | PROT_WRITE));
        let start = Instant::now();
        // SAFETY: the caller vouches for the kernel. The result is null or a string literal.
        let problem = unsafe { (self.run)(&launch).as_ref().map(|text| CStr::from_ptr(text)) };
        let time = start.elapsed();
        resident.iter().for_each(|it| it.allow(PROT_NONE));
        let Some(problem) = problem else { return Ok(time) };
        Err(Error::Driver(Box::new(DriverError {
            call: "commit",
            code: 1,
            name: "harness".into(),
            description: problem.to_string_lossy().into(),
            log: String::new(),
            out_of_memory: false,
        })))
    }
}
