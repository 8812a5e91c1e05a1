//! Safe calls into the C++ shim, whose interface is `shim/shim.h`.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::Range;

use anywarp_llvm::{Context, Module, Value};

#[repr(C)]
struct Bytes {
    start: *const u8,
    length: usize,
}

impl Bytes {
    fn lend(bytes: &[u8]) -> Self {
        Self { start: bytes.as_ptr(), length: bytes.len() }
    }

    /// # Safety
    ///
    /// The bytes must stay valid while the result is in use.
    unsafe fn view(&self) -> &[u8] {
        match self.length {
            0 => &[],
            // SAFETY: the caller promises that the bytes are valid.
            length => unsafe { std::slice::from_raw_parts(self.start, length) },
        }
    }
}

#[repr(C)]
struct Sink<'a> {
    buffer: &'a mut Vec<u8>,
    append: extern "C" fn(&mut Vec<u8>, Bytes),
}

impl<'a> Sink<'a> {
    fn new(buffer: &'a mut Vec<u8>) -> Self {
        extern "C" fn append(buffer: &mut Vec<u8>, bytes: Bytes) {
            // SAFETY: the shim lends the bytes for the length of this call.
            buffer.extend_from_slice(unsafe { bytes.view() });
        }
        Self { buffer, append }
    }
}

#[repr(u32)]
enum EntryKind {
    Absent,
    Directory,
    File,
}

#[repr(C)]
struct RawEntry {
    kind: EntryKind,
    device: u64,
    inode: u64,
    contents: Bytes,
}

#[repr(C)]
struct RawFiles {
    state: *mut c_void,
    look_up: extern "C" fn(*mut c_void, Bytes) -> RawEntry,
}

#[repr(C)]
struct RawEdit {
    start: u32,
    end: u32,
    at: u32,
    text: Bytes,
}

#[repr(C)]
struct Leniency {
    edits: *const RawEdit,
    count: usize,
}

#[repr(C)]
pub(crate) struct LinkResult {
    pub succeeded: bool,
    pub can_run_again: bool,
}

