//! `make install-library`, and the packages.

use crate::prelude::*;
use harness::install::{assert_hardened, files_in, make};

#[test]
fn the_library_can_be_installed_alone() {
    let bed = real_bed(&built::our_loader(), &[]);
    make("install-library", &bed, &["PREFIX=@/prefix"]);
    let files = files_in(&bed, "prefix");
    assert!(
        files.contains("prefix/lib/libOpenCL.so.1\n") && !files.contains("ocl-loader"),
        "{files}"
    );
}

#[test]
fn the_library_is_hardened() {
    assert_hardened("lib/libOpenCL.so.1");
}

#[test]
fn the_packages_have_the_projects_version() {
    // The heading of the next release may come first.
    let changes = std::fs::read_to_string(built::source_root().join("CHANGELOG.md")).unwrap();
    assert!(changes.contains(concat!("\n## ", env!("CARGO_PKG_VERSION"), "\n")));
    for (file, before) in [
        ("debian/changelog", "ocl-loader ("),
        ("packaging/conda/recipe.yaml", "  version: "),
        ("packaging/rpm/ocl-loader.spec", "Version:        "),
    ] {
        let text = std::fs::read_to_string(built::source_root().join(file)).unwrap();
        let first = text.lines().find_map(|line| line.strip_prefix(before)).unwrap();
        assert!(first.starts_with(env!("CARGO_PKG_VERSION")), "{file}: {first}");
    }
}
