//! The stored sample, folders that lie, and seeded properties of what is parsed.

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_capture::decode::{Folder, parse};
use ocl_loader_capture::edits::Edits;
use ocl_loader_capture::encode::{Code, copy_folder, plain_name};
use ocl_loader_capture::format::Language;
use ocl_loader_capture::{includes, npy, reproducer};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/stored/launch-1")
}

fn description() -> Value {
    serde_json::from_slice(&fs::read(sample().join("launch.json")).unwrap()).unwrap()
}

fn copy_of_sample() -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    copy_folder(&sample(), copy.path()).unwrap();
    copy
}

fn rewrite(path: &Path, change: impl FnOnce(Vec<u8>) -> Vec<u8>) {
    fs::write(path, change(fs::read(path).unwrap())).unwrap();
}

/// Why a copy of the sample cannot be opened after this change.
fn refusal(change: impl FnOnce(&Path)) -> String {
    let copy = copy_of_sample();
    change(copy.path());
    format!("{:#}", Folder::open(copy.path()).err().expect("it was accepted"))
}

#[test]
fn the_sample_of_version_1_opens_and_is_written_the_same() {
    let folder = Folder::open(&sample()).unwrap();
    assert_eq!(serde_json::to_value(&folder.launch).unwrap(), description());
    assert!(Edits::read(&sample()).unwrap().0.is_empty(), "the digest has changed");
    for memory in &folder.launch.memory {
        assert!(fs::read(sample().join(&memory.after)).unwrap().starts_with(&npy::header(memory)));
    }
}

#[test]
fn each_lie_gets_its_own_error() {
    for (place, lie, error) in [
        ("/version", json!(2), "version 2"),
        ("/program/units/0/file", json!("../secret"), "inside the folder"),
        ("/program/units/0/includes/0", json!("/etc/passwd"), "inside the folder"),
        ("/program/units/0/include_folder", json!(".."), "inside the folder"),
        ("/program/units", json!([]), "one unit"),
        ("/memory/0/after", json!("C:x"), "inside the folder"),
        ("/memory/0/size", json!(u64::MAX), "cannot have"),
        ("/memory/1/size", json!(1_u64 << 30), "cut short"),
        ("/memory/0/region/0", json!(1_u64 << 63), "does not have"),
        ("/memory/1/unwritten", json!([{"start": 0, "end": 1 << 20}]), "outside it"),
        ("/arguments/0/memory", json!(9), "no memory 9"),
        ("/arguments/0/offset", json!(u64::MAX), "do not fit"),
        ("/global_size", json!([1, 1, 1, 1]), "1 to 3 dimensions"),
        ("/local_size", json!([1, 1, 1]), "differ in their dimensions"),
    ] {
        let mut description = description();
        *description.pointer_mut(place).expect(place) = lie;
        let text =
            refusal(|copy| fs::write(copy.join("launch.json"), description.to_string()).unwrap());
        assert!(text.contains(error), "{place}: {text}");
    }
}

