//! The environment variables, read once.

#![forbid(unsafe_code)]

use crate::Variable;
use crate::prelude::*;

pub struct Settings {
    values: [Option<Vec<u8>>; Variable::ALL.len()],
    /// The loader's own file, whose place gives the prefix folder.
    pub loader: Option<PathBuf>,
    /// The loaders that `ocl-loader run` has put ours in front of. Their drivers are loaded too.
    pub replaced: Vec<PathBuf>,
}

impl Settings {
    #[inline(never)]
    pub fn from_environment() -> Self {
        let value_of = |variable: Variable| crate::variable(variable.c_name());
        let mut settings = Self::new(crate::own_file(), value_of);
        if settings.is_true(Variable::Inherit) {
            settings.replaced = crate::replaced_loaders();
        }
        settings
    }

    /// A variable that this process does not obey counts as unset.
    pub fn new(loader: Option<PathBuf>, value_of: impl Fn(Variable) -> Option<Vec<u8>>) -> Self {
        let value = |index: usize| {
            let variable = Variable::ALL[index];
            value_of(variable).filter(|value| !value.is_empty() && crate::obeys(variable))
        };
        Self { values: core::array::from_fn(value), loader, replaced: Vec::new() }
    }

    pub fn get(&self, variable: Variable) -> Option<&[u8]> {
        self.values[variable as usize].as_deref()
    }

    pub fn is_set(&self, variable: Variable) -> bool {
        self.get(variable).is_some()
    }

    /// The value as a word or number, without surrounding blanks.
    pub fn word(&self, variable: Variable) -> Option<&str> {
        self.get(variable).map(|value| core::str::from_utf8(value.trim_ascii()).unwrap_or_default())
    }

    pub fn is_true(&self, variable: Variable) -> bool {
        matches!(self.word(variable), Some("1" | "T" | "true" | "True"))
    }

    /// A list of paths, in order and without its empty items.
    pub fn paths(&self, variable: Variable) -> Vec<PathBuf> {
        let Some(value) = self.get(variable) else { return Vec::new() };
        let paths = crate::split_paths(value);
        // Other loaders take one path here, and that path may have the separator in it.
        if paths.len() > 1 && crate::exists(Path::new(value)) { vec![value.into()] } else { paths }
    }

    /// A comma list, in lower case and without its blank items.
    pub fn words(&self, variable: Variable) -> Vec<String> {
        let Some(value) = self.get(variable) else { return Vec::new() };
        let text = crate::fold_case(value);
        text.split(',')
            .map(str::trim_ascii)
            .filter(|word| !word.is_empty())
            .map(Into::into)
            .collect()
    }

    /// The index of the default platform, or `None` if the variable is no index.
    pub fn default_platform(&self) -> Option<usize> {
        self.word(Variable::DefaultPlatform).map_or(Some(0), |index| index.parse().ok())
    }

    /// Whether the loader may ever close a library that it opened.
    pub fn may_close_libraries(&self) -> bool {
        !self.is_true(Variable::DisableUnloading) && !self.is_true(Variable::LegacyTermination)
    }
}
