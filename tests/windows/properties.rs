//! Seeded property tests of what is parsed only on Windows.

#[path = "../common/seeded.rs"]
mod seeded;

use ocl_loader_os::windows::wide;
use ocl_loader_os::{is_same_program, split_paths};
use proptest::collection::vec;
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded::cases(256))]

    #[test]
    fn a_list_gives_its_paths_however_they_are_typed(paths in vec("C:(/[a-zé😀]( ?[a-z]){0,3}){1,3}", 0..4), quote in "\"?", blank in " ?") {
        let list = String::from_iter(paths.iter().map(|path| format!("{blank}{quote}{path}{quote};;")));
        let read = Vec::from_iter(split_paths(list.as_bytes()).iter().map(|path| path.to_string_lossy().replace('\\', "/")));
        prop_assert_eq!(read, paths);
    }

    #[test]
    fn text_of_any_length_crosses_the_boundary(text in "[^\0]{1,700}") {
        let units = wide::encode(&text);
        let fetched = wide::fetch(|buffer, room| {
            let fits = units.len() <= room as usize;
            unsafe { buffer.copy_from(units.as_ptr(), if fits { units.len() } else { 0 }) };
            units.len() as u32 - u32::from(fits)
        });
        prop_assert_eq!(fetched, Some(text));
    }

    #[test]
    fn a_program_is_the_same_in_any_case(name in "[a-zäя]{1,8}") {
        let (shouted, longer) = (name.to_uppercase() + ".EXE", name.clone() + "x");
        prop_assert!(is_same_program(name.as_bytes(), shouted.as_bytes()));
        prop_assert!(!is_same_program(name.as_bytes(), longer.as_bytes()));
    }
}
