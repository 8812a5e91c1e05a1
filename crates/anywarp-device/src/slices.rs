//! Memory that many threads write. A `&mut [T]` cannot stand for it, since each would have one.
//!
//! The compiler takes both types as parameters by finding the `*mut [T]` inside.

use core::ops::Deref;
use core::ptr::slice_from_raw_parts_mut;

use crate::{builtins, global_id, thread_count};

/// A slice that other threads may be writing: a buffer, or a block's shared memory.
///
/// Indices are checked. What is `unsafe` is a data race: two threads must not use one element,
/// one of them writing it, unless a barrier that both take comes between.
#[derive(Debug)]
pub struct SharedSlice<T>(*mut [T]);

impl<T> Clone for SharedSlice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for SharedSlice<T> {}

impl<T> SharedSlice<T> {
    /// Every method that touches memory is `unsafe`, so this need not be.
    #[doc(hidden)]
    pub fn of_shared_memory(start: *mut u8, len: usize) -> Self {
        Self(slice_from_raw_parts_mut(start.cast(), len))
    }

    /// How many elements there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The address of the first element.
    pub fn as_mut_ptr(&self) -> *mut T {
        self.0.cast()
    }

    /// The element at `index`. Panics if there is none.
    ///
    /// # Safety
    ///
    /// It must not race with a write. In shared memory it must have been written.
    #[track_caller]
    pub unsafe fn read(&self, index: usize) -> T
    where
        T: Copy,
    {
        // SAFETY: the index is checked, and the caller rules out a race.
        unsafe { (*self.0)[index] }
    }

    /// Replaces the element at `index`, without dropping it. Panics if there is none.
    ///
    /// # Safety
    ///
    /// It must not race with a read or a write, and there must be no reference to the element.
    #[track_caller]
    pub unsafe fn write(&self, index: usize, value: T) {
        // SAFETY: the index is checked, and the caller rules out a race.
        unsafe { (&raw mut (*self.0)[index]).write(value) }
    }

    /// The elements as a slice, for iterators or for atomics.
    ///
    /// # Safety
    ///
    /// They must all have been written. While the slice is in use, no thread may write them
    /// except through atomics.
    pub unsafe fn as_slice(&self) -> &[T] {
        // SAFETY: the caller's promise is that of a shared reference.
        unsafe { &*self.0 }
    }
}

/// A buffer in which each thread has its own elements, to read and write safely.
///
/// Of a launch's `n` threads, the one whose [`global_id`] is `i` owns the elements `i`, `i + n`,
/// `i + 2n` and so on. The others can be reached through [`SharedSlice`], unsafely.
#[derive(Debug)]
pub struct Output<T>(SharedSlice<T>);

impl<T> Output<T> {
    /// The element at [`global_id`]. Panics if there is none.
    #[track_caller]
    pub fn own(&mut self) -> &mut T {
        // SAFETY: the index is checked and is no other thread's, and `self` cannot leave this one.
        unsafe { &mut (*self.0.0)[global_id()] }
    }

    /// The element at [`global_id`], if there is one.
    pub fn try_own(&mut self) -> Option<&mut T> {
        if global_id() < self.len() { Some(self.own()) } else { None }
    }

    /// All of the thread's elements with their indices, which cover the buffer with any grid.
    pub fn all_own(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let (start, len, mut next) = (self.as_mut_ptr(), self.len(), global_id());
        core::iter::from_fn(move || {
            let index = next;
            if index >= len {
                return None;
            }
            next += thread_count();
            // SAFETY: the index is in bounds, is no other thread's, and is given only once.
            Some((index, unsafe { &mut *start.add(index) }))
        })
    }
}

impl<T> Deref for Output<T> {
    type Target = SharedSlice<T>;

    fn deref(&self) -> &SharedSlice<T> {
        &self.0
    }
}

/// `shared![T; N]` is a [`SharedSlice`] of `N` elements in the block's shared memory.
///
/// Each place where it is written has memory of its own, which starts uninitialised in every block.
#[macro_export]
macro_rules! shared {
    ($element:ty; $len:expr) => {
        $crate::SharedSlice::<$element>::of_shared_memory(
            $crate::private::static_shared(
                const { ::core::mem::size_of::<$element>() * $len },
                const { ::core::mem::align_of::<$element>() },
            ),
            const { $len },
        )
    };
}

/// The shared memory whose size the launch gives, as whole elements. It starts uninitialised in
/// every block, and every call gives the same memory.
pub fn dynamic_shared<T>() -> SharedSlice<T> {
    const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 128) };
    let len = builtins::dynamic_shared_bytes() as usize / size_of::<T>();
    SharedSlice::of_shared_memory(builtins::dynamic_shared(), len)
}
