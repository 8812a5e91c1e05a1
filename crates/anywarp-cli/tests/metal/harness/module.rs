//! Makes a module of AIR, in LLVM 14's text, one that threads.c can run. What it knows of the
//! kernel comes from `air.kernel`, as Metal's knowledge does.

use std::collections::HashMap;

use super::lockstep::mark_blocks;

const THREADGROUP_SPACE: u64 = 3;

pub struct Module {
    pub text: String,
    /// The index of each buffer, and the least that must be bound there.
    pub buffers: Vec<(usize, usize)>,
    pub threadgroup_memory: Vec<usize>,
    pub most_threads: u64,
}

/// The fields of a metadata node.
struct Node<'a>(Vec<&'a str>);

impl<'a> Node<'a> {
    fn after(&self, key: &str) -> Option<&'a str> {
        self.0.iter().skip_while(|field| **field != key).nth(1).copied()
    }

    fn number(&self, key: &str) -> Option<u64> {
        self.after(key)?.parse().ok()
    }
}

/// A string or number without its markings.
fn bare(field: &str) -> &str {
    let number = field.strip_prefix("i32 ").filter(|it| it.parse::<u64>().is_ok());
    number.or_else(|| field.strip_prefix("!\"")?.strip_suffix('"')).unwrap_or(field)
}

impl Module {
    pub fn adapt(text: &str, name: &str) -> Self {
        let nodes: HashMap<_, _> = text.lines().filter_map(|it| it.split_once(" = !{")).collect();
        let node = |id: &str| {
            let fields = nodes[id].strip_suffix('}').unwrap().split_terminator(", ");
            Node(fields.map(bare).collect())
        };
        let kernel = node(node("!air.kernel").0[0]).0;
        let at = kernel.iter().position(|field| field.ends_with(&format!("* @{name}"))).unwrap();
        let mut bounds = kernel[at + 3..].iter().map(|id| node(id));
        let mut module = Self {
            text: with_marks(text, name),
            buffers: Vec::new(),
            threadgroup_memory: Vec::new(),
            most_threads: bounds
                .find_map(|it| it.number("air.max_work_group_size"))
                .unwrap_or(1024),
        };
        let arguments: Vec<_> = node(kernel[at + 2]).0.into_iter().map(node).collect();
        let function = kernel[..=at].join(", ").replace(&format!("@{name}"), "@harness.kernel");
        module.add_start(&function, &arguments);
        module
    }

    /// Adds `harness_start`, which calls the kernel with the running thread's arguments.
    fn add_start(&mut self, kernel: &str, arguments: &[Node<'_>]) {
        let (mut code, mut types, mut values) = (String::new(), Vec::new(), Vec::new());
        for (at, argument) in arguments.iter().enumerate() {
            assert_eq!(argument.0[0], at.to_string());
            let (ty, value) = match argument.0[1].strip_prefix("air.").unwrap() {
                "buffer" => {
                    let index = argument.number("air.location_index").unwrap() as usize;
                    let table = if argument.number("air.address_space") == Some(THREADGROUP_SPACE) {
                        self.threadgroup_memory.push(index);
                        "threadgroup_memory"
                    } else {
                        let bytes = argument.number("air.buffer_size").unwrap_or(0);
                        self.buffers.push((index, bytes as usize));
                        "buffer"
                    };
                    code += &format!("%a{at} = call i8* @harness_{table}(i32 {index})\n");
                    ("i8*", format!("%a{at}"))
                }
                input => {
                    self.text += &format!("declare i32 @harness_{input}(i32)\n");
                    let mut vector = "undef".to_owned();
                    for axis in 0..3 {
                        code += &format!(
                            "%a{at}.{axis} = call i32 @harness_{input}(i32 {axis})\n\
                             %v{at}.{axis} = insertelement <3 x i32> {vector}, \
                             i32 %a{at}.{axis}, i32 {axis}\n"
                        );
                        vector = format!("%v{at}.{axis}");
                    }
                    match argument.after("air.arg_type_name").unwrap() {
                        "uint" => ("i32", format!("%a{at}.0")),
                        "uint3" => ("<3 x i32>", vector),
                        other => panic!("the harness has no `{input}` of type {other}"),
                    }
                }
            };
            types.push(ty);
            values.push(format!("{ty} {value}"));
        }
        let (types, values) = (types.join(", "), values.join(", "));
        self.text += &format!(
            "declare void @harness_block(i32, i32)
            declare i8* @harness_buffer(i32)
            declare i8* @harness_threadgroup_memory(i32)
            define void @harness_start() {{
                {code}
                call void bitcast ({kernel} to void ({types})*)({values})
                ret void
            }}"
        );
    }
}

/// Marks the kernel's blocks and the threadgroup variables. The kernel gets a name that the C library
/// cannot have.
fn with_marks(text: &str, name: &str) -> String {
    let (before, rest) = text.split_once(&format!(" void @{name}(")).unwrap();
    let (parameters, rest) = rest.split_once('\n').unwrap();
    let (body, after) = rest.split_once("\n}\n").unwrap();
    let in_section = |line: &str| match line.contains(" addrspace(3) global ") {
        true => format!("{line}, section \"threadgroup\""),
        false => line.into(),
    };
    let before = before.lines().map(in_section).collect::<Vec<_>>().join("\n");
    let after = after.replace(&format!("* @{name},"), "* @harness.kernel,");
    format!("{before} void @harness.kernel({parameters}\n{}}}\n{after}", mark_blocks(body))
}
