//! The reference executor on small kernels whose answers are worked out from docs/portable-ir.md.

use anywarp_core::{Global, Relocation, StateLayout};
use anywarp_reference::executor::{Argument, Error, Fault, Kernel, Launch, Schedule, Semantics};

const DECLARATIONS: &str = "
declare i32 @anywarp.thread.id.x()
declare i32 @anywarp.thread.id.y()
declare i32 @anywarp.block.id.x()
declare i32 @anywarp.block.dim.x()
declare i32 @anywarp.lane.id()
declare ptr addrspace(1) @anywarp.state()
declare ptr addrspace(3) @anywarp.shared.dynamic()
declare void @anywarp.trap()
declare void @anywarp.barrier()
declare i32 @anywarp.barrier.count(i1)
declare i32 @anywarp.warp.ballot(i32, i1)
declare i32 @anywarp.warp.shuffle.idx(i32, i32, i32, i32)
declare i32 @anywarp.warp.shuffle.up(i32, i32, i32, i32)
declare i32 @anywarp.warp.shuffle.down(i32, i32, i32, i32)
declare i32 @anywarp.warp.shuffle.xor(i32, i32, i32, i32)
declare float @anywarp.math.exp2.f32(float)
";

/// One block in which thread `%t` stores the `i32` that `body` returns.
#[derive(Default)]
struct Test {
    body: String,
    module: &'static str,
    state: StateLayout,
    semantics: Semantics,
    schedule: Schedule,
}

impl Test {
    fn new(body: &str) -> Self {
        Self { body: body.into(), ..Self::default() }
    }

    fn run(&self, threads: u32) -> Result<Vec<i32>, Error> {
        let Self { body, module, .. } = self;
        let ir = format!(
            "{DECLARATIONS} {module}
            define i32 @body(i32 %t, ptr %out) {{ entry: {body} }}
            define void @k(ptr %out) {{
              %t = call i32 @anywarp.thread.id.x()
              %r = call i32 @body(i32 %t, ptr %out)
              %p = getelementptr i32, ptr %out, i32 %t
              store i32 %r, ptr %p
              ret void
            }}"
        );
        let mut kernel = Kernel::from_ir(ir.as_bytes(), "k", &self.state, self.semantics)?;
        let launch =
            Launch { grid: [1; 3], block: [threads, 1, 1], dimensions: 1, dynamic_shared_bytes: 8 };
        let mut arguments = [Argument::Buffer(vec![0; 4 * threads as usize])];
        kernel.launch(launch, &mut arguments, self.schedule)?;
        Ok(words(&arguments[0]))
    }

    fn fault(&self, threads: u32) -> Option<Fault> {
        match self.run(threads) {
            Err(Error::Thread { fault, .. }) => Some(fault),
            _ => None,
        }
    }
}

fn words(argument: &Argument) -> Vec<i32> {
    let (Argument::Buffer(bytes) | Argument::Value(bytes)) = argument;
    bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()
}

#[test]
fn arithmetic_has_the_defined_results() {
    let cases = [
        ("udiv i32 7, 0", -1),
        ("sdiv i32 -7, 0", -1),
        ("sdiv i32 -7, 2", -3),
        ("srem i32 -7, 0", -7),
        ("srem i32 -7, 2", -1),
        ("urem i32 7, 0", 7),
        ("sdiv i32 -2147483648, -1", i32::MIN),
        ("srem i32 -2147483648, -1", 0),
        ("shl i32 1, 32", 0),
        ("shl i32 3, 31", i32::MIN),
        ("lshr i32 -1, 200", 0),
        ("ashr i32 -5, 32", -1),
        ("ashr i32 5, -1", 0),
        ("sext i8 -3 to i32", -3),
        ("zext i8 -3 to i32", 253),
        ("trunc i128 -18446744073709551621 to i32", -5),
        ("fptosi float 1.0e10 to i32", i32::MAX),
        ("fptosi double -2.9 to i32", -2),
        ("fptoui float -4.0 to i32", 0),
        ("fptosi float 0x7FF8000000000000 to i32", 0),
        ("bitcast float -0.0 to i32", i32::MIN),
        ("bitcast <4 x i8> <i8 1, i8 2, i8 3, i8 4> to i32", 0x0403_0201),
        ("call i32 @llvm.ctlz.i32(i32 256, i1 false)", 23),
        ("call i32 @llvm.cttz.i32(i32 0, i1 false)", 32),
        ("call i32 @llvm.bitreverse.i32(i32 6)", 0x6000_0000),
        ("call i32 @llvm.fshl.i32(i32 1, i32 -2147483648, i32 33)", 3),
        ("call i32 @llvm.fshr.i32(i32 1, i32 9, i32 32)", 9),
        ("call i32 @llvm.sadd.sat.i32(i32 2147483640, i32 99)", i32::MAX),
        ("call i32 @llvm.vector.reduce.smin.v2i32(<2 x i32> <i32 4, i32 -4>)", -4),
    ];
    for (instruction, expected) in cases {
        let result = Test::new(&format!("%r = {instruction} ret i32 %r")).run(1);
        assert_eq!(result, Ok(vec![expected]), "{instruction}");
    }
}

