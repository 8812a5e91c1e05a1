// `println!` of numbers and strings, which the host formats, gives what the same code prints there.
//
// run: --kernel plain --grid 1 --block 1 -- -42 2.675 3000000000
// prints: {-42} 2.675 3000000000 né"e true ß 100%d
// prints: 2.675 2.675e20 "né\"e" 'ß' -42 -0.0
// prints: |   -42|-42   | -42  |***-42|-00042|+3000000000|-0000042|éé-42éé|-00042|
// prints: |ffffffd6|0xB2D05E00|0b10110010110100000101111000000000|26264057000|ffffffd6|0xb2d05e00|3e9|d6|
// prints: |2.675|      2.7|+3|0000002.67|2.675e0|2.7E0|2.67    |00inf|
// prints: |né"e  |  né"e|né|"né\"e"|  true  |ß  |n  |
// prints: |  2.675|2.6750000|      2.7|-42-42|
// prints: one line

#![no_std]
use anywarp_device::prelude::*;

#[kernel]
fn plain(n: i32, x: f32, big: u64) {
    let (text, yes, letter, width) = ("né\"e", n < 0, 'ß', n.unsigned_abs() as usize / 6);
    println!("{{{n}}} {x} {big} {text} {yes} {letter} 100%d");
    println!("{x:?} {:?} {text:?} {letter:?} {:?} {:?}", x * 1e20, &&n, -0.0 * x);
    println!("|{n:6}|{n:<6}|{n:^6}|{n:*>6}|{n:06}|{big:+}|{n:+08}|{n:é^7}|{n:<06}|");
    println!("|{n:x}|{big:#X}|{big:#018b}|{big:o}|{n:x?}|{big:#06x?}|{big:e}|{:02x}|", n as u8);
    println!("|{x:.3}|{x:9.1}|{x:+.0}|{x:010.2}|{x:e}|{x:.1E}|{x:<8.2?}|{:05}|", x / 0.0);
    println!("|{text:6}|{text:>6}|{text:.2}|{text:9?}|{yes:^8}|{letter:03}|{:3}|", "n");
    println!("|{x:width$}|{x:.width$}|{1:0$.2$}|{3}{3}|", width + 2, x, 1, n as i8);
    print!("one ");
    print!("line");
    println!();
}
