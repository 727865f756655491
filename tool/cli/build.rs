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
fn build_libraries(workspace: &Path, out: &Path) -> Result<PathBuf> {
    let target = env::var("TARGET")?;
    for packages in [
        &["-pocl-loader"][..],
        &["--manifest-path=tool/Cargo.toml", "-pocl-loader-audit", "-pocl-loader-preload"],
        &["--manifest-path=tool/Cargo.toml", "-pocl-loader-layer"],
    ] {
        run(Command::new(env::var("CARGO")?)
            .current_dir(workspace)
            // It would override the workspace's own flags.
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .args(["build", "--release", "--locked", "--target", &target, "--target-dir"])
            .arg(out)
            .args(packages))?;
    }

    let (release, private) = (out.join(target).join("release"), out.join("lib/ocl-loader"));
    fs::create_dir_all(&private)?;
    let place = |built, placed| fs::copy(release.join(built), private.join(placed));
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        place("OpenCL.dll", "OpenCL.dll")?;
        place("ocl_inspect.dll", "ocl_inspect.dll")?;
    } else {
        place("libOpenCL.so", "../libOpenCL.so.1")?;
        for library in ["libocl_audit.so", "libocl_inspect.so", "libocl_redirect.so"] {
            place(library, library)?;
        }
        run(Command::new(workspace.join("tool/preload/private-folder")).arg(&private))?;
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
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut bundle = Bundle::new();
    // Cargo leaves this mark in the sources that it has fetched itself.
    if workspace.join(".cargo-ok").exists() {
        gather(&build_libraries(&workspace, &out)?, PathBuf::new(), &mut bundle)?;
    }
    let rows = bundle.iter().map(|(file, names)| format!("(&{names:?}, include_bytes!({file:?}))"));
    Ok(fs::write(out.join("bundle.rs"), format!("&[{}]", Vec::from_iter(rows).join(",")))?)
}
