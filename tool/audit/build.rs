#[path = "../../link/hardening.rs"]
mod hardening;

fn main() {
    hardening::main();
    // The start files refer to the C library, which the dynamic linker would then load twice.
    // But on 32-bit Arm, GNU ld takes the ABI from the first file, and rustc's own names none.
    let is = |variable, value| std::env::var(variable).is_ok_and(|found| found == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && !is("CARGO_CFG_TARGET_ARCH", "arm") {
        println!("cargo::rustc-cdylib-link-arg=-nostartfiles");
    }
}