#[allow(improper_ctypes, reason = "C++ only hands the sink's buffer back")]
unsafe extern "C" {
    fn anywarp_clang_compile(
        context: *mut c_void,
        arguments: *const *const c_char,
        count: usize,
        path: Bytes,
        files: RawFiles,
        leniency: Option<&Leniency>,
        report: Sink<'_>,
    ) -> *mut c_void;
    fn anywarp_clang_list_names(
        arguments: *const *const c_char,
        count: usize,
        path: Bytes,
        files: RawFiles,
        names: Sink<'_>,
    ) -> bool;
    fn anywarp_clang_plan(
        arguments: *const *const c_char,
        count: usize,
        triple: Bytes,
        plan: Sink<'_>,
    );
    fn anywarp_expand_constant_users(constant: *mut c_void);
    fn anywarp_section(variable: *mut c_void) -> Bytes;
    fn anywarp_assume_preemptible(symbol: *mut c_void);
    fn anywarp_set_module_flag(function: *mut c_void, key: Bytes, value: u32);
    fn anywarp_missing_amd_features(intrinsic: Bytes, processor: Bytes, features: Sink<'_>);
    fn anywarp_lld_link(arguments: *const *const c_char, count: usize, log: Sink<'_>)
    -> LinkResult;
}

/// A device and an inode: equal for two paths exactly when they name the same thing.
pub(crate) type Identity = (u64, u64);

/// What lies at a path.
#[derive(Clone)]
pub(crate) enum Entry {
    Absent,
    Directory(Identity),
    File(Identity, Vec<u8>),
}

/// Answers clang's questions, and keeps the files that it is reading.
struct FileServer<'a> {
    look_up: &'a mut dyn FnMut(&[u8]) -> Entry,
    lent: Vec<Vec<u8>>,
}

extern "C" fn serve_file(server: *mut c_void, path: Bytes) -> RawEntry {
    // SAFETY: `run_clang` lends its server to the shim alone, and the shim lends the path for the
    // length of this call.
    let (server, path) = unsafe { (&mut *server.cast::<FileServer<'_>>(), path.view()) };
    let (kind, (device, inode), contents) = match (server.look_up)(path) {
        Entry::Absent => (EntryKind::Absent, (0, 0), Bytes::lend(&[])),
        Entry::Directory(identity) => (EntryKind::Directory, identity, Bytes::lend(&[])),
        Entry::File(identity, mut bytes) => {
            // clang's lexer stops at a NUL just past the end.
            bytes.push(0);
            let contents = Bytes { start: bytes.as_ptr(), length: bytes.len() - 1 };
            server.lent.push(bytes);
            (EntryKind::File, identity, contents)
        }
    };
    RawEntry { kind, device, inode, contents }
}

/// Tokens of the program that the parser gets as `;`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edit {
    pub start: usize,
    pub end: usize,
    /// Where it gets these words instead, which are names, brackets and `;`.
    pub statements: Option<(usize, &'static str)>,
}

impl Edit {
    pub fn blank(tokens: Range<usize>) -> Self {
        Self { start: tokens.start, end: tokens.end, statements: None }
    }

    /// `None` if there is no room for the `words` from `at` on.
    pub fn replace(tokens: Range<usize>, at: usize, words: &'static str) -> Option<Self> {
        let fits = at + words.split(' ').count() <= tokens.end;
        fits.then(|| Self { statements: Some((at, words)), ..Self::blank(tokens) })
    }
}

/// Compiles `path` with `clang -cc1` arguments. Returns the module unless there was an error, and
/// a report in JSON. With `edits`, which are in order and disjoint, missing headers are skipped.
pub(crate) fn run_clang<'c>(
    context: &'c Context,
    arguments: &[CString],
    path: &[u8],
    edits: Option<&[Edit]>,
    look_up: &mut dyn FnMut(&[u8]) -> Entry,
) -> (Option<Module<'c>>, Vec<u8>) {
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut server = FileServer { look_up, lent: Vec::new() };
    let files = RawFiles { state: (&raw mut server).cast(), look_up: serve_file };
    let raw_edit = |edit: &Edit| {
        let (at, words) = edit.statements.unwrap_or_default();
        let [start, end, at] = [edit.start, edit.end, at].map(|number| number as u32);
        RawEdit { start, end, at, text: Bytes::lend(words.as_bytes()) }
    };
    let edits = edits.map(|edits| Vec::from_iter(edits.iter().map(raw_edit)));
    let leniency = edits.as_ref().map(|it| Leniency { edits: it.as_ptr(), count: it.len() });
    let mut report = Vec::new();
    // SAFETY: all that is lent outlives the call, and the shim keeps none of it. The shim gives up
    // the module, which it made in `context`.
    let module = unsafe {
        let raw = anywarp_clang_compile(
            context.as_raw(),
            pointers.as_ptr(),
            pointers.len(),
            Bytes::lend(path),
            files,
            leniency.as_ref(),
            Sink::new(&mut report),
        );
        Module::from_raw(context, raw)
    };
    (module, report)
}

/// The identifiers that `path` spells once it is preprocessed and any `<<<`, each followed by a space.
/// There are none if that fails, or if the program is long.
pub(crate) fn list_names(
    arguments: &[CString],
    path: &[u8],
    look_up: &mut dyn FnMut(&[u8]) -> Entry,
) -> Option<Vec<u8>> {
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut server = FileServer { look_up, lent: Vec::new() };
    let files = RawFiles { state: (&raw mut server).cast(), look_up: serve_file };
    let (path, mut names) = (Bytes::lend(path), Vec::new());
    let sink = Sink::new(&mut names);
    // SAFETY: all that is lent outlives the call, and the shim keeps none of it.
    unsafe { anywarp_clang_list_names(pointers.as_ptr(), pointers.len(), path, files, sink) }
        .then_some(names)
}

/// The `-cc1` arguments that the clang `program` would use for `arguments`, without running it.
pub(crate) fn plan_clang(program: &CStr, triple: &str, arguments: &[&CStr]) -> Vec<Vec<u8>> {
    let pointers: Vec<_> = [&program].into_iter().chain(arguments).map(|it| it.as_ptr()).collect();
    let (triple, mut plan) = (Bytes::lend(triple.as_bytes()), Vec::new());
    // SAFETY: all that is lent outlives the call, and there is a first argument as the shim needs.
    unsafe { anywarp_clang_plan(pointers.as_ptr(), pointers.len(), triple, Sink::new(&mut plan)) };
    plan.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect()
}

/// Makes every instruction that uses `global` through a constant use it directly.
pub(crate) fn expand_constant_users(global: Value<'_>) {
    if global.is_constant() {
        // SAFETY: the handle is live, and is a constant as the shim requires.
        unsafe { anywarp_expand_constant_users(global.as_raw()) }
    }
}

/// Lets a declared function or variable lie in another object, at any distance.
pub(crate) fn assume_preemptible(symbol: Value<'_>) {
    if symbol.is_function() || symbol.is_global_variable() {
        // SAFETY: the handle is live, and is a global value as the shim requires.
        unsafe { anywarp_assume_preemptible(symbol.as_raw()) }
    }
}

/// The section that a variable names, or nothing.
pub(crate) fn section(variable: Value<'_>) -> Vec<u8> {
    if !variable.is_global_variable() {
        return Vec::new();
    }
    // SAFETY: the handle is a live variable, and its context keeps the bytes while they are copied.
    unsafe { anywarp_section(variable.as_raw()).view().to_vec() }
}

/// Sets an integer flag, in place of any that the module has under this key.
pub(crate) fn set_module_flag(module: &Module<'_>, key: &str, value: u32) {
    let Some(function) = module.functions().into_iter().next() else { return };
    // SAFETY: the handle is a live function of the module, and the shim copies the key.
    unsafe { anywarp_set_module_flag(function.as_raw(), Bytes::lend(key.as_bytes()), value) }
}

/// The features that an `llvm.amdgcn` intrinsic needs, or nothing if the processor has them or clang
/// does not know.
pub(crate) fn missing_amd_features(intrinsic: &str, processor: &str) -> String {
    let [intrinsic, processor] = [intrinsic, processor].map(|it| Bytes::lend(it.as_bytes()));
    let mut features = Vec::new();
    // SAFETY: all that is lent outlives the call, and the shim keeps none of it.
    unsafe { anywarp_missing_amd_features(intrinsic, processor, Sink::new(&mut features)) };
    String::from_utf8_lossy(&features).into_owned()
}

/// Runs lld, and returns what it printed as well.
///
/// # Safety
///
/// No other thread may be running lld, and no earlier run may have cleared `can_run_again`.
pub(crate) unsafe fn run_lld(arguments: &[CString]) -> (LinkResult, Vec<u8>) {
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let mut log = Vec::new();
    // SAFETY: the arguments and the log outlive the call, and the caller has lld to itself.
    let result =
        unsafe { anywarp_lld_link(pointers.as_ptr(), pointers.len(), Sink::new(&mut log)) };
    (result, log)
}
