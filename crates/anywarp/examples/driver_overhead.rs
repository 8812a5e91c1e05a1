//! Measures what anywarp adds to a launch, beside the driver's own call in the same process.
//!
//! `driver_overhead cuda|hip[:N] [FILE]`, where FILE is a source or bundle that has the kernel below.

#![allow(clippy::print_stdout)]

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};
use std::time::Instant;

use anywarp::{Device, Emit, Launch, Source};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Handle = *mut c_void;
type Arguments = *const *const c_void;
#[rustfmt::skip]
type LaunchKernel = unsafe extern "C" fn(
    Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, Arguments, Arguments,
) -> c_int;

const SAXPY: &str = "
    __global__ void saxpy(int n, float a, const float *x, float *y) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] += a * x[i];
    }";
/// Few enough that the driver's queue does not fill.
const BATCH: u32 = 200;
const ROUNDS: usize = 201;

fn main() -> Result<()> {
    let mut words = std::env::args().skip(1);
    let device = Device::open(&words.next().ok_or("usage: driver_overhead cuda|hip[:N] [FILE]")?)?;
    let module = device.load(words.next().map_or(Ok(Source::cuda(SAXPY)), Source::file)?)?;
    let (kernel, stream) = (module.kernel("saxpy")?, device.stream()?);
    let (x, y) = (device.zeros::<f32>(32)?, device.zeros::<f32>(32)?);

    let driver = Driver::of(&device)?;
    let emit = if driver.is_cuda { Emit::Assembly } else { Emit::Binary };
    let load = |target: &str| {
        let code = module.program().compile(&target.parse()?, Some("saxpy"), emit)?.code;
        let code = [&code[..], b"\0"].concat().leak();
        driver.within(|| driver.load(code, &kernel.signature().symbol))
    };
    let (function, raw_stream) = match module.program().bundle_info() {
        Some(bundle) => {
            let prefix = if driver.is_cuda { "sm_" } else { "gfx" };
            let mut targets = bundle.targets.iter().filter(|it| it.starts_with(prefix));
            targets.find_map(|it| load(it).ok()).ok_or("the driver loads none of its images")?
        }
        None => load(&device.target().to_string())?,
    };
    let (n, a, addresses) = (32, 2.0f32, [x.address(), y.address()]);
    let pointers: [*const c_void; 4] = [
        (&raw const n).cast(),
        (&raw const a).cast(),
        (&raw const addresses[0]).cast(),
        (&raw const addresses[1]).cast(),
    ];

    // SAFETY: the types are the headers', and the kernel touches 32 elements of each buffer.
    let (raw_launch, raw_wait, queued, awaited) = unsafe {
        let launch: LaunchKernel = driver.find([c"cuLaunchKernel", c"hipModuleLaunchKernel"])?;
        let wait: unsafe extern "C" fn(Handle) -> c_int =
            driver.find([c"cuStreamSynchronize", c"hipStreamSynchronize"])?;
        (
            move |on| check(launch(function, 1, 1, 1, 32, 1, 1, 0, on, pointers.as_ptr(), null())),
            move |on| check(wait(on)),
            || Ok(stream.launch(&kernel, Launch::new(1, 32), (n, a, &x, &y))?),
            || Ok(kernel.launch(Launch::new(1, 32), (n, a, &x, &y))?),
        )
    };
    let mut times = [const { Vec::new() }; 4];
    for _ in 0..ROUNDS {
        driver.within(|| {
            times[0].push(time(|| raw_launch(raw_stream))?);
            raw_wait(raw_stream)?;
            times[2].push(time(|| raw_launch(null_mut()).and_then(|()| raw_wait(null_mut())))?);
            Ok(())
        })?;
        times[1].push(time(queued)?);
        stream.synchronize()?;
        times[3].push(time(awaited)?);
    }
    let [raw_queued, queued, raw_awaited, awaited] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("microseconds per launch on {}, the median of {ROUNDS} batches", device.name());
    println!("{:<18}{:>9}{:>9}{:>9}", "", "driver", "anywarp", "added");
    for (name, raw, ours) in [("queued", raw_queued, queued), ("waited for", raw_awaited, awaited)]
    {
        println!("{name:<18}{raw:>9.3}{ours:>9.3}{:>9.3}", ours - raw);
    }
    Ok(())
}

