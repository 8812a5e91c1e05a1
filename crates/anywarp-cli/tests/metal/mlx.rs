//! Kernels that Apple's compiler built: those of the mlx-metal wheel.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::repository;

pub fn path() -> PathBuf {
    repository().join("target/mlx/mlx.metallib")
}

/// The library with only these kernels, which is quicker to read than one of 17,912.
pub fn library(names: &[&str]) -> Vec<u8> {
    static WHOLE: LazyLock<Vec<u8>> =
        LazyLock::new(|| fs::read(path()).expect("`.ci/setup --test` fetches Apple's kernels"));
    const HEADER_BYTES: usize = 88;
    let number = |bytes: &[u8]| u32::from_le_bytes(*bytes.first_chunk().unwrap()) as usize;
    let (mut list, mut modules) = ((names.len() as u32).to_le_bytes().to_vec(), Vec::<u8>::new());
    let (mut rest, mut found) = (&WHOLE[HEADER_BYTES + 4..], 0);
    while found < names.len() {
        let group = rest.split_off(..number(rest)).unwrap();
        let name = group[10..].split(|&byte| byte == 0).next().unwrap();
        if !names.iter().any(|it| it.as_bytes() == name) {
            continue;
        }
        let value_of = |tag: &[u8]| group.windows(4).position(|it| it == tag).unwrap() + 6;
        let (offset_at, size) = (value_of(b"OFFT") + 16, number(&group[value_of(b"MDSZ")..]));
        let offset = (modules.len() as u64).to_le_bytes();
        list.extend([&group[..offset_at], &offset, &group[offset_at + 8..]].concat());
        modules.extend(&WHOLE[number(&WHOLE[72..]) + number(&group[offset_at..])..][..size]);
        found += 1;
    }
    let section = [HEADER_BYTES + list.len(), modules.len()].map(|it| (it as u64).to_le_bytes());
    [&WHOLE[..72], section.as_flattened(), &list, &modules].concat()
}
