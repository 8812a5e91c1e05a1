//! Each side's reader of the conversation with `anywarp-compiler`.
//!
//! An input is one message. It is read as it is, and then behind a length that is right.

#![no_main]

use std::fmt::Debug;

use anywarp_core::protocol::{self, Greeting, Request, Response};
use anywarp_fuzz::{accepted, show};
use libfuzzer_sys::fuzz_target;
use serde::Serialize;
use serde::de::DeserializeOwned;

fuzz_target!(|input: &[u8]| {
    for bytes in [input, &[&(input.len() as u64).to_le_bytes(), input].concat()] {
        read::<Greeting>(bytes);
        match read(bytes) {
            Some(Request::Image(job) | Request::Explain(job)) => show(&job.target.to_string()),
            Some(Request::Runtime(target)) => show(&(target.to_string(), target.exact_test())),
            _ => {}
        }
        match read(bytes) {
            Some(Response::Image(image)) => show(&image.target.to_string()),
            Some(Response::Failed(error)) => show(&error.to_string()),
            _ => {}
        }
    }
});

/// What is read must come back the same when it is sent again.
fn read<T: Serialize + DeserializeOwned + Debug>(mut bytes: &[u8]) -> Option<T> {
    let sent = |message: &T| {
        let mut bytes = Vec::new();
        protocol::send(&mut bytes, message).unwrap();
        bytes
    };
    let message = accepted(protocol::receive(&mut bytes))?;
    let again = sent(&message);
    assert_eq!(sent(&protocol::receive(&mut &again[..]).unwrap()), again, "{message:?}");
    Some(message)
}
