fn main() {
    // A fake binds to the loader only where its settings say so.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
}
