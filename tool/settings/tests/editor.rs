//! Neither a new entry nor a bundled library is written through a link.

#![cfg(unix)]

use ocl_loader_settings::editor::Editor;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

#[test]
fn a_new_file_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link");
    symlink("gone", &link).unwrap();
    assert!(Editor::open(folder.path(), false).unwrap().create(&link, b"new").is_err());
    assert!(link.is_symlink());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_library_replaces_only_its_own_names() {
    let folder = tempfile::tempdir().unwrap();
    let [theirs, first, second] = ["theirs", "a", "b"].map(|name| folder.path().join(name));
    fs::write(&theirs, "old").unwrap();
    symlink(&theirs, &first).unwrap();
    fs::hard_link(&theirs, &second).unwrap();
    let editor = Editor::open(folder.path(), false).unwrap();
    editor.install(&[first.clone(), second.clone()], b"new").unwrap();
    assert_eq!([&theirs, &first].map(|file| fs::read(file).unwrap()), [b"old", b"new"]);
    assert_eq!(first.metadata().unwrap().ino(), second.metadata().unwrap().ino());
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}
