//! Images that clang, ptxas and fatbinary build.

use anywarp::{Argument, Compiler, Emit, ErrorKind, Launch, Program, Source, constant};

use crate::stand_in::{options, with_each};
use crate::support::{Sandbox, assert_error, run};
use crate::tools::shell;

const SOURCE: &str = r#"
    #define KERNEL __attribute__((global)) void
    struct alignas(16) Record { char c; double d; int i; };
    __attribute__((device)) int counter = 5;
    __attribute__((constant)) float table[4] = {1, 2, 3, 4};
    extern "C" __attribute__((launch_bounds(128), amdgpu_flat_work_group_size(1, 128)))
    KERNEL scale(int n, float a, float *y, Record record, char c) {
        *y = a * table[n] + record.d + c + counter++;
    }
    namespace ns { template <class T> KERNEL clear() { counter = 0; } template KERNEL clear<int>(); }"#;

const NVIDIA: [&str; 4] = ["k.ptx", "k.cubin", "k.fatbin", "later.cubin"];
const COMPRESSED: [&str; 2] = ["lz4.fatbin", "zstd.fatbin"];
const AMD: [&str; 2] = ["k.hsaco", "k.hipfb"];

fn build() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", SOURCE);
    shell(
        &sandbox,
        "compile='clang-22 --cuda-device-only -nogpuinc -nogpulib -O2 -w'
        $compile --offload-arch=sm_80 --cuda-feature=+ptx78 -S k.cu -o k.ptx
        ptxas -arch=sm_80 k.ptx -o k.cubin
        ptxas -arch=sm_120 k.ptx -o later.cubin
        ptx=--image3=kind=ptx,sm=80,file=k.ptx cubin=--image3=kind=elf,sm=80,file=k.cubin
        fatbinary --create=k.fatbin $cubin $ptx
        fatbinary --create=lz4.fatbin --compress-all --compress-mode=speed $cubin
        fatbinary --create=zstd.fatbin --compress-all --compress-mode=size $cubin
        $compile -x hip --no-gpu-bundle-output --offload-arch=gfx1100 k.cu -o k.hsaco
        $compile -x hip --no-gpu-bundle-output --offload-arch=gfx90a k.cu -o other.hsaco",
    );
    // As clang's documentation of offload bundles lays them out.
    let entries = [
        ("host-x86_64-unknown-linux--", None),
        ("hipv4-amdgcn-amd-amdhsa--gfx90a", Some("other.hsaco")),
        ("hipv4-amdgcn-amd-amdhsa--gfx1100", Some("k.hsaco")),
    ];
    let (mut head, mut body) =
        ([&b"__CLANG_OFFLOAD_BUNDLE__"[..], &3_u64.to_le_bytes()].concat(), vec![]);
    for (id, file) in entries {
        let code = file.map_or(vec![], |file| std::fs::read(sandbox.path(file)).unwrap());
        head.extend([4096 + body.len(), code.len(), id.len()].map(usize::to_le_bytes).concat());
        head.extend(id.bytes());
        body.extend(code);
    }
    head.resize(4096, 0);
    sandbox.write("k.hipfb", [head, body].concat());
    sandbox
}

fn open(source: Source) -> anywarp::Result<Program> {
    Compiler::new(&options().compiler("/no/compiler/is/needed"))?.build(source)
}

