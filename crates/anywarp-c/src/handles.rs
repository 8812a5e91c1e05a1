//! The table behind the handles.
//!
//! A handle has a pointer's type, so that C compilers check it, but is a number that is never used
//! twice. A bad one is therefore only a failed look-up. A call holds its objects, so another thread
//! may release them meanwhile.

use std::any::Any;
use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt::Display;
use std::ptr;
use std::sync::{Arc, Mutex, Once, PoisonError, RwLock, RwLockWriteGuard};

use rustc_hash::FxBuildHasher;

use crate::cancel;
use crate::status::anywarp_status::ANYWARP_ERROR_INVALID_HANDLE;
use crate::status::{Failure, Result, anywarp_status, boundary};

/// No address of a user's process has these upper bits, so no real pointer is taken for a handle.
const FIRST: usize = 0xa9a9 << 48;

pub(crate) trait Object: Any + Send + Sync {
    /// Such as "a device".
    const KIND: &str;

    /// The device that `anywarp_device_cancel` reaches through this object's handle.
    fn to_cancel(&self) -> Option<&anywarp::Device> {
        None
    }
}

struct Table {
    objects: HashMap<usize, (&'static str, Arc<dyn Any + Send + Sync>), FxBuildHasher>,
    next: usize,
}

static TABLE: RwLock<Table> =
    RwLock::new(Table { objects: HashMap::with_hasher(FxBuildHasher), next: FIRST });

pub(crate) fn add<T: Object>(object: T) -> *mut T {
    let object = Arc::new(object);
    let mut table = write();
    let handle = table.next;
    table.next += 1;
    object.to_cancel().into_iter().for_each(|device| cancel::add(handle, device));
    table.objects.insert(handle, (T::KIND, object));
    ptr::without_provenance_mut(handle)
}

/// `name` is the subject of the message for a bad handle.
pub(crate) fn get<T: Object>(handle: *const T, name: impl Display) -> Result<Arc<T>> {
    let table = TABLE.read().unwrap_or_else(PoisonError::into_inner);
    let Some((kind, object)) = table.objects.get(&handle.addr()) else {
        return Err(table.missing(handle.addr(), name));
    };
    Arc::clone(object).downcast().map_err(|_| {
        let message = format!("{name} is {kind}, and must be {}", T::KIND);
        Failure::new(ANYWARP_ERROR_INVALID_HANDLE, message)
    })
}

/// Like [`get`], where null stands for a default.
pub(crate) fn optional<T: Object>(handle: *const T, name: &str) -> Result<Option<Arc<T>>> {
    (!handle.is_null()).then(|| get(handle, name)).transpose()
}

impl Table {
    fn missing(&self, handle: usize, name: impl Display) -> Failure {
        let problem = match handle {
            0 => "is null",
            _ if (FIRST..self.next).contains(&handle) => "has been released",
            _ => "is not a handle",
        };
        Failure::new(ANYWARP_ERROR_INVALID_HANDLE, format_args!("{name} {problem}"))
    }
}

fn write() -> RwLockWriteGuard<'static, Table> {
    static FORKS: Once = Once::new();
    // SAFETY: the functions live as long as the library, which is never unloaded.
    FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(hold), Some(let_go), Some(let_go)) });
    TABLE.write().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// Held across `fork`, so that the child does not inherit a lock from a thread that is gone.
    static HELD: Cell<Option<RwLockWriteGuard<'static, Table>>> = const { Cell::new(None) };
}

extern "C" fn hold() {
    _ = HELD.try_with(|held| held.set(Some(write())));
}

extern "C" fn let_go() {
    _ = HELD.try_with(Cell::take);
}

/// A value whose methods take and return it, behind a handle that stays the same.
pub(crate) struct Builder<T>(Mutex<Option<T>>);

impl<T: Clone> Builder<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(Some(value)))
    }

    pub fn change(&self, change: impl FnOnce(T) -> T) -> Result<()> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        *slot = Some(change(slot.take().ok_or_else(lost)?));
        Ok(())
    }

    pub fn copy(&self) -> Result<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone().ok_or_else(lost)
    }
}

fn lost() -> Failure {
    Failure::new(anywarp_status::ANYWARP_ERROR_INTERNAL, "an earlier bug lost this handle's value")
}

/// Gives back a handle of any type. Handles may be released in any order: an object lasts while
/// another object or a running call needs it.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_release(handle: *const c_void) -> anywarp_status {
    boundary(|| {
        let mut table = write();
        let object = table.objects.remove(&handle.addr());
        let object = object.ok_or_else(|| table.missing(handle.addr(), "`handle`"))?;
        cancel::remove(handle.addr());
        // Destructors may run now, and call back into the library.
        drop(table);
        drop(object);
        Ok(())
    })
}
