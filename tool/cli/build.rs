//! The tool's build script. `cargo install --git` keeps nothing but the executable, so there the
//! tool must carry its libraries. Every other build leaves the list empty.

#[path = "../../link/hardening.rs"]
mod hardening;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each real file, with its names in the private folder.
type Bundle = BTreeMap<PathBuf, Vec<PathBuf>>;

fn run(command: &mut Command) -> Result<()> {
    if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

/// Lays the libraries out as `make` does, and returns their private folder.
fn build_libraries(checkout: &Path, out: &Path) -> Result<PathBuf> {
    let target = env::var("TARGET")?;
    let private = out.join("lib/ocl-loader");
    fs::create_dir_all(&private)?;
    // Returns the folder that has the results.
    let build = |workspace: &str, profile: &str, package: &str| -> Result<PathBuf> {
        run(Command::new(env::var("CARGO")?)
            .current_dir(checkout.join(workspace))
            // It would override the workspace's own flags.
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .args(["build", "--locked", "--profile", profile, "--package", package])
            .args(["--target", &target, "--target-dir"])
            .arg(out))?;
        Ok(out.join(&target).join(if profile == "dev" { "debug" } else { profile }))
    };

    let loader = build(".", "release", "ocl-loader")?;
    let layer_profile = if env::var("PROFILE")? == "debug" { "dev" } else { "release" };
    let layer = build("tool", layer_profile, "ocl-loader-layer")?;
    let place = |folder: &Path, name| fs::copy(folder.join(name), private.join(name));
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        place(&loader, "OpenCL.dll")?;
        place(&layer, "ocl_inspect.dll")?;
    } else {
        fs::copy(loader.join("libOpenCL.so"), out.join("lib/libOpenCL.so.1"))?;
        place(&layer, "libocl_inspect.so")?;
        place(&build("tool", "no-std", "ocl-loader-audit")?, "libocl_audit.so")?;
        place(&build("tool", "no-std", "ocl-loader-preload")?, "libocl_redirect.so")?;
        run(Command::new(checkout.join("tool/preload/private-folder")).arg(&private))?;
    }
    Ok(private)
}

fn gather(private: &Path, name: PathBuf, bundle: &mut Bundle) -> Result<()> {
    let path = private.join(&name);
    if path.is_dir() {
        for entry in path.read_dir()? {
            gather(private, name.join(entry?.file_name()), bundle)?;
        }
    } else {
        bundle.entry(path.canonicalize()?).or_default().push(name);
    }
    Ok(())
}

fn main() -> Result<()> {
    hardening::main();
    let checkout = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut bundle = Bundle::new();
    // Cargo leaves this mark in the sources that it has fetched itself.
    if checkout.join(".cargo-ok").exists() {
        gather(&build_libraries(&checkout, &out)?, PathBuf::new(), &mut bundle)?;
    }
    let rows = bundle.iter().map(|(file, names)| format!("(&{names:?}, include_bytes!({file:?}))"));
    Ok(fs::write(out.join("bundle.rs"), format!("&[{}]", Vec::from_iter(rows).join(",")))?)
}