#[test]
fn every_format_gives_its_parameters_and_variables_and_survives_damage() {
    let sandbox = build();
    for file in NVIDIA.into_iter().chain(COMPRESSED).chain(AMD) {
        let program = open(Source::file(sandbox.path(file)).unwrap()).unwrap();
        let scale = program.kernel("scale").unwrap();
        let layout = Vec::from_iter(scale.parameters.iter().map(|it| (it.offset, it.ty.size())));
        assert_eq!(layout, [(0, 4), (4, 4), (8, 8), (16, 32), (48, 1)], "{file}");
        assert_eq!((scale.max_block_threads, program.kernels().len()), (Some(128), 2), "{file}");
        assert!(program.kernel("ns::clear<int>").unwrap().parameters.is_empty());
        let mut globals = Vec::from_iter(program.globals().iter().map(|it| (&*it.name, it.size)));
        globals.sort();
        assert_eq!(globals, [("counter", 4), ("table", 16)], "{file}");
        let targets = match file {
            "later.cubin" => "sm_120",
            "k.hsaco" => "gfx1100",
            "k.hipfb" => "gfx90a gfx1100",
            _ => "sm_80",
        };
        assert_eq!(program.image_targets().unwrap().join(" "), targets);

        let compiler = Compiler::new(&options()).unwrap();
        let whole = std::fs::read(sandbox.path(file)).unwrap();
        for at in (0..whole.len()).step_by(whole.len() / 300 + 1) {
            let cut = compiler.build(Source::image(&whole[..at]));
            assert!(cut.is_err() || file == "k.ptx", "{file} cut at {at}");
            let mut changed = whole.clone();
            changed[at] ^= 0xd5;
            for error in
                [cut, compiler.build(Source::image(changed))].into_iter().filter_map(Result::err)
            {
                assert_eq!(error.kind(), ErrorKind::InvalidSource, "{error}");
            }
        }
    }
}

#[test]
fn ptx_is_read_as_people_write_it() {
    let ptx = "\u{feff}// .entry fake()\r\n.version 8.3 /* { */\r\n.target sm_80, debug\r\n.address_size 64\r\n\
        .file 1 \"a{b é.cu\"\r\n.extern .global .b8 elsewhere[];\r\n.global .texref texture;\r\n\
        .global .attribute(.managed) .align 8 .v2 .f32 pairs[0x3][2], pair;\r\n\
        .const .u16 open[][2] = {{1, 2}, {3, 4}, {5, 6}};\r\n.global .u64 first = generic(open) + 2;\r\n\
        .func (.param .b32 r) helper(.param .b32 x) { .global .u32 inner; { ret; } }\r\n\
        .entry k(.param .u8 flag, .param .align 8 .b8 big[5000], .param .u64 .ptr.global.align 16 p);\r\n\
        .visible .entry k(.param .u8 flag, .param .align 8 .b8 big[5000], .param .u64 .ptr.global.align 16 p)\r\n\
        .pragma \"nounroll\"; .reqntid 4, 2 { ret; }\r\n\0";
    let program = open(Source::image(ptx)).unwrap();
    let globals = Vec::from_iter(program.globals().iter().map(|it| (&*it.name, it.size)));
    assert_eq!(globals, [("pairs", 48), ("pair", 8), ("open", 12), ("first", 8)]);
    let [kernel] = program.kernels() else { panic!("{program:?}") };
    assert_eq!(kernel.to_string(), "k(.u8 flag, <5000 bytes> big, void *p)");
    assert_eq!((kernel.parameters[2].offset, kernel.required_block), (5008, Some([4, 2, 1])));

    // Parameters past 4 KiB have another attribute in a cubin.
    let sandbox = Sandbox::new();
    let entry = &ptx[ptx.find(".visible").unwrap()..ptx.len() - 1];
    sandbox.write("k.ptx", format!(".version 8.3\n.target sm_80\n.address_size 64\n{entry}"));
    shell(&sandbox, "ptxas -arch=sm_80 k.ptx -o k.cubin");
    let cubin = open(Source::file(sandbox.path("k.cubin")).unwrap()).unwrap();
    assert_eq!(cubin.kernels()[0].to_string(), "k(<1 byte>, <5000 bytes>, <8 bytes>)");
    assert_eq!(cubin.kernels()[0].required_block, Some([4, 2, 1]));
}

