//! Gives the shared library the name under which it is installed.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => {
            println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libanywarp.so.0");
            // Some dependencies have C interfaces of their own, which rustc would export too.
            println!("cargo::rustc-link-arg-cdylib=-Wl,--exclude-libs,ALL");
            // A device's threads may outlive `dlclose`, so the code must stay mapped.
            println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
        }
        Ok("macos") => {
            println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libanywarp.0.dylib");
        }
        _ => {}
    }
}