#[test]
fn a_file_that_is_missing_or_cut_short_is_named() {
    let launch = Folder::open(&sample()).unwrap().launch;
    for name in ["launch.json", &launch.memory[0].before, &launch.memory[1].after] {
        let whole = fs::read(sample().join(name)).unwrap();
        for length in [0, 9, 20, whole.len() - 2] {
            assert!(
                refusal(|copy| fs::write(copy.join(name), &whole[..length]).unwrap())
                    .contains(name)
            );
        }
        assert!(refusal(|copy| fs::remove_file(copy.join(name)).unwrap()).contains(name));
    }
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_folder_is_refused() {
    for name in ["program.cl", "include", "launch.json"] {
        let text = refusal(|copy| {
            fs::rename(copy.join(name), copy.join("moved")).unwrap();
            std::os::unix::fs::symlink(sample().join(name), copy.join(name)).unwrap();
        });
        assert!(text.contains("is a link"), "{text}");
    }
}

/// Changes the dtype in an array's header to another of the same length.
fn with_dtype(mut file: Vec<u8>, dtype: &str) -> Vec<u8> {
    let start = file.windows(10).position(|text| text == b"'descr': '").unwrap() + 10;
    file[start..][..3].copy_from_slice(dtype.as_bytes());
    file
}

#[test]
fn an_array_keeps_its_dtype_unless_one_of_the_two_is_bytes() {
    let (bytes, typed) = ("0-picture.before.npy", "2-whole.before.npy");
    for (name, dtype) in [(typed, "<u4"), (typed, "<f8"), (typed, ">f4"), (bytes, ">f4")] {
        let text = refusal(|copy| rewrite(&copy.join(name), |file| with_dtype(file, dtype)));
        assert!(text.contains(name) && text.contains(&format!("dtype {dtype}")), "{text}");
    }
    for (name, dtype) in [(typed, "|u1"), (bytes, "|u1"), (bytes, "<f4")] {
        let copy = copy_of_sample();
        rewrite(&copy.path().join(name), |file| with_dtype(file, dtype));
        Folder::open(copy.path()).unwrap();
    }
}

#[test]
fn a_byte_order_mark_changes_nothing_and_utf_16_is_named() {
    let copy = copy_of_sample();
    let source_for_driver = || {
        let folder = Folder::open(copy.path()).unwrap();
        let source = folder.for_driver(&folder.launch.program.units[0], &folder.code().unwrap()[0]);
        String::from_utf8(source).unwrap().rsplit_once("//").unwrap().0.to_owned()
    };
    let plain = source_for_driver();
    assert!(plain.starts_with("#include") && plain.contains(copy.path().to_str().unwrap()));
    for name in ["program.cl", "launch.json"] {
        rewrite(&copy.path().join(name), |text| ["\u{feff}".as_bytes(), &text].concat());
    }
    assert_eq!(source_for_driver(), plain);
    for name in ["program.cl", "launch.json", "include/scale.h"] {
        let text = refusal(|copy| fs::write(copy.join(name), b"\xFF\xFE/\0/\0").unwrap());
        assert!(text.contains("UTF-16") && text.contains(&name[name.len() - 7..]), "{text}");
    }
}

#[test]
fn headers_that_were_added_are_found_but_none_outside_the_folder() {
    let copy = copy_of_sample();
    let outside = sample().join("program.cl");
    let lines =
        format!("#include \"beside.h\"\n#include <a/b.h>\n#include \"{}\"\n", outside.display());
    rewrite(&copy.path().join("program.cl"), |text| [lines.as_bytes(), &text].concat());
    fs::create_dir(copy.path().join("include/a")).unwrap();
    for name in ["beside.h", "include/a/b.h", "include/deep.h", "include/unused.h"] {
        fs::write(copy.path().join(name), "#include \"deep.h\"").unwrap();
    }
    let code = Folder::open(copy.path()).unwrap().code().unwrap();
    let names = Vec::from_iter(code[0].includes.iter().map(|(name, _)| name));
    assert_eq!(names, ["scale.h", "beside.h", "a/b.h", "deep.h"]);
}

#[test]
fn each_include_that_cannot_be_followed_is_named() {
    let unfollowed = |source: &str, options: &str| {
        let mut code = Code::new(Language::Source, source.into());
        code.prepare_build(options, &Vec::new());
        includes::unfollowed(&code)
    };
    for line in ["#include NAME", "# include M(a/b.h)", "#include_next <a.h>", "#include \\"] {
        assert_eq!(unfollowed(&format!("int a;\n  {line}\r\n"), ""), [line]);
    }
    assert_eq!(unfollowed("", "-w -include a.h"), ["-include a.h"]);
    let harmless = "#include <absent.h>\n// #include A\n/*\n#include B\n*/\n#define include C";
    assert_eq!(unfollowed(harmless, "-I include"), [""; 0]);
}

proptest! {
    #![proptest_config(seeded::cases(256))]

    #[test]
    fn any_text_gives_a_name_that_stays_inside_its_folder(text in ".{0,130}|[./\\\\a-]{0,9}|(?i:nul|com1)(\\.h)?") {
        let name = plain_name(&text);
        prop_assert_eq!(&plain_name(&name), &name);
        prop_assert_eq!(Path::new(&name).file_name(), Some(name.as_ref()));
    }

    #[test]
    fn names_stay_inside_their_strings_in_the_reproducer(name in "(.|[\"\\\\?\n]){0,40}") {
        let with = |name: &str| {
            let mut launch = parse(description().to_string().as_bytes()).unwrap();
            (launch.kernel, launch.device.name) = (Some(name.into()), name.into());
            (launch.arguments[0].name, launch.program.units[0].options) = (Some(name.into()), name.into());
            let source = reproducer::source(&launch);
            let has_only_text = source.bytes().all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte));
            (has_only_text, source.contains("??"), Vec::from_iter(source.split('"').step_by(2).map(String::from)))
        };
        prop_assert_eq!(with(&name), with("plain"));
    }

    #[test]
    fn only_the_names_of_includes_are_rewritten(lines in vec(" ?(# ?include ?(\"a[.]h\"|<a[.]h>|\"a[.]h)|[a-z #\"]{0,9})", 0..9)) {
        let source = lines.join("\n");
        prop_assert_eq!(includes::rewrite(source.as_bytes(), |_| None), source.as_bytes());
        let renamed = includes::rewrite(source.as_bytes(), |name| Some(name.replace('a', "b")));
        prop_assert_eq!(renamed, source.replace("<a.h>", "\"b.h\"").replace("\"a.h\"", "\"b.h\"").into_bytes());
    }
}