#[test]
fn what_is_no_image_or_needs_source_is_refused() {
    let ptx = ".version 7.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }";
    for (bytes, words) in [
        (b"__global__ void k() {}".to_vec(), "not PTX"),
        (vec![], "not PTX"),
        (ptx.replace("64", "32").into(), "address_size"),
        (ptx.replace("k()", "k(.param .b8 huge[99999999999])").into(), "take over"),
        (b"CCOB\x02\0\x01\0".to_vec(), "compressed"),
        (std::fs::read("/bin/sh").unwrap(), "for no GPU"),
    ] {
        assert_error(
            open(Source::image(bytes).path("k.co")),
            ErrorKind::InvalidSource,
            &["k.co", words],
        );
    }
    assert_error(open(Source::image(ptx).define("A", "1")), ErrorKind::InvalidOption, &["options"]);
    assert_error(
        open(Source::image(ptx).link(Source::cuda(""))),
        ErrorKind::InvalidOption,
        &["links"],
    );
    let compiled =
        open(Source::image(ptx)).unwrap().compile(&"sm_90".parse().unwrap(), None, Emit::Binary);
    assert_error(compiled, ErrorKind::Unsupported, &["compiled already"]);
    assert_error(
        Sandbox::new().device().load(Source::image(ptx)),
        ErrorKind::Unsupported,
        &["sm_80", "`cuda`"],
    );
}

#[test]
fn an_image_is_launched_with_checked_arguments_and_has_its_own_variables() {
    with_each(|driver| {
        let (sandbox, launches) = (build(), driver.watch());
        let device = driver.open_with(1, &options().specialize(true));
        let load = |file| device.load(Source::file(sandbox.path(file)).unwrap());
        let (y, record) = (device.zeros::<f32>(1).unwrap(), Vec::from_iter(1..=32));
        for file in driver.either(&NVIDIA[..3], &AMD) {
            let (other, module) = (load(file).unwrap(), load(file).unwrap());
            assert_eq!(module.read_global::<f32>("table").unwrap(), [1.0, 2.0, 3.0, 4.0]);
            module.write_global("counter", &[6]).unwrap();
            assert_eq!(driver.read(driver.global(c"counter"), 4), [6, 0, 0, 0]);
            assert_eq!(other.read_global::<i32>("counter").unwrap(), [5]);
            assert_error(
                module.write_global("table", &[0.0f32]),
                ErrorKind::InvalidArgument,
                &["takes 4"],
            );

            let (scale, one, record) =
                (module.kernel("scale").unwrap(), Launch::new(1, 1), Argument::bytes(&record));
            run(&scale, one, (constant(-2), 0.5f32, &y, record, 33_u8)).unwrap();
            let numbers = [(-2_i32).to_le_bytes(), 0.5f32.to_le_bytes()].concat();
            let expected =
                [numbers, y.address().to_le_bytes().into(), Vec::from_iter(1..=33)].concat();
            assert_eq!(launches.take()[0].arguments, expected, "{file}");

            let refused = ErrorKind::InvalidArgument;
            assert_error(
                run(&scale, one, (1, 0.5f64, &y, record, 0_u8)),
                refused,
                &["parameter 1"],
            );
            assert_error(run(&scale, one, (1, 0.5f32, 7, record, 0_u8)), refused, &["parameter 2"]);
            assert_error(run(&scale, one, (1, 0.5f32, &y, record)), refused, &["takes 5"]);
            assert_error(scale.prepare(Launch::new(1, 129)), ErrorKind::InvalidLaunch, &["128"]);
            module.unload().unwrap();
            assert_eq!(driver.live().matches("module").count(), 1);
            assert_error(run(&scale, one, (1, 0.5f32, &y, record, 0_u8)), ErrorKind::Closed, &[]);
        }
        let (other_part, words) = driver.either(
            ("later.cubin", ["(209)", "sm_120", "sm_80"]),
            ("other.hsaco", ["(209)", "gfx90a", "gfx1100"]),
        );
        assert_error(load(other_part), ErrorKind::Driver, &words);
        assert_error(load(driver.either("k.hsaco", "k.ptx")), ErrorKind::Unsupported, &["needs a"]);
        assert_eq!(device.compiler().compilations(), 0);
    });
}
