//! Finding GPUs, and sharing them with the rest of the process.

use anywarp::{Device, ErrorKind, Launch, Source};

use crate::playing::KERNELS;
use crate::stand_in::{Driver, assert_clean_run, command, options, with, with_each};
use crate::support::{assert_error, child_message, kernel, rerun, run};
use crate::tools::target_directory;

fn listed(family: &str) -> Vec<(String, bool, String)> {
    let all =
        Device::list(&options()).unwrap().into_iter().filter(|it| it.name.starts_with(family));
    all.map(|it| (it.name, it.available, it.description)).collect()
}

#[test]
fn each_gpu_is_listed_with_its_own_target_and_without_a_context() {
    with_each(|driver| {
        driver.calls();
        let found = listed(driver.family);
        assert!(!driver.calls().contains("Retain"));
        let targets = driver.either(["sm_90", "sm_80"], ["gfx942:sramecc+:xnack-", "gfx1100"]);
        assert_eq!(found.len(), 2);
        for (ordinal, ((name, is_available, description), target)) in
            (0..).zip(found.iter().zip(targets))
        {
            let device = driver.open(ordinal);
            assert!(
                *is_available && device.name() == name && name.ends_with(&format!(":{ordinal}"))
            );
            assert!(device.target().to_string().starts_with(target));
            let words = ["Stand-in", target, "8.0 GiB", driver.either("CUDA 13.0", "HIP 7.1")];
            assert!(words.iter().all(|word| description.contains(word)), "{description}");
        }
        assert_eq!(Device::best_with(&options()).unwrap().name(), found[0].0);
        let third = Device::open(&format!("{}:2", driver.family));
        assert_error(third, ErrorKind::DeviceUnavailable, &[&found[1].0]);
    });
}

#[test]
fn a_gpu_that_cannot_be_used_says_why() {
    if let Some(driver) = Driver::of_child() {
        let reason = std::env::var("REASON").unwrap();
        let (_, is_available, description) = &listed(driver.family)[0];
        assert!(!is_available && description.contains(&reason), "{description}");
        assert_error(Device::open(driver.family), ErrorKind::DeviceUnavailable, &[&reason]);
        return assert_eq!(Device::best().unwrap().name(), std::env::var("BEST").unwrap());
    }
    for (family, variable, value, reason, best) in [
        (
            "cuda",
            "STANDIN_CUDA_DEVICES",
            "",
            "finds no GPU: cuInit failed with CUDA_ERROR_NO_DEVICE",
            "cpu",
        ),
        ("cuda", "STANDIN_CUDA_VERSION", "10020", "too old: it has CUDA 10.2", "cpu"),
        ("cuda", "STANDIN_CUDA_DEVICES", "61,86", "sm_61", "cuda:1"),
        ("hip", "STANDIN_HIP_DEVICES", "", "finds no GPU", "cpu"),
        ("hip", "STANDIN_HIP_VERSION", "50731921", "too old: it is HIP 5.7", "cpu"),
        ("hip", "STANDIN_HIP_DEVICES", "gfx9999,gfx90a", "gfx9999", "hip:1"),
    ] {
        assert_clean_run(command(family).envs([
            (variable, value),
            ("REASON", reason),
            ("BEST", best),
        ]));
    }
}

#[test]
fn a_missing_or_broken_driver_is_named() {
    if let Some(reason) = child_message() {
        let (family, reason) = reason.split_once(' ').unwrap();
        return assert_error(Device::open(family), ErrorKind::DeviceUnavailable, &[reason]);
    }
    let sandbox = crate::support::Sandbox::new();
    sandbox.write("libamdhip64.so.7", "not a library");
    crate::tools::shell(&sandbox, "clang-22 -shared -x c /dev/null -o libcuda.so.1");
    let mut cases = vec!["cuda the driver is too old: it lacks cu"];
    // A real runtime would be found next.
    if !Device::list(&options()).unwrap().iter().any(|it| it.name.starts_with("hip:")) {
        cases.push("hip AMD's runtime cannot be loaded");
    }
    for reason in cases {
        assert_clean_run(rerun(reason).env("LD_LIBRARY_PATH", sandbox.path("")));
    }
}

#[test]
fn amds_real_runtime_has_every_symbol_and_finds_no_gpu() {
    if child_message().is_some() {
        // Symbols are looked up before the runtime is started.
        let words = ["finds no GPU", "hipInit failed with hipErrorNoDevice (100)"];
        return assert_error(Device::open("hip"), ErrorKind::DeviceUnavailable, &words);
    }
    let root = target_directory().join("conda/hip");
    assert!(root.exists(), "run .ci/setup --test");
    let hidden = [("ROCR_VISIBLE_DEVICES", "-1"), ("HIP_VISIBLE_DEVICES", "-1")];
    assert_clean_run(rerun("hip").env("LD_LIBRARY_PATH", root.join("lib")).envs(hidden));
}

