//! Gives the shared library its SONAME and its versioned exports.

use ocl_loader_api::Slot;
use std::collections::BTreeMap;
use std::{env, error::Error, fs};

fn version_script() -> String {
    let mut nodes = BTreeMap::<_, String>::new();
    for slot in Slot::all() {
        if let Some(version) = slot.symbol_version() {
            *nodes.entry(version).or_default() += &format!("    {};\n", slot.name());
        }
    }
    let mut script = String::new();
    let mut parent = String::new();
    for (version, names) in nodes {
        let node = format!("OPENCL_{version}");
        let rest = if parent.is_empty() { "  local: *;\n" } else { "" };
        script += &format!("{node} {{\n  global:\n{names}{rest}}} {parent};\n");
        parent = node;
    }
    script
}

fn main() -> Result<(), Box<dyn Error>> {
    let script = format!("{}/libOpenCL.map", env::var("OUT_DIR")?);
    fs::write(&script, version_script())?;
    for argument in [
        // Together these two make the C compiler run link/ld.bfd as the linker.
        &format!("-B{}/link", env::var("CARGO_MANIFEST_DIR")?),
        "-fuse-ld=bfd",
        &format!("-Wl,--version-script={script}"),
        "-Wl,-soname,libOpenCL.so.1",
        // Our own references to our exports must not bind to another loader's.
        "-Wl,-Bsymbolic-functions",
        // Two mappings in place of four: a sixth off the time to load the library.
        "-Wl,-z,noseparate-code",
        // See src/runtime.rs.
        "-Wl,--wrap=_Unwind_Resume",
        "-Wl,-z,defs",
    ] {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }
    println!("cargo::rerun-if-changed=link");
    Ok(())
}