#[test]
fn comparisons_know_signs_nans_and_classes() {
    let cases = [
        ("icmp slt i8 -1, 1", 1),
        ("icmp ult i8 -1, 1", 0),
        ("fcmp olt float 1.0, 2.0", 1),
        ("fcmp oge float 1.0, 2.0", 0),
        ("fcmp oeq double 0.0, -0.0", 1),
        ("fcmp one float 0x7FF8000000000000, 2.0", 0),
        ("fcmp ugt float 0x7FF8000000000000, 2.0", 1),
        ("call i1 @llvm.is.fpclass.f32(float -0.0, i32 32)", 1),
        ("call i1 @llvm.is.fpclass.f32(float 1.0, i32 767)", 0),
        ("call i1 @llvm.is.fpclass.f64(double 0x7FF8000000000000, i32 2)", 1),
    ];
    for (test, expected) in cases {
        let result = Test::new(&format!("%c = {test} %r = zext i1 %c to i32 ret i32 %r")).run(1);
        assert_eq!(result, Ok(vec![expected]), "{test}");
    }
}

#[test]
fn multiply_add_is_fused_by_option() {
    // 4097 * 4097 is 16785409, which f32 rounds down by 1.
    let mut test = Test::new(
        "%f = call float @llvm.fmuladd.f32(float 4097.0, float 4097.0, float -16785408.0)
         %r = fptosi float %f to i32 ret i32 %r",
    );
    assert_eq!(test.run(1), Ok(vec![0]));
    test.semantics.fuse_multiply_add = true;
    assert_eq!(test.run(1), Ok(vec![1]));
}

#[test]
fn math_comes_from_the_library() {
    let test = Test::new(
        "%x = uitofp i32 %t to float
         %f = call float @anywarp.math.exp2.f32(float %x)
         %n = call float @llvm.round.f32(float %f)
         %r = fptosi float %n to i32 ret i32 %r",
    );
    assert_eq!(test.run(5), Ok(vec![1, 2, 4, 8, 16]));
}

#[test]
fn phis_change_together() {
    let test = Test::new(
        "br label %loop
         loop:
         %a = phi i32 [1, %entry], [%b, %loop]
         %b = phi i32 [2, %entry], [%a, %loop]
         %i = phi i32 [0, %entry], [%next, %loop]
         %next = add i32 %i, 1
         %more = icmp ult i32 %i, %t
         br i1 %more, label %loop, label %end
         end: switch i32 %t, label %other [i32 3, label %three]
         three: ret i32 33
         other: ret i32 %a",
    );
    assert_eq!(test.run(5), Ok(vec![1, 2, 1, 33, 1]));
}

#[test]
fn vectors_and_aggregates_pass_through_memory() {
    let mut test = Test::new(
        "%p = alloca {i8, <2 x i64>, [2 x i16]}
         %s = insertvalue {i8, <2 x i64>, [2 x i16]} zeroinitializer,
             <2 x i64> <i64 5, i64 25769803783>, 1
         store {i8, <2 x i64>, [2 x i16]} %s, ptr %p
         %q = getelementptr i8, ptr %p, i64 16
         %wide = load <2 x i64>, ptr %q
         %v = bitcast <2 x i64> %wide to <4 x i32>
         %table = load <4 x i32>, ptr @table
         %w = shufflevector <4 x i32> %v, <4 x i32> %table, <4 x i32> <i32 3, i32 2, i32 5, i32 0>
         %r = extractelement <4 x i32> %w, i32 %t
         ret i32 %r",
    );
    test.module = "@table = constant [4 x i32] [i32 10, i32 20, i32 30, i32 40], align 16";
    assert_eq!(test.run(4), Ok(vec![6, 7, 20, 5]));
}

