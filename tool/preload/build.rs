#[path = "../../link/hardening.rs"]
mod hardening;

fn main() {
    hardening::main();
    // See crates/os/src/unix/runtime.rs.
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-cdylib-link-arg=-Wl,--wrap=_Unwind_Resume");
    }
}
