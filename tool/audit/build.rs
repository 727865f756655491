#[path = "../../link/hardening.rs"]
mod hardening;

fn main() {
    hardening::main();
    // The start files refer to the C library, which the dynamic linker would then load twice.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-nostartfiles");
    }
}
