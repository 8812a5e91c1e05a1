//! Atomic floats. The atomic integers are those of `core::sync::atomic`.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

macro_rules! atomic_floats {
    ($($name:ident($float:ident in $integer:ty);)*) => {$(
        #[doc = concat!("An `", stringify!($float), "` that threads share.")]
        /// Its operations are relaxed: they order no other access.
        #[derive(Debug, Default)]
        #[repr(transparent)]
        pub struct $name($integer);

        impl $name {
            /// One that holds `value`.
            pub const fn new(value: $float) -> Self {
                Self(<$integer>::new(value.to_bits()))
            }

            /// The value.
            pub fn load(&self) -> $float {
                $float::from_bits(self.0.load(Ordering::Relaxed))
            }

            /// Replaces the value.
            pub fn store(&self, value: $float) {
                self.0.store(value.to_bits(), Ordering::Relaxed);
            }

            /// Adds to the value, and returns the old one.
            pub fn fetch_add(&self, value: $float) -> $float {
                #[cfg(anywarp)]
                unsafe extern "C" {
                    #[link_name = concat!("anywarp.rust.atomic.add.", stringify!($float))]
                    safe fn add(place: &$integer, value: $float) -> $float;
                }
                #[cfg(anywarp)]
                return add(&self.0, value);
                #[cfg(not(anywarp))]
                self.update(|old| old + value)
            }

            /// Keeps the lesser of the two values, and returns the old one. A NaN loses.
            pub fn fetch_min(&self, value: $float) -> $float {
                self.update(|old| old.min(value))
            }

            /// Keeps the greater of the two values, and returns the old one. A NaN loses.
            pub fn fetch_max(&self, value: $float) -> $float {
                self.update(|old| old.max(value))
            }

            fn update(&self, change: impl Fn($float) -> $float) -> $float {
                let (order, mut old) = (Ordering::Relaxed, self.load());
                loop {
                    let new = change(old).to_bits();
                    match self.0.compare_exchange(old.to_bits(), new, order, order) {
                        Ok(_) => return old,
                        Err(found) => old = $float::from_bits(found),
                    }
                }
            }
        }
    )*};
}

atomic_floats! {
    AtomicF32(f32 in AtomicU32);
    AtomicF64(f64 in AtomicU64);
}