fn time(launch: impl Fn() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..BATCH).try_for_each(|_| launch())?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(BATCH))
}

fn check(code: c_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(format!("the driver answered {code}").into()) }
}

/// The library that anywarp has loaded for a device.
struct Driver {
    library: Handle,
    is_cuda: bool,
    ordinal: c_int,
}

impl Driver {
    fn of(device: &Device) -> Result<Self> {
        let (family, ordinal) = device.name().split_once(':').ok_or("it needs cuda or hip")?;
        let names = match family {
            "cuda" => &[c"libcuda.so.1"][..],
            _ => &[c"libamdhip64.so.7", c"libamdhip64.so.6", c"libamdhip64.so"],
        };
        // SAFETY: this only finds a library that is loaded.
        let find = |name: &&CStr| unsafe {
            libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD)
        };
        let library =
            names.iter().map(find).find(|it| !it.is_null()).ok_or("no driver is loaded")?;
        Ok(Self { library, is_cuda: family == "cuda", ordinal: ordinal.parse()? })
    }

    /// # Safety
    ///
    /// `F` is the type of CUDA's function and of HIP's.
    unsafe fn find<F>(&self, [cuda, hip]: [&CStr; 2]) -> Result<F> {
        let name = if self.is_cuda { cuda } else { hip };
        // SAFETY: the library is loaded, and the caller vouches for the type.
        unsafe {
            let address = libc::dlsym(self.library, name.as_ptr());
            let found = (!address.is_null()).then(|| std::mem::transmute_copy(&address));
            Ok(found.ok_or(format!("the driver lacks {name:?}"))?)
        }
    }

    /// With the GPU current. Elsewhere no context is, so anywarp pays for making it so.
    fn within<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        type Out<T> = unsafe extern "C" fn(*mut T, c_int) -> c_int;
        // SAFETY: the types are the headers', and the context stays retained.
        unsafe {
            if !self.is_cuda {
                check(self.find::<unsafe extern "C" fn(c_int) -> c_int>([c"hipSetDevice"; 2])?(
                    self.ordinal,
                ))?;
                return work();
            }
            let (mut device, mut context) = (0, null_mut());
            check(self.find::<Out<c_int>>([c"cuDeviceGet"; 2])?(&mut device, self.ordinal))?;
            check(self.find::<Out<Handle>>([c"cuDevicePrimaryCtxRetain"; 2])?(
                &mut context,
                device,
            ))?;
            check(self
                .find::<unsafe extern "C" fn(Handle) -> c_int>([c"cuCtxPushCurrent_v2"; 2])?(
                context,
            ))?;
            let result = work();
            check(self
                .find::<unsafe extern "C" fn(*mut Handle) -> c_int>([c"cuCtxPopCurrent_v2"; 2])?(
                &mut context,
            ))?;
            result
        }
    }

    /// Gives the kernel, and a stream that does not block.
    fn load(&self, code: &[u8], symbol: &str) -> Result<(Handle, Handle)> {
        let ([mut module, mut function, mut stream], symbol) =
            ([null_mut(); 3], CString::new(symbol)?);
        // SAFETY: the types are the headers', and the code is anywarp's, ended by a NUL.
        unsafe {
            let load: unsafe extern "C" fn(
                *mut Handle,
                *const u8,
                c_uint,
                Handle,
                Handle,
            ) -> c_int = self.find([c"cuModuleLoadDataEx", c"hipModuleLoadDataEx"])?;
            let get: unsafe extern "C" fn(*mut Handle, Handle, *const c_char) -> c_int =
                self.find([c"cuModuleGetFunction", c"hipModuleGetFunction"])?;
            let create: unsafe extern "C" fn(*mut Handle, c_uint) -> c_int =
                self.find([c"cuStreamCreate", c"hipStreamCreateWithFlags"])?;
            check(load(&mut module, code.as_ptr(), 0, null_mut(), null_mut()))?;
            check(get(&mut function, module, symbol.as_ptr()))?;
            check(create(&mut stream, 1))?;
        }
        Ok((function, stream))
    }
}
