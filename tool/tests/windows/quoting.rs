//! Names in the commands that the tool suggests for PowerShell.

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_discovery::Printable;
use ocl_loader_terminal::shell;
use proptest::prelude::*;

/// Reads a word as PowerShell does, in the forms that we write.
fn unquote(word: &str) -> String {
    let Some(mut rest) = word.trim_start_matches('(').strip_prefix('\'') else {
        return word.into();
    };
    let mut text = String::new();
    loop {
        let (plain, after) = rest.split_at(rest.find(['\'', '\u{2018}', '\u{2019}']).unwrap());
        let mut marks = after.chars();
        text += plain;
        match (marks.next(), marks.next()) {
            (first, second) if first == second => {
                (text, rest) = (text + &first.unwrap().to_string(), marks.as_str())
            }
            (Some('\''), Some('+')) => {
                let (number, next) =
                    marks.as_str().strip_prefix("[char]").unwrap().split_once("+'").unwrap();
                text.push(char::from_u32(number.parse().unwrap()).unwrap());
                rest = next;
            }
            _ => {
                return if matches!(after, "'" | "')") {
                    text
                } else {
                    format!("{text} ends early")
                };
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded::cases(256))]

    #[test]
    fn any_name_stays_one_word_of_a_command(name in "[a1 '‘’\"$;`(@\\\\\x1b\n-]{0,6}") {
        let word = shell::quote(&name);
        prop_assert!(!word.contains(Printable::must_escape));
        prop_assert!(word != name || !name.contains([' ', '\'', '"', '$', ';', '`', '(', '@']));
        prop_assert_eq!(unquote(&word), name);
    }
}
