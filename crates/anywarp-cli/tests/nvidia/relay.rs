//! Stands between `anywarp` and the real compiler. For each image of PTX it also asks for the same
//! job's NVVM IR, has that compiled for the CPU, and leaves the result for the executor.

use std::fs::File;
use std::io::{stdin, stdout};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anywarp_core::protocol::{self, Greeting, Request, Response};
use anywarp_core::{CpuLevel, Digest, Emit, Image, ImageJob, Language, Target, Unit, UnitJob};

/// In a variable of the PTX, and so in the cubin, this is followed by the name of the file.
pub const TAG: &str = "round trip ";

struct Compiler(Child);

impl Compiler {
    fn ask(&mut self, request: &Request) -> Response {
        protocol::send(self.0.stdin.as_mut().unwrap(), request).unwrap();
        protocol::receive(self.0.stdout.as_mut().unwrap()).unwrap()
    }

    fn image(&mut self, job: ImageJob) -> Image {
        match self.ask(&Request::Image(job)) {
            Response::Image(image) => image,
            other => panic!("in the round trip: {other:?}"),
        }
    }

    fn for_the_cpu(&mut self, job: ImageJob) -> (Unit, Image) {
        let nvvm = self.image(ImageJob { emit: Emit::LlvmIr, ..job }).code;
        let import = Request::Unit(UnitJob {
            language: Language::LlvmIr,
            path: "nvvm.ll".into(),
            working_directory: "/".into(),
            source: trap_for_nested_exits(str::from_utf8(&nvvm).unwrap()).into(),
            options: Default::default(),
            domain: Default::default(),
            links: Default::default(),
        });
        let unit = match self.ask(&import) {
            Response::Unit(unit, _) => unit,
            other => panic!("in the round trip: {other:?}"),
        };
        let image = self.image(ImageJob {
            unit: unit.clone(),
            kernels: (0..unit.kernels.len() as u32).collect(),
            target: Target::Cpu(CpuLevel::of_host().unwrap()),
            facts: Default::default(),
            emit: Emit::Binary,
            runtime: None,
            vendor: Default::default(),
        });
        (unit, image)
    }
}

/// Portable IR can end one thread only from the kernel itself. Elsewhere an exit follows a recorded
/// fault, so a trap that ends the whole launch does as well.
fn trap_for_nested_exits(nvvm: &str) -> String {
    let mut in_kernel = false;
    let lines = nvvm.split_inclusive('\n').map(|line| {
        in_kernel =
            if line.starts_with("define ") { line.contains("ptx_kernel") } else { in_kernel };
        match !in_kernel && line.contains("call void @llvm.nvvm.exit()") {
            true => "call void @llvm.trap()\n",
            false => line,
        }
    });
    lines.collect()
}

pub fn serve(folder: &Path) {
    let mut command = Command::new(crate::support::compiler());
    let mut compiler =
        Compiler(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let greeting: Greeting = protocol::receive(compiler.0.stdout.as_mut().unwrap()).unwrap();
    protocol::send(&mut stdout(), &greeting).unwrap();
    while let Ok(request) = protocol::receive::<Request>(&mut stdin()) {
        let mut response = compiler.ask(&request);
        if let (Request::Image(job), Response::Image(ptx)) = (request, &mut response) {
            let name = Digest::of_value(&job).unwrap().to_string();
            let mut file = File::create(folder.join(&name)).unwrap();
            protocol::send(&mut file, &compiler.for_the_cpu(job)).unwrap();
            let bytes: Vec<_> = format!("{TAG}{name}").bytes().map(|it| it.to_string()).collect();
            let (size, list) = (bytes.len(), bytes.join(","));
            ptx.code.extend(format!("\n.visible .global .b8 $tag[{size}] = {{{list}}};\n").bytes());
        }
        protocol::send(&mut stdout(), &response).unwrap();
    }
    drop(compiler.0.stdin.take());
    compiler.0.wait().unwrap();
}
