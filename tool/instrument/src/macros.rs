//! The macros that a driver defines, such as `cl_khr_fp64`. clang must take the branches of `#if`
//! that the driver takes, and only the driver knows all its macros. So a small kernel asks it.

use crate::BuildOptions;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

const LANGUAGE_VERSION: &str = "__OPENCL_C_VERSION__";
/// A longer value is cut, and then counts as no number.
const LONGEST_VALUE: usize = 64;

/// What is known of one device, with one set of options.
#[derive(Clone, Debug, Default)]
pub struct DeviceMacros {
    /// `None` for a name that is no macro.
    values: BTreeMap<String, Option<String>>,
    /// No macro tells this: PoCL 3.1 claims them under `-cl-std=CL2.0`, and has none.
    pub has_generic_pointers: bool,
}

/// A kernel with one parameter, a buffer of zeros, in which one work-item leaves the answer.
pub struct Question {
    pub source: String,
    pub answer_size: usize,
    names: Vec<String>,
}

impl Question {
    pub const KERNEL: &str = "chk_macros";
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words =
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_.".contains(letter));
    let is_name = |word: &&str| {
        word.starts_with(|letter: char| !letter.is_ascii_digit()) && !word.contains('.')
    };
    words.filter(is_name)
}

/// Each name that a condition has or expands to, and each other that looks like a driver's own.
fn names_that_matter(text: &str) -> BTreeSet<&str> {
    let is_drivers =
        |name: &&str| name.starts_with("cl_") || (name.starts_with("__") && name.ends_with("__"));
    let mut names = BTreeSet::from([LANGUAGE_VERSION]);
    let (mut expanded, mut definitions) = (Vec::new(), HashMap::<&str, Vec<&str>>::new());
    for line in text.lines() {
        let words = Vec::from_iter(identifiers(line.split("//").next().unwrap_or(line)));
        names.extend(words.iter().copied().filter(is_drivers));
        match words[..] {
            _ if !line.trim_start().starts_with('#') => {}
            ["define", name, ..] => definitions.entry(name).or_default().extend(&words[2..]),
            ["ifdef" | "ifndef" | "elifdef" | "elifndef", name, ..] => _ = names.insert(name),
            ["if" | "elif", ..] => {
                names.extend(&words);
                expanded.extend(words.windows(2).filter(|it| it[0] != "defined").map(|it| it[1]));
            }
            _ => {}
        }
    }
    while let Some(name) = expanded.pop() {
        expanded.extend(definitions.remove(name).unwrap_or_default());
        names.insert(name);
    }
    names
}

/// The preprocessor's own words, whose meaning depends on where they stand.
fn is_built_in(name: &str) -> bool {
    const WORDS: &str = "if elif defined __FILE__ __LINE__ __COUNTER__ __DATE__ \
                         __TIME__ __VA_ARGS__ __VA_OPT__ __attribute__ _Pragma";
    name.starts_with("__has_") || WORDS.split_whitespace().any(|word| word == name)
}

impl DeviceMacros {
    /// What the driver has yet to be asked before these texts can be preprocessed.
    pub fn question<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a [u8]>,
        options: &BuildOptions,
    ) -> Option<Question> {
        let defined = options.for_preprocessor.iter().filter_map(|it| it.strip_prefix("-D"));
        let mut all = String::from_iter(defined.map(|it| format!("#define {it}\n")));
        for text in texts {
            all += &String::from_utf8_lossy(text).replace("\\\r\n", "").replace("\\\n", "");
            all += "\n";
        }
        let mut names = names_that_matter(&all);
        names.retain(|name| !self.values.contains_key(*name) && !is_built_in(name));
        if names.is_empty() {
            return None;
        }
        let mut lines = String::new();
        for name in &names {
            _ = writeln!(lines, "#ifdef {name}\n\"=\" CHK_VALUE({name})\n#endif\n\"\\n\"");
        }
        let text_size = names.len() * LONGEST_VALUE * 4;
        let source = format!(
            "#define CHK_TEXT(value) #value\n#define CHK_VALUE(name) CHK_TEXT((name))\n\
             constant char chk_answer[] =\n{lines};\n\
             kernel void {}(global char *out) {{\n\
             *out++ = !__builtin_types_compatible_p(int *, private int *);\n\
             for (uint i = 0; i < sizeof chk_answer && i < {text_size}; i++) out[i] = chk_answer[i];\n\
             }}\n",
            Question::KERNEL
        );
        let names = Vec::from_iter(names.into_iter().map(String::from));
        Some(Question { source, answer_size: 1 + text_size, names })
    }

    pub fn learn(&mut self, question: Question, answer: &[u8]) {
        let [has_generic_pointers, text @ ..] = answer else { return };
        self.has_generic_pointers = *has_generic_pointers != 0;
        for (name, line) in question.names.into_iter().zip(String::from_utf8_lossy(text).lines()) {
            let value = line.strip_prefix("=(").and_then(|rest| rest.strip_suffix(')'));
            self.define(&name, value);
        }
    }

    pub fn define(&mut self, name: &str, value: Option<&str>) {
        self.values.insert(name.into(), value.map(String::from));
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_deref()
    }

    /// As in `__OPENCL_C_VERSION__`. Versions before 1.2 lack that macro, and 1.2 accepts their code.
    fn language_version(&self) -> u32 {
        self.value(LANGUAGE_VERSION).and_then(|value| value.parse().ok()).unwrap_or(120)
    }

    pub(crate) fn language_options(&self) -> &'static [&'static str] {
        match self.language_version() {
            ..200 => &["-cl-std=CL1.2"],
            200..300 if self.has_generic_pointers => &["-cl-std=CL2.0"],
            _ if self.has_generic_pointers => &["-cl-std=CL3.0"],
            // The other two features need the first.
            _ => &[
                "-cl-std=CL3.0",
                "-Xclang",
                "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue",
            ],
        }
    }

    /// A value that is not made of numbers may name the driver's own functions. Such a macro is
    /// defined as itself, which leaves it for the driver to expand.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = String> {
        self.values.iter().flat_map(|(name, value)| {
            let definition = value.as_ref().map(|value| {
                let is_numeric =
                    value.len() <= LONGEST_VALUE && identifiers(value).next().is_none();
                format!("-D{name}={}", if is_numeric { value } else { name })
            });
            [format!("-U{name}")].into_iter().chain(definition)
        })
    }
}
