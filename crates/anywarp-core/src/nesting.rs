//! Bounds the recursion of reading a type that contains itself, which postcard leaves unbounded.

use std::cell::Cell;

use serde::de::{Deserialize, Deserializer, Error};

/// The front ends describe types to a depth of 20.
const DEEPEST: u32 = 64;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// For `deserialize_with`, on each field through which a type contains itself.
pub(crate) fn bounded<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<T, D::Error> {
    let depth = DEPTH.get();
    if depth == DEEPEST {
        return Err(D::Error::custom(format_args!("a value is nested over {DEEPEST} deep")));
    }
    DEPTH.set(depth + 1);
    let value = T::deserialize(input);
    DEPTH.set(depth);
    value
}

#[cfg(test)]
mod tests {
    use serde::Serialize;
    use serde::de::DeserializeOwned;

    use crate::protocol::{Request, Response};
    use crate::{CpuLevel, Field, Target, Type};

    /// Checks that `wrap` can be read 20 deep, and is refused 65 deep.
    fn assert_bounded<T: Serialize + DeserializeOwned>(core: fn() -> T, wrap: fn(T) -> T) {
        for (depth, is_read) in [(65, false), (20, true)] {
            let bytes = postcard::to_stdvec(&(0..depth).fold(core(), |it, _| wrap(it))).unwrap();
            assert_eq!(postcard::from_bytes::<T>(&bytes).is_ok(), is_read);
        }
    }

    #[test]
    fn every_type_that_contains_itself_is_bounded() {
        let opaque = || Type::Opaque { size: 1 };
        assert_bounded(opaque, |it| Type::Array { element: it.into(), count: 1 });
        assert_bounded(opaque, |it| Type::Length { of: 0, element: it.into() });
        assert_bounded(opaque, |ty| {
            let fields = Some(vec![Field { name: String::new(), offset: 0, ty }]);
            Type::Struct { name: String::new(), fields, size: 1 }
        });
        assert_bounded(
            || Request::Runtime(Target::Cpu(CpuLevel::V2)),
            |it| Request::Reflect { request: it.into(), with_ir: false },
        );
        assert_bounded(
            || Response::Explained(Vec::new()),
            |it| Response::Reflected { response: it.into(), stages: Vec::new() },
        );
    }
}
