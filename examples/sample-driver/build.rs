fn main() {
    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        return;
    }
    // Or the loader's export of the same name would take the place of ours in the table.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
}
