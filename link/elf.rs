//! Gives the shared library its SONAME and its versioned exports.

use ocl_loader_api::Slot;
use std::collections::BTreeMap;
use std::process::Command;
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

/// The values of one of rustc's `-C` options.
fn codegen_options(name: &str) -> Vec<String> {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let options = flags.split('\x1f').map(|flag| flag.trim_start_matches("-C"));
    options
        .filter_map(|option| Some(option.strip_prefix(name)?.strip_prefix('=')?.into()))
        .collect()
}

/// The linker that the C compiler would run for this target, as the user has set it up.
fn real_linker() -> Result<String, Box<dyn Error>> {
    let compiler = codegen_options("linker").pop().or(env::var("RUSTC_LINKER").ok());
    let compiler = compiler.unwrap_or("cc".into());
    let lists = codegen_options("link-args").join(" ");
    let mut arguments = codegen_options("link-arg");
    arguments.extend(lists.split_whitespace().map(Into::into));
    let flavour = arguments.iter().rev().find_map(|argument| argument.strip_prefix("-fuse-ld="));
    let program = flavour.map_or("ld".into(), |flavour| format!("ld.{flavour}"));
    let answer = Command::new(&compiler)
        .args(&arguments)
        .arg(format!("-print-prog-name={program}"))
        .output();
    let answer = answer.map_err(|error| format!("cannot run {compiler}: {error}"))?;
    Ok(String::from_utf8(answer.stdout)?.trim().into())
}

pub fn link_arguments(folder: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let script = format!("{folder}/libOpenCL.map");
    fs::write(&script, version_script())?;
    let arguments = [
        // Together these two make the C compiler run link/ld.bfd as the linker.
        &format!("-B{}/link", env::var("CARGO_MANIFEST_DIR")?),
        "-fuse-ld=bfd",
        &format!("-Wl,--real-linker={}", real_linker()?),
        &format!("-Wl,--version-script={script}"),
        "-Wl,-soname,libOpenCL.so.1",
        // Our own references to our exports must not bind to another loader's.
        "-Wl,-Bsymbolic-functions",
        // See crates/os/src/unix/runtime.rs.
        "-Wl,--wrap=_Unwind_Resume",
        "-Wl,-z,defs",
    ];
    Ok(arguments.map(Into::into).into())
}
