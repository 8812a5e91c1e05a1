//! Input of the kinds that the fuzz targets make, which once crashed a parser or kept it busy.

use anywarp::{ErrorKind, Launch, Source};

use crate::support::{Sandbox, assert_error};

#[test]
fn inline_ptx_with_no_meaning_is_refused_in_a_short_message() {
    let device = Sandbox::new().device();
    let many_registers = format!(".reg .b32 {}b;", "a<4096>, ".repeat(20_000));
    for (text, quoted) in [(r"add.u32 \0, 1;", r"add.u32 \0, 1"), (&many_registers, ".reg .b32")] {
        let source = Source::cuda(format!(r#"__global__ void k() {{ asm("{text}"); }}"#));
        let result = device.load(source).unwrap().kernel("k").unwrap().prepare(Launch::new(1, 1));
        assert!(result.as_ref().is_err_and(|error| error.to_string().len() < 1000));
        assert_error(result, ErrorKind::Unsupported, &[quoted, "only on NVIDIA"]);
    }
}

#[test]
fn a_small_image_cannot_ask_for_endless_reading() {
    let words = |words: &[u64]| Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes()));
    // Each entry is the whole file.
    let offload = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &words(&[2, 0, 80, 0, 0, 80, 0])].concat();
    // Each entry is a cubin that expands to 1 GiB.
    let entries = words(&[2 | 64 << 32, 0, 0, 0, 0, 0x8000, 0, 1 << 30]).repeat(17);
    let fatbin = [words(&[0xba55_ed50 | 16 << 48, entries.len() as u64]), entries].concat();
    for (image, problem) in [(offload, "overlap"), (fatbin, "over 16 GiB")] {
        let result = Sandbox::new().compiler().build(Source::image(image));
        assert_error(result, ErrorKind::InvalidSource, &[problem]);
    }
}
