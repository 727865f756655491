//! Makes a plain `cargo build` give the library as it is shipped.

#[path = "link/elf.rs"]
mod elf;
#[path = "link/hardening.rs"]
mod hardening;
#[path = "link/pe.rs"]
mod pe;

use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    hardening::main();
    let folder = env::var("OUT_DIR")?;
    let arguments = match env::var_os("CARGO_CFG_WINDOWS") {
        Some(_) => pe::link_arguments(&folder)?,
        None => elf::link_arguments(&folder)?,
    };
    for argument in arguments {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }
    println!("cargo::rerun-if-changed=link");
    Ok(())
}
