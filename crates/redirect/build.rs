fn main() {
    // See crates/system/src/unix/runtime.rs.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--wrap=_Unwind_Resume");
}
