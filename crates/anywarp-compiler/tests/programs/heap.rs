//! `malloc`, `free`, `new` and `delete`.

use anywarp_core::runtime::Sizes;

use crate::support::*;

fn with_heap(source: &str, heap_bytes: u64) -> Loaded {
    Loaded::with_sizes(&job("k.cu", source), Sizes { heap_bytes, ..Sizes::default() })
}

#[test]
fn the_heap_has_the_size_that_was_set() {
    let source = "__global__ void k(long *sizes) {
          for (int i = 0; i < 4; i++) { void *p = malloc(sizes[i]); sizes[i] = p != nullptr; free(p); }
        }";
    for (heap_bytes, mut sizes, expected) in [
        (4096, [4096, 4097, -1, 0], [1, 0, 0, 1]),
        (0, [0, 1, 16, i64::MIN], [0; 4]),
        (1, [1, 16, 17, 0], [1, 1, 0, 1]),
    ] {
        ok(with_heap(source, heap_bytes).try_run("k", [1, 1], &mut sizes));
        assert_eq!(sizes, expected, "{heap_bytes}");
    }
}

/// Each thread keeps a few blocks filled with its own number, and replaces them at random.
#[test]
fn blocks_never_overlap_and_all_memory_comes_back() {
    let source = "#include <new>
        __global__ void churn(long *full) {
          unsigned id = blockIdx.x * blockDim.x + threadIdx.x, seed = id * 2654435761u + 1;
          unsigned *held[4] = {}, words[4] = {};
          for (int round = 0; round < 204; round++) {
            seed = seed * 1664525 + 1013904223;
            int slot = round < 200 ? seed >> 30 : round - 200;
            for (unsigned i = 0; held[slot] && i < words[slot]; i++) assert(held[slot][i] == id + i);
            free(held[slot]), held[slot] = nullptr;
            if (round >= 200) continue;
            words[slot] = (seed >> 8 & 255) >> (seed >> 16 & 7);
            size_t align = size_t(16) << (seed >> 20 & 3) * (round % 3);
            held[slot] = (unsigned *)operator new(4 * words[slot], std::align_val_t(align));
            assert(size_t(held[slot]) % align == 0);
            if (!held[slot]) atomicAdd((unsigned long long *)full, 1);
            for (unsigned i = 0; held[slot] && i < words[slot]; i++) held[slot][i] = id + i;
          }
        }
        __global__ void whole(long *out) { void *p = malloc(1 << 15); *out = p != nullptr; free(p); }";
    let (loaded, mut full) = (with_heap(source, 1 << 15), [0]);
    ok(loaded.try_run("churn", [16, 64], &mut full));
    assert!((1..100_000).contains(&full[0]), "the heap was full {} times", full[0]);
    assert_eq!(loaded.run("whole"), [1]);
}

#[test]
fn new_constructs_or_gives_null_and_objects_outlive_a_launch() {
    let source = "#include <new>
        __device__ int live;
        struct Base { __device__ Base() { live++; } __device__ virtual ~Base() { live--; } };
        struct alignas(256) Derived : Base { char bytes[300]; };
        __device__ Base *kept;
        __global__ void make(long *out) {
          kept = new Derived;
          out[0] = size_t(kept) % 256, out[1] = !new Base[1000], out[2] = !new (std::nothrow) char[9000];
          Base *few = new Base[3];
          out[3] = live;
          delete[] few;
        }
        __global__ void destroy(long *out) { delete kept; out[0] = live, out[1] = !!new char[4096]; }";
    let loaded = with_heap(source, 4096);
    assert_eq!(loaded.run("make"), [0, 1, 1, 4]);
    assert_eq!(loaded.run("destroy"), [0, 1]);
}

#[test]
fn an_invalid_free_is_a_fault_and_spoils_nothing() {
    let source = "__global__ void k(long *choice) {
          char *before = (char *)malloc(64), *p = (char *)malloc(64), *all[] = {p, p + 16, p + 1, (char *)choice};
          free(before), free(p);
          free(all[*choice]);
        }
        __global__ void whole(long *out) { *out = malloc(4096) != nullptr; }";
    let loaded = with_heap(source, 4096);
    for choice in 0..4 {
        let fault = loaded.try_run("k", [1, 1], &mut [choice]).unwrap_err();
        assert_has(&fault, "k.cu:4:");
        assert_has(&fault, "not a live allocation");
    }
    assert_eq!(loaded.run("whole"), [1]);
}
