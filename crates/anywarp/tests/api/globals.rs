//! Reading and writing a module's variables by name.

use anywarp::{Element, ErrorKind, Source};

use crate::support::{Sandbox, assert_error, cold_and_warm, run_once};

const SOURCE: &str = "
    struct Particle { float mass; int id; };
    namespace physics { __device__ Particle particles[2] = {{0.5f, 1}, {1.5f, 2}}; }
    __constant__ float weights[3] = {1, 2, 3};
    __device__ const int fixed[2] = {4, 5};
    __device__ int g = 7;
    __device__ int *p = &g;
    __device__ const char *text = \"a literal has no name\";
    __device__ double unused;
    __global__ void k(int i) {
        *p += weights[i] * physics::particles[i].id + fixed[i] + text[i];
    }";

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Particle {
    mass: f32,
    id: i32,
}

// SAFETY: it is two numbers with no padding.
unsafe impl bytemuck::Zeroable for Particle {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Particle {}
impl Element for Particle {}

#[test]
fn kernels_and_the_host_see_each_others_writes_in_one_load_only() {
    cold_and_warm(|device, _| {
        let [module, other] = [(); 2].map(|()| device.load(Source::cuda(SOURCE)).unwrap());
        let mut particles = module.read_global::<Particle>("physics::particles").unwrap();
        assert_eq!(particles, [Particle { mass: 0.5, id: 1 }, Particle { mass: 1.5, id: 2 }]);
        particles[1].id = 100;
        module.write_global("physics::particles", &particles).unwrap();
        module.write_global("weights", &[[0.0f32, 30.0, 0.0]]).unwrap();
        module.write_global("unused", &[2.5]).unwrap();
        for module in [&module, &other] {
            run_once(module, "k", (1,)).unwrap();
        }
        assert_eq!(module.read_global::<i32>("g").unwrap(), [7 + 3000 + 5 + 32]);
        assert_eq!(other.read_global::<u32>("g").unwrap(), [7 + 4 + 5 + 32]);
        assert_eq!(module.read_global::<u8>("unused").unwrap(), 2.5f64.to_le_bytes());
        assert_eq!(module.read_global::<i32>("fixed").unwrap(), [4, 5]);
        assert_ne!(module.read_global::<u64>("p").unwrap(), other.read_global::<u64>("p").unwrap());
    });
}

#[test]
fn a_wrong_name_type_or_length_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let module = sandbox.device().load(Source::cuda(SOURCE)).unwrap();
    let names = "the globals are: fixed, g, p, physics::particles, text, unused, weights";
    assert_error(module.read_global::<i32>("h"), ErrorKind::UnknownSymbol, &["`h`", names]);
    let kind = ErrorKind::InvalidArgument;
    assert_error(module.read_global::<f32>("g"), kind, &["`g` is `int`", "f32"]);
    assert_error(module.read_global::<[f32; 2]>("weights"), kind, &["12 bytes"]);
    assert_error(module.read_global::<Particle>("unused"), kind, &["Particle"]);
    assert_error(module.read_global::<f32>("physics::particles"), kind, &["f32"]);
    assert_error(module.write_global("g", &[1i64]), kind, &["i64"]);
    assert_error(module.write_global("g", &[1, 2]), kind, &["takes 1 of i32, not 2"]);
    assert_error(module.write_global("fixed", &[1, 2]), kind, &["const"]);
    assert_eq!(module.read_global::<i32>("g").unwrap(), [7]);

    let k = module.kernel("k").unwrap();
    module.clone().unload().unwrap();
    assert_error(module.read_global::<i32>("g"), ErrorKind::Closed, &["unloaded"]);
    assert_error(k.prepare(anywarp::Launch::new(1, 1)), ErrorKind::Closed, &["unloaded"]);
    module.unload().unwrap();
}
