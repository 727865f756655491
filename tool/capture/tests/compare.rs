//! What counts as a difference, and which type memory is read as.

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_capture::compare::{Agreement, Difference, Results, Tolerance, compare, median};
use ocl_loader_capture::element::Element;
use ocl_loader_capture::format::{Argument, Launch, Memory, Storage, Value};
use ocl_loader_capture::source::imprecise_functions;
use ocl_loader_capture::types::StatedType;
use proptest::collection::vec;
use proptest::prelude::*;

/// A launch of `k` with one buffer, which each of its arguments `a0`, `a1` and so on points to.
fn launch(declared: &[&str], size: usize, stated: &[&str]) -> Launch {
    let size = size as u64;
    let argument = |(index, type_name): (usize, &&str)| Argument {
        is_read_only: false,
        name: Some(format!("a{index}")),
        type_name: Some(type_name.to_string()),
        value: Value::Memory { memory: 0, offset: 0, size },
    };
    let memory = Memory {
        before: String::new(),
        after: String::new(),
        size,
        element: Element::named(declared[0]),
        structure: None,
        is_type_stated: false,
        storage: Storage::Buffer,
        unwritten: Vec::new(),
    };
    let arguments = declared.iter().enumerate().map(argument).collect();
    let mut launch =
        Launch { kernel: Some("k".into()), arguments, memory: vec![memory], ..Launch::default() };
    launch.settle_types(&Vec::from_iter(stated.iter().map(|text| text.parse().unwrap())));
    launch
}

fn difference(declared: &str, expected: &[u8], actual: &[u8]) -> Option<Difference> {
    let launch = launch(&[declared], expected.len(), &[]);
    match compare(&launch, 0, Results { expected, actual }, Tolerance::default()) {
        Agreement::Differs(difference) => Some(*difference),
        _ => None,
    }
}

fn bytes(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|float| float.to_ne_bytes()).collect()
}

fn differing(declared: &str, expected: &[f32], actual: &[f32]) -> u64 {
    difference(declared, &bytes(expected), &bytes(actual)).map_or(0, |found| found.count)
}

#[test]
fn special_floats_and_the_padding_of_vectors() {
    assert_eq!(differing("float*", &[f32::NAN, 0.0], &[-f32::NAN, -0.0]), 0);
    assert_eq!(differing("float*", &[f32::INFINITY, 1.0], &[f32::MAX, f32::NAN]), 2);
    assert_eq!(differing("float3*", &[1.0, 2.0, 3.0, 4.0], &[1.0, 2.0, 3.0, 9.0]), 1);
    assert_eq!(differing("float3*", &[1.0, 2.0, 3.0, 4.0], &[1.0, 2.0, 9.0, 9.0]), 1);
}

#[test]
fn a_result_near_zero_has_a_margin_only_among_larger_results_that_were_rounded() {
    assert_eq!(differing("float*", &[2.0, 3.0, 1e-6], &[2.000001, 3.000001, -1e-6]), 0);
    assert_eq!(differing("float*", &[2.0, 3.0, 1e-6], &[2.0, 3.0, -1e-6]), 1);
    assert_eq!(differing("float*", &[2e-6, 3e-6, 1e-6], &[2.000001e-6, 3.000001e-6, -1e-6]), 1);
}

#[test]
fn a_type_is_known_only_if_it_is_declared_without_doubt_or_stated() {
    let known = |declared: &[&str], stated: &[&str]| {
        launch(declared, 64, stated).memory[0].known_element().map(|it| it.scalar.name())
    };
    for declared in ["uchar*", "char*", "void*", "real*", "struct hit*"] {
        assert_eq!(known(&[declared], &[]), None);
    }
    assert_eq!(known(&["uchar4*"], &[]), Some("uchar"));
    assert_eq!(known(&["float*", "float4*"], &[]), Some("float"));
    assert_eq!(known(&["float*", "int*"], &[]), None);
    for stated in ["a0=uchar", "0=uchar", "real=uchar", "real*=uchar", "k:a0=uchar"] {
        assert_eq!(known(&["real*"], &["a0=int", stated]), Some("uchar"), "{stated}");
    }
    assert_eq!(known(&["real*"], &["other:a0=float", "a1=float"]), None);
    for wrong in ["float", "=float", "a0=real", "a0=float5"] {
        assert!(wrong.parse::<StatedType>().is_err(), "{wrong}");
    }
}

#[test]
fn only_builtin_functions_count_as_imprecise() {
    let source = b"native_sin(half_exp(half_size)) /* native_cos */ my_native_tan native_##name";
    assert_eq!(imprecise_functions(source), ["native_sin", "half_exp", "native_"]);
}

proptest! {
    #![proptest_config(seeded::cases(256))]

    #[test]
    fn rounding_passes_and_a_fault_is_found(floats in vec(1e-1..1e1_f32, 1..200), index: prop::sample::Index) {
        let mut other = Vec::from_iter(floats.iter().map(|float| f32::from_bits(float.to_bits() + 3)));
        prop_assert_eq!(differing("float*", &floats, &other), 0);
        let index = index.index(floats.len());
        other[index] *= 1.1;
        let found = difference("float*", &bytes(&floats), &bytes(&other)).unwrap();
        prop_assert_eq!((found.first.index, found.count), (index as u64, 1));
    }

    #[test]
    fn no_other_values_excuse_a_wrong_one(others in vec((1e-3..1e30_f32, 0..3_u32), 0..200), right in -5.0..5.0_f32) {
        let mut expected = Vec::from_iter(others.iter().map(|(float, _)| *float));
        let mut actual = Vec::from_iter(others.iter().map(|(float, ulps)| f32::from_bits(float.to_bits() + ulps)));
        expected.push(right);
        actual.push(right + 1e-3);
        prop_assert_eq!(differing("float*", &expected, &actual), 1);
    }

    #[test]
    fn bytes_of_an_unknown_type_never_pass(floats in vec(1e-1..1e1_f32, 1..99), name in "uchar\\*|real\\*") {
        let rounded = Vec::from_iter(floats.iter().map(|float| f32::from_bits(float.to_bits() + 1)));
        let found = difference(&name, &bytes(&floats), &bytes(&rounded)).unwrap();
        prop_assert_eq!(found.as_floats.unwrap().count, 0);
    }

    #[test]
    fn integers_get_no_tolerance(numbers in vec(any::<i64>(), 1..99), name in "int\\*|ulong\\*|short\\*|uchar4\\*") {
        let expected = Vec::from_iter(numbers.iter().flat_map(|number| number.to_ne_bytes()));
        let mut actual = expected.clone();
        actual[..8].copy_from_slice(&(numbers[0] ^ 1).to_ne_bytes());
        prop_assert_eq!(difference(&name, &expected, &actual).unwrap().largest, 1.0);
    }

    #[test]
    fn a_median_is_at_most_halved(mut magnitudes in vec(1e-30..1e30_f64, 1..99)) {
        magnitudes.sort_by(f64::total_cmp);
        let (exact, found) = (magnitudes[(magnitudes.len() - 1) / 2], median(magnitudes.into_iter()));
        prop_assert!(found <= exact && exact < 2.0 * found);
    }
}
