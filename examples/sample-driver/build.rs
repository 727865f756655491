fn main() {
    // Or the loader's export of the same name would take the place of ours in the table.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
}
