//! A driver that says no.

use std::collections::BTreeSet;

use anywarp::{Argument, Device, ErrorKind, Launch, Source};

use crate::playing::KERNELS;
use crate::stand_in::{Driver, assert_clean_run, command, options, with, with_each};
use crate::streams::queue;
use crate::support::{Capture, assert_error, run, run_once};

const UNKNOWN: i32 = 999;

/// Uses every part of a device. Gives 1 + 2 + 3, and what was printed.
fn scenario(name: &str) -> anywarp::Result<(Vec<i32>, String)> {
    let printed = Capture::default();
    let device = Device::open_with(name, &printed.attach(options()))?;
    let (module, stream) = (device.load(Source::cuda(KERNELS))?, device.stream()?);
    let (mut a, mut b) = (device.upload(&[9])?, device.zeros(1)?);
    module.write_global("total", &[1])?;
    let start = stream.record()?;
    stream.upload(vec![1], &mut a)?;
    queue(&stream, &module, "talk", &a, 8)?;
    stream.synchronize()?;
    queue(&stream, &module, "add", &a, 2)?;
    stream.copy(&a, &mut b)?;
    stream.wait_for(&start)?;
    stream.record()?.time_since(&start)?;
    start.has_happened()?;
    run_once(&module, "guarded", (&b, 1))?;
    run(&module.kernel("add")?, Launch::new(1, 1).shared_bytes(50 << 10), (&b, 3))?;
    let sum = stream.download(&b)?.wait()?;
    stream.synchronize()?;
    device.close()?;
    Ok((sum, printed.take()))
}

#[test]
fn a_failure_at_any_call_keeps_its_code_and_leaks_nothing() {
    let Some(driver) = Driver::of_child() else {
        return ["cuda", "hip"]
            .into_iter()
            .for_each(|family| assert_clean_run(&mut command(family)));
    };
    let (name, mut failed) = (format!("{}:0", driver.family), BTreeSet::new());
    for skipped in 0.. {
        let (live, _launches) = (driver.live(), driver.play_kernels());
        driver.fail_after(skipped, UNKNOWN);
        let result = scenario(&name);
        driver.fail_after(-1, 0);
        let call = driver.text("standin_failed_call");
        match &result {
            // A drop has nobody to tell.
            Ok(outcome) => assert_eq!(*outcome, (vec![6], "8".into()), "{call}"),
            Err(error) if error.kind() == ErrorKind::DeviceUnavailable => {
                assert!(error.to_string().contains("(999)"), "{error}");
            }
            Err(error) => {
                let refusal = error.driver().unwrap_or_else(|| panic!("{call}: {error}"));
                assert!(
                    refusal.code == UNKNOWN && call.starts_with(&refusal.call),
                    "{call}: {error}"
                );
                assert_eq!(refusal.name, driver.either("CUDA_ERROR_UNKNOWN", "hipErrorUnknown"));
            }
        }
        // If a drop cannot reach the GPU at all, it cannot give anything back.
        let reaching = ["cuCtxGetCurrent", "cuCtxPushCurrent_v2", "cuDeviceGet", "hipGetDevice"];
        assert!(
            driver.live() == live || (result.is_ok() && reaching.contains(&&*call)),
            "{call}: {result:?}"
        );
        assert_eq!(driver.text("standin_violations"), "", "{call}");
        if call.is_empty() {
            break;
        }
        failed.insert(call);
    }
    for part in ["Load", "Launch", "HtoD", "DtoH", "DtoD", "Elapsed", "Query", "Free", "Unload"] {
        assert!(failed.iter().any(|call| call.contains(part)), "{part}: {failed:?}");
    }
}

#[test]
fn a_crash_is_the_drivers_error_for_all_that_follows() {
    if let Some(driver) = Driver::of_child() {
        let (_launches, device) = (driver.play_kernels(), driver.open(0));
        let (module, stream) =
            (device.load(Source::cuda(KERNELS)).unwrap(), device.stream().unwrap());
        // SAFETY: the stand-in only pretends to crash.
        unsafe {
            stream.launch(&module.kernel("add").unwrap(), Launch::new(1, 1), (Argument::null(), 1))
        }
        .unwrap();
        let name =
            driver.either("CUDA_ERROR_ILLEGAL_ADDRESS (700)", "hipErrorIllegalAddress (700)");
        assert_error(stream.synchronize(), ErrorKind::Driver, &["StreamSynchronize", name]);
        assert_error(device.zeros::<u8>(1), ErrorKind::Driver, &[name]);
        return assert_eq!(driver.open(1).upload(&[5]).unwrap().to_vec().unwrap(), [5]);
    }
    ["cuda", "hip"].into_iter().for_each(|family| assert_clean_run(&mut command(family)));
}

#[test]
fn the_drivers_compiler_gives_its_log() {
    let ptx = |version, body| {
        Source::image(format!(
            ".version {version}\n.target sm_80\n.address_size 64\n.entry k() {{\n{body}\n}}"
        ))
    };
    with(&["cuda"], |driver| {
        let error = driver.open(0).load(ptx("7.8", "frobnicate;")).unwrap_err();
        let refusal = error.driver().unwrap();
        assert_eq!(
            (&*refusal.call, refusal.code, &*refusal.name),
            ("cuModuleLoadDataEx", 218, "CUDA_ERROR_INVALID_PTX")
        );
        assert!(refusal.log.contains("line 5") && refusal.log.contains("frobnicate"), "{error}");
        assert!(error.to_string().ends_with(&refusal.log));
        let words = ["CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "CUDA 13.0"];
        assert_error(driver.open(0).load(ptx("9.9", "ret;")), ErrorKind::Driver, &words);
    });
}

#[test]
fn host_functions_are_refused_by_name() {
    with_each(|driver| {
        let result = driver.open(0).load(Source::c("int one(void) { return 1; }"));
        assert_error(result, ErrorKind::Unsupported, &["host"]);
    });
}
