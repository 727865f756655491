//! The stored sample, folders that lie, and seeded properties of what is parsed and compared.

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_capture::compare::{Agreement, DEFAULT_TOLERANCE, Versions, compare};
use ocl_loader_capture::decode::{Folder, parse};
use ocl_loader_capture::edits::Edits;
use ocl_loader_capture::element::Element;
use ocl_loader_capture::encode::{Code, copy_folder, plain_name};
use ocl_loader_capture::format::{Language, Launch, Memory, Storage};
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

/// Why a copy of the sample cannot be opened after this change.
fn refusal(change: impl FnOnce(&Path)) -> String {
    let copy = tempfile::tempdir().unwrap();
    copy_folder(&sample(), copy.path()).unwrap();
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

/// Compares one buffer of this declared type, which held zeros.
fn agreement(type_name: &str, expected: &[u8], actual: &[u8]) -> Agreement {
    let (before, after, unwritten) = Default::default();
    let (size, element) = (expected.len() as u64, Element::named(type_name));
    let memory = vec![Memory { before, after, size, element, storage: Storage::Buffer, unwritten }];
    let versions = Versions { before: &vec![0; expected.len()], expected, actual };
    compare(&Launch { memory, ..Launch::default() }, 0, versions, DEFAULT_TOLERANCE)
}

fn bytes(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|float| float.to_ne_bytes()).collect()
}

#[test]
fn special_floats_flags_and_padding_are_told_apart() {
    let differs = |name, a: &[f32], b: &[f32]| {
        matches!(agreement(name, &bytes(a), &bytes(b)), Agreement::Differs(_))
    };
    assert!(!differs("float*", &[f32::NAN, 0.0], &[-f32::NAN, -0.0]));
    assert!(
        differs("float*", &[f32::INFINITY], &[f32::MAX]) && differs("float*", &[1.0], &[f32::NAN])
    );
    assert!(differs("float*", &[f32::MAX, 1.0], &[f32::MAX, 2.0]));
    assert!(!differs("float3*", &[1.0, 2.0, 3.0, 4.0], &[1.0, 2.0, 3.0, 9.0]));
    let [seven, eight] = [7, 8].map(f32::from_bits);
    assert!(!differs("particle*", &[1.5, seven], &[1.5000001, seven]));
    assert!(differs("particle*", &[1.5, seven], &[1.5, eight]));
    assert_eq!(agreement("uchar*", &[200, 7, 1], &[200, 8, 1]), Agreement::WithinTolerance);
    assert!(matches!(agreement("uchar*", &[1, 0, 1], &[1, 1, 1]), Agreement::Differs(_)));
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
    fn rounding_passes_and_a_fault_is_found_whatever_the_declared_type(
        floats in vec(1e-1..1e1_f32, 1..200), index: prop::sample::Index, name in "float\\*|uchar\\*|real\\*",
    ) {
        let mut other = Vec::from_iter(floats.iter().map(|float| f32::from_bits(float.to_bits() + 3)));
        prop_assert_eq!(agreement(&name, &bytes(&floats), &bytes(&other)), Agreement::WithinTolerance);
        let index = index.index(floats.len());
        other[index] *= 1.1;
        let Agreement::Differs(difference) = agreement(&name, &bytes(&floats), &bytes(&other)) else { panic!() };
        prop_assert_eq!((difference.first.index, difference.count), (index as u64, 1));
    }

    #[test]
    fn integers_get_no_tolerance(numbers in vec(-99_999..99_999_i32, 1..99), name in "int\\*|ulong\\*|count_t\\*") {
        let expected = Vec::from_iter(numbers.iter().flat_map(|number| i64::from(*number).to_ne_bytes()));
        let mut actual = expected.clone();
        actual[..8].copy_from_slice(&i64::from(numbers[0] + 1).to_ne_bytes());
        prop_assert!(matches!(agreement(&name, &expected, &actual), Agreement::Differs(_)));
    }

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
            let source = reproducer::source(&launch, &[]);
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
