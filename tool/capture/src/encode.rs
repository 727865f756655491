//! Writes a launch's folder. Everything in it is private to the user, and nothing that was there
//! before is overwritten.

use crate::decode::Bytes;
use crate::format::*;
use crate::includes::{self, Files};
use crate::npy;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

const LONGEST_NAME: usize = 100;

/// A file name that any system takes and no shell acts on, and that is as close to the text as it can be.
pub fn plain_name(text: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    let letters = text.chars().map(|letter| if is_plain(letter) { letter } else { '_' });
    let name = String::from_iter(letters.take(LONGEST_NAME));
    let name = name.trim_start_matches(['.', '-']).trim_end_matches('.');
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_device = ["con", "prn", "aux", "nul"].contains(&&*stem)
        || matches!(
            stem.as_bytes(),
            [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        );
    if name.is_empty() || is_device { plain_name(&format!("_{name}")) } else { name.into() }
}

pub fn create_folder(path: &Path, with_parents: bool) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(with_parents).create(path)
}

/// Makes a folder such as `blur-1`, or `blur-1.2` if that name is taken.
pub fn new_folder(parent: &Path, name: &str, number: u64) -> io::Result<PathBuf> {
    let (stem, mut attempt) = (format!("{}-{number}", plain_name(name)), 1);
    let mut path = parent.join(&stem);
    loop {
        match create_folder(&path, false) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => attempt += 1,
            result => return result.map(|()| path),
        }
        path = parent.join(format!("{stem}.{attempt}"));
    }
}

pub fn create_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create_new(true).open(path)
}

/// Writes a file in a folder that this capture has made. A crash leaves the old content or the new,
/// and never a part.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let new = path.with_extension("new");
    create_file(&new)?.write_all(content)?;
    fs::rename(new, path)
}

/// A `.npy` file that has its header, and is ready for the bytes.
pub fn create_array(path: &Path, memory: &Memory) -> io::Result<File> {
    let mut file = create_file(path)?;
    file.write_all(&npy::header(memory))?;
    Ok(file)
}

/// Gives an array that this capture has written itself a new header. `bytes` are its own.
pub fn replace_array(path: &Path, memory: &Memory, bytes: Bytes) -> io::Result<()> {
    let new = path.with_extension("new");
    create_array(&new, memory)?.write_all(&bytes)?;
    // Windows cannot replace a file that is mapped.
    drop(bytes);
    fs::rename(new, path)
}

pub fn write_description(folder: &Path, launch: &Launch) -> io::Result<()> {
    let text = serde_json::to_string_pretty(launch)? + "\n";
    replace_file(&folder.join(DESCRIPTION_FILE), text.as_bytes())
}

/// A [`Unit`] with the content of its files.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Code {
    pub language: Language,
    pub content: Vec<u8>,
    pub includes: Files,
    pub options: String,
    pub constants: Vec<SpecializationConstant>,
    pub original_digest: String,
}

impl Code {
    pub fn new(language: Language, content: Vec<u8>) -> Self {
        let (includes, options, constants) = Default::default();
        let original_digest = digest([&*content]);
        Self { language, content, includes, options, constants, original_digest }
    }

    /// Records the options of a build, and copies the files that a compiler would include with them.
    pub fn prepare_build(&mut self, options: &str, headers: &Files) {
        if self.language == Language::Source {
            (self.content, self.includes) = includes::collect(&self.content, options, headers);
        }
        self.options = options.into();
    }

    /// The source and each file that it includes.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        [&*self.content].into_iter().chain(self.includes.iter().map(|(_, text)| &**text))
    }

    pub fn digest(&self) -> String {
        digest(self.texts())
    }

    pub fn size(&self) -> u64 {
        self.texts().map(|text| text.len() as u64).sum()
    }

    /// Saves it as the unit with this index.
    pub fn write(&self, folder: &Path, index: usize) -> io::Result<Unit> {
        let suffix = if index == 0 { String::new() } else { format!("-{}", index + 1) };
        let ending = match self.language {
            Language::Source => "cl",
            Language::Il => "spv",
            Language::Binary => "bin",
        };
        let (file, include_folder) =
            (format!("program{suffix}.{ending}"), format!("include{suffix}"));
        create_file(&folder.join(&file))?.write_all(&self.content)?;
        if !self.includes.is_empty() {
            create_folder(&folder.join(&include_folder), false)?;
        }
        for (name, text) in &self.includes {
            create_file(&folder.join(&include_folder).join(name))?.write_all(text)?;
        }
        Ok(Unit {
            language: self.language,
            file,
            options: self.options.clone(),
            include_folder,
            includes: self.includes.iter().map(|(name, _)| name.clone()).collect(),
            constants: self.constants.clone(),
            original_digest: self.original_digest.clone(),
            saved_digest: self.digest(),
        })
    }
}

/// Copies all that is in a folder which we have written into an empty one.
pub fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            create_folder(&copy, false)?;
            copy_folder(&entry.path(), &copy)?;
        } else {
            io::copy(&mut File::open(entry.path())?, &mut create_file(&copy)?)?;
        }
    }
    Ok(())
}