#[test]
fn recursion_copies_by_value_arguments() {
    let mut test = Test::new(
        "%p = alloca i32 store i32 %t, ptr %p
         %r = call i32 @factorial(ptr byval(i32) %p) ret i32 %r",
    );
    test.module = "define i32 @factorial(ptr byval(i32) %p) {
        %n = load i32, ptr %p
        %done = icmp eq i32 %n, 0
        br i1 %done, label %one, label %more
        one: ret i32 1
        more:
        %less = sub i32 %n, 1
        store i32 %less, ptr %p
        %rest = call i32 @factorial(ptr byval(i32) %p)
        %kept = load i32, ptr %p
        %again = add i32 %kept, 1
        %r = mul i32 %rest, %again
        ret i32 %r }";
    assert_eq!(test.run(6), Ok(vec![1, 1, 2, 6, 24, 120]));
}

#[test]
fn returned_threads_count_as_arrived_at_a_barrier() {
    let mut test = Test::new(
        "%p = getelementptr i32, ptr addrspace(3) @tile, i32 %t
         store i32 %t, ptr addrspace(3) %p
         %leaves = icmp uge i32 %t, 3
         br i1 %leaves, label %gone, label %stay
         gone: ret i32 -1
         stay:
         %p1 = icmp ne i32 %t, 1
         %count = call i32 @anywarp.barrier.count(i1 %p1)
         %q = getelementptr i32, ptr addrspace(3) %p, i32 2
         %v = load i32, ptr addrspace(3) %q
         %r = mul i32 %v, %count ret i32 %r",
    );
    test.module = "@tile = addrspace(3) global [5 x i32] undef";
    assert_eq!(test.run(5), Ok(vec![4, 6, 8, -1, -1]));
}

#[test]
fn shuffles_follow_the_table() {
    let cases = [
        ("idx", 38, [12, 12, 12, 12, 0, 0]),
        ("up", 1, [10, 10, 11, 12, 14, 14]),
        ("down", 1, [11, 12, 13, 13, 15, 0]),
        ("xor", 5, [10, 11, 12, 13, 11, 10]),
    ];
    for (mode, n, expected) in cases {
        let test = Test::new(&format!(
            "%v = add i32 %t, 10
             %r = call i32 @anywarp.warp.shuffle.{mode}(i32 -1, i32 %v, i32 {n}, i32 4) ret i32 %r"
        ));
        assert_eq!(test.run(6), Ok(expected.to_vec()), "{mode}");
    }
}

#[test]
fn warp_operations_meet_by_mask_from_any_place() {
    let test = Test::new(
        "%low = icmp ult i32 %t, 2
         br i1 %low, label %a, label %b
         a:
         %pair = call i32 @anywarp.warp.ballot(i32 3, i1 true)
         %x = call i32 @anywarp.warp.ballot(i32 15, i1 false)
         %both = or i32 %pair, %x ret i32 %both
         b:
         %y = call i32 @anywarp.warp.ballot(i32 15, i1 true) ret i32 %y",
    );
    assert_eq!(test.run(4), Ok(vec![15, 15, 12, 12]));
}

