//! Sorts a build's options by who needs them.

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BuildOptions {
    /// Definitions and include folders. clang gets no other option of a launch, since that may come
    /// from a stranger.
    pub(crate) for_preprocessor: Vec<String>,
    /// What is left to say to the driver about a source that has been preprocessed.
    pub for_driver: String,
}

impl BuildOptions {
    pub fn new(words: impl IntoIterator<Item = String>) -> Self {
        let (mut words, mut options) = (words.into_iter(), Self::default());
        while let Some(word) = words.next() {
            match ["-D", "-U", "-I", "-include"].into_iter().find(|name| word.starts_with(name)) {
                Some(name) if word == name => {
                    options.for_preprocessor.extend(words.next().map(|value| word + &value));
                }
                Some("-include") => {}
                Some(_) => options.for_preprocessor.push(word),
                // The checks may draw warnings of their own.
                None if word == "-Werror" => {}
                None => options.for_driver.extend([&word, " "]),
            }
        }
        options
    }
}