#[test]
fn an_older_driver_gets_ptx_that_it_accepts() {
    if let Some(driver) = Driver::of_child() {
        let (launches, device) = (driver.play_kernels(), driver.open(0));
        let out = device.zeros::<i32>(1).unwrap();
        run(&kernel(&device, Source::cuda(KERNELS), "add"), Launch::new(1, 1), (&out, 1)).unwrap();
        return assert_eq!(launches.names(), ["add"]);
    }
    for (sm, version) in [("75", "11000"), ("90", "11080"), ("90", "12060"), ("120", "12080")] {
        let settings = [("STANDIN_CUDA_DEVICES", sm), ("STANDIN_CUDA_VERSION", version)];
        assert_clean_run(command("cuda").envs(settings));
    }
}

#[test]
fn launches_alternate_between_two_gpus_and_leave_the_callers_current() {
    with_each(|driver| {
        let (launches, devices) = (driver.play_kernels(), [driver.open(0), driver.open(1)]);
        let adds = devices.each_ref().map(|it| kernel(it, Source::cuda(KERNELS), "add"));
        let outs = devices.each_ref().map(|it| it.upload(&[100]).unwrap());
        let alternate = || {
            let before = driver.current();
            for at in [0, 1, 0, 1] {
                run(&adds[at], Launch::new(1, 1), (&outs[at], at as i32 + 1)).unwrap();
                assert_eq!(driver.current(), before);
            }
            assert_eq!(Vec::from_iter(launches.take().iter().map(|it| it.device)), [0, 1, 0, 1]);
        };
        alternate();
        driver.within(1, alternate);
        std::thread::scope(|scope| scope.spawn(alternate).join().unwrap());
        assert_eq!(outs.each_ref().map(|it| it.to_vec().unwrap()), [[106], [112]]);
        let crossed = run(&adds[0], Launch::new(1, 1), (&outs[1], 1));
        assert_error(crossed, ErrorKind::InvalidArgument, &["another device"]);
    });
}

#[test]
fn buffers_are_zeroed_aligned_and_written_without_being_fetched() {
    #[derive(Clone, Copy)]
    #[repr(C, align(4096))]
    struct Page([u8; 4096]);
    // SAFETY: it is all bytes.
    unsafe impl bytemuck::Zeroable for Page {}
    // SAFETY: as above.
    unsafe impl bytemuck::Pod for Page {}
    impl anywarp::Element for Page {}

    with_each(|driver| {
        let device = driver.open(0);
        assert_eq!(device.zeros::<u8>(1000).unwrap().to_vec().unwrap(), [0; 1000]);
        assert!(device.upload::<f64>(&[]).unwrap().to_vec().unwrap().is_empty());
        let mut pages = device.zeros::<Page>(2).unwrap();
        pages.modify(|pages| pages[1].0[4095] = 9).unwrap();
        assert_eq!(
            (pages.address() % 4096, driver.read(pages.address() + 8190, 2)),
            (0, vec![0, 9])
        );

        driver.calls();
        let mut buffer = device.upload(&[1, 2, 3]).unwrap();
        buffer.write(&[4, 5, 6]).unwrap();
        let calls = driver.calls();
        assert!(calls.contains("HtoD") && !calls.contains("DtoH") && !calls.contains("Memset"));
        assert_eq!(buffer.to_vec().unwrap(), [4, 5, 6]);
        assert_error(buffer.write(&[1]), ErrorKind::InvalidArgument, &["1 elements"]);

        let error = device.zeros::<u8>(1 << 40).unwrap_err();
        assert_eq!((error.kind(), error.driver().unwrap().code), (ErrorKind::OutOfMemory, 2));
        assert!(error.to_string().contains("1099511627776 bytes"), "{error}");
    });
}

#[test]
fn another_library_does_not_find_our_failure_as_hips_last_error() {
    with(&["hip"], |driver| {
        driver.open(0).zeros::<u8>(1 << 40).unwrap_err();
        assert_eq!(driver.call("hipGetLastError", 0, 0), 0);
    });
}

#[test]
fn asking_about_an_event_leaves_hips_last_error_to_another_library() {
    with(&["hip"], |driver| {
        let device = driver.open(0);
        let (from, mut to) = (device.zeros::<u8>(1).unwrap(), device.zeros(1).unwrap());
        let stream = device.stream().unwrap();
        stream.copy(&from, &mut to).unwrap();
        let event = stream.record().unwrap();
        let mut address = 0_u64;
        let place = (&raw mut address).expose_provenance() as u64;
        assert_eq!(driver.call("hipMalloc", place, 1 << 40), 2);
        assert!(!event.has_happened().unwrap());
        assert_eq!(driver.call("hipGetLastError", 0, 0), 2);
    });
}

#[test]
fn the_toolkits_stub_is_told_from_a_driver() {
    with(&["cuda"], |driver| {
        driver.fail_after(0, 34);
        assert_error(anywarp::Device::open("cuda"), ErrorKind::DeviceUnavailable, &["stub"]);
    });
}
