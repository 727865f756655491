fn main() {
    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        return;
    }
    // A fake binds to the loader only where its settings say so.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Room for the name that a setting gives it.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libfake-with-room-for-a-name.so");
}