#[test]
fn a_spinning_thread_lets_the_others_run() {
    // Threads pass a ticket from the last to the first, against the order in which they start.
    let mut test = Test::new(
        "%state = call ptr addrspace(1) @anywarp.state()
         %turn = load ptr, ptr addrspace(1) %state
         %next = sub i32 %t, 1
         br label %spin
         spin:
         %pair = cmpxchg ptr %turn, i32 %t, i32 %next seq_cst seq_cst
         %won = extractvalue {i32, i1} %pair, 1
         br i1 %won, label %done, label %spin
         done:
         %old = extractvalue {i32, i1} %pair, 0 ret i32 %old",
    );
    let turn = Global {
        name: "turn".into(),
        symbol: "turn".into(),
        access: anywarp_core::Access::ReadWrite,
        type_name: String::new(),
        ty: anywarp_core::Type::Struct { name: String::new(), fields: None, size: 4 },
        offset: 8,
        size: 4,
        initialiser: vec![3],
    };
    let relocations = vec![Relocation { at: 0, target: 8 }];
    test.state =
        StateLayout { size: 12, align: 8, globals: vec![turn], relocations, runtime: None };
    assert_eq!(test.run(4), Ok(vec![0, 1, 2, 3]));
    test.schedule.step_limit = 100_000;
    assert_eq!(test.fault(3), Some(Fault::StepLimit));
}

#[test]
fn faults_stop_the_launch() {
    let cases = [
        ("call void @anywarp.trap()", Fault::Trap),
        ("store i32 0, ptr null", Fault::WildAddress(0)),
        (
            "%p = getelementptr i32, ptr %out, i32 -1 store i32 0, ptr %p",
            Fault::OutOfBounds { offset: -4, bytes: 4, size: 8 },
        ),
        (
            "%p = call ptr addrspace(3) @anywarp.shared.dynamic()
             store i128 0, ptr addrspace(3) %p",
            Fault::OutOfBounds { offset: 0, bytes: 16, size: 8 },
        ),
        (
            "%p = getelementptr i8, ptr %out, i32 2 store i32 0, ptr %p",
            Fault::Misaligned { offset: 2, align: 4 },
        ),
        ("%r = call i32 @body(i32 %t, ptr %out)", Fault::StackOverflow),
        ("%r = add nsw i32 2147483647, %t", Fault::Undefined("signed overflow")),
        ("%r = fadd half 1.0, 1.0", Fault::Unsupported("arithmetic on `half`".into())),
        (
            "%c = icmp eq i32 %t, 0 br i1 %c, label %a, label %b
             a: call void @anywarp.barrier() ret i32 0
             b: %r = call i32 @anywarp.warp.ballot(i32 3, i1 true)",
            Fault::Deadlock,
        ),
    ];
    for (body, expected) in cases {
        let mut test = Test::new(&format!("{body} ret i32 0"));
        test.semantics.refuse_signed_overflow = true;
        assert_eq!(test.fault(2), Some(expected), "{body}");
    }
}

#[test]
fn a_grid_has_indices_and_arguments() {
    let ir = format!(
        "{DECLARATIONS} define void @k(ptr %out, i16 %scale, ptr byval([8 x i8]) align 4 %pair) {{
          %x = call i32 @anywarp.thread.id.x()
          %y = call i32 @anywarp.thread.id.y()
          %block = call i32 @anywarp.block.id.x()
          %lane = call i32 @anywarp.lane.id()
          %second = getelementptr i32, ptr %pair, i32 1
          %base = load i32, ptr %second
          %wide = sext i16 %scale to i32
          %scaled = mul i32 %lane, %wide
          %r = add i32 %base, %scaled
          %p = getelementptr [2 x [2 x i32]], ptr %out, i32 %block, i32 %x, i32 %y
          store i32 %r, ptr %p
          ret void }}"
    );
    let state = StateLayout::default();
    let mut kernel = Kernel::from_ir(ir.as_bytes(), "k", &state, Semantics::default()).unwrap();
    let launch =
        Launch { grid: [2, 1, 1], block: [2, 2, 1], dimensions: 2, dynamic_shared_bytes: 0 };
    let mut arguments = [
        Argument::Buffer(vec![0; 32]),
        Argument::Value((-2_i16).to_le_bytes().into()),
        Argument::Value(vec![1, 0, 0, 0, 9, 0, 0, 0]),
    ];
    kernel.launch(launch, &mut arguments, Schedule::default()).unwrap();
    assert_eq!(words(&arguments[0]), [9, 5, 7, 3, 9, 5, 7, 3]);
    let refused = kernel.launch(launch, &mut arguments[..2], Schedule::default());
    assert_eq!(refused, Err(Error::Launch("2 arguments for 3 parameters".into())));
}
