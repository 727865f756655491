//! The values of variables, and the patterns in them.

#![no_main]

use ocl_loader_discovery::selection::matches;
use ocl_loader_os::{Settings, Variable};

libfuzzer_sys::fuzz_target!(|input: (&str, &[u8])| {
    let (name, value) = input;
    let settings = Settings::new(None, |_| Some(value.into()));
    settings.default_platform();
    assert!(settings.paths(Variable::Filenames).iter().all(|path| !path.as_bytes().is_empty()));
    for pattern in settings.words(Variable::Select) {
        assert!(matches(&pattern, &pattern.replace('*', name)));
        assert!(!matches(&pattern, name) || matches(&format!("*{pattern}*"), name));
    }
});
