//! Reads a launch's folder, which may come from a stranger: it may be cut short, lie about sizes, or
//! name files outside itself. What [`Folder::open`] has accepted can be indexed without a check.

use crate::element::Element;
use crate::encode::{Code, plain_name};
use crate::format::*;
use crate::source::without_byte_order_mark;
use crate::{includes, npy};
use anyhow::{Context, Result, bail, ensure};
use memmap2::Mmap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// The most bytes that `launch.json` may have, and the most that all the code may have together.
const LARGEST_TEXT: u64 = 1 << 29;

/// Reads `launch.json`, and makes sure that it agrees with itself.
pub fn parse(text: &[u8]) -> Result<Launch> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: u64,
    }
    ensure_not_utf16(text)?;
    let text = without_byte_order_mark(text);
    let Header { version } = serde_json::from_slice(text)?;
    ensure!(version == VERSION, "it has version {version}, and this tool reads version {VERSION}");
    let launch: Launch = serde_json::from_slice(text)?;
    check_program(&launch.program)?;
    check_range(&launch)?;
    for (index, memory) in launch.memory.iter().enumerate() {
        check_memory(memory).with_context(|| format!("memory {index}"))?;
    }
    for (index, argument) in launch.arguments.iter().enumerate() {
        check_value(&argument.value, &launch.memory)
            .with_context(|| format!("argument {index}"))?;
    }
    Ok(launch)
}

/// Such a file would otherwise get a puzzling error, or be cut off at its first NUL.
fn ensure_not_utf16(text: &[u8]) -> Result<()> {
    let is_utf16 = matches!(text, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    ensure!(!is_utf16, "it is saved as UTF-16, and must be UTF-8");
    Ok(())
}

fn check_name(name: &str) -> Result<()> {
    ensure!(plain_name(name) == name, "'{name}' is not the plain name of a file inside the folder");
    Ok(())
}

fn fits_host(size: u64) -> bool {
    isize::try_from(size).is_ok()
}

fn check_program(program: &Program) -> Result<()> {
    let is_linked = program.link_options.is_some();
    let count = program.units.len();
    ensure!(count == 1 || (count > 1 && is_linked), "a program has one unit, or links several");
    for unit in &program.units {
        let mut names = [&unit.file, &unit.include_folder].into_iter().chain(&unit.includes);
        names.try_for_each(|name| check_name(name))?;
    }
    Ok(())
}

fn check_range(launch: &Launch) -> Result<()> {
    let dimensions = launch.global_size.len();
    let is_usual = launch.kernel.is_none() || (1..=3).contains(&dimensions);
    ensure!(is_usual, "a launch has 1 to 3 dimensions, not {dimensions}");
    for sizes in launch.local_size.iter().chain(&launch.global_offset).chain([&launch.global_size])
    {
        ensure!(sizes.len() == dimensions, "its sizes and its offset differ in their dimensions");
        ensure!(sizes.iter().all(|size| fits_host(*size)), "a work size is too large");
    }
    Ok(())
}

fn check_memory(memory: &Memory) -> Result<()> {
    let size = memory.size;
    check_name(&memory.before).and(check_name(&memory.after))?;
    ensure!(size > 0 && fits_host(size), "it cannot have {size} bytes");
    let has_lanes = |element: Element| Element::LANES.contains(&element.lanes);
    ensure!(memory.element.is_none_or(has_lanes), "no vector has that many lanes");
    let is_inside = |range: &std::ops::Range<u64>| range.start < range.end && range.end <= size;
    let is_sorted = memory.unwritten.is_sorted_by(|first, next| first.end <= next.start);
    ensure!(
        is_sorted && memory.unwritten.iter().all(is_inside),
        "its unwritten ranges are out of order, or outside it"
    );
    match memory.storage {
        Storage::Buffer => {}
        Storage::Shared { address } => {
            ensure!(
                address != 0 && address.checked_add(size).is_some(),
                "its address is impossible"
            )
        }
        Storage::Image(image) => ensure!(
            image.size() == Some(size) && Image::region_of(image.sides()) == image.region,
            "an image of that format and region does not have {size} bytes"
        ),
    }
    Ok(())
}

fn check_value(value: &Value, all: &[Memory]) -> Result<()> {
    match *value {
        Value::Memory { memory, offset, size } => {
            let whole =
                all.get(memory).with_context(|| format!("there is no memory {memory}"))?.size;
            ensure!(
                offset.checked_add(size).is_some_and(|end| end <= whole),
                "{size} bytes from offset {offset} do not fit in memory {memory}, which has {whole}"
            );
        }
        Value::Local { size } => ensure!(fits_host(size), "it cannot have {size} bytes"),
        _ => {}
    }
    Ok(())
}

/// The bytes of a file, which are read from the disk as they are needed.
pub struct Bytes {
    file: Mmap,
    start: usize,
}

impl Bytes {
    /// Refuses a link, which could lead out of the folder, and a pipe, which could block.
    pub fn of(path: &Path) -> Result<Self> {
        let open = || {
            ensure!(fs::symlink_metadata(path)?.is_file(), "it is a link, or no ordinary file");
            // SAFETY: no file of a launch is written once it can be read here. If another process
            // changes one all the same, its bytes are only ever taken as numbers.
            #[allow(unsafe_code)]
            Ok(Self { file: unsafe { Mmap::map(&File::open(path)?) }?, start: 0 })
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.file[self.start..]
    }
}

pub struct Folder {
    pub path: PathBuf,
    pub launch: Launch,
}

impl Folder {
    /// Reads the description alone.
    pub fn describe(path: &Path) -> Result<Self> {
        let file = path.join(DESCRIPTION_FILE);
        let text = Bytes::of(&file)?;
        ensure!(text.len() as u64 <= LARGEST_TEXT, "{} is too large", file.display());
        let launch = parse(&text).with_context(|| format!("cannot use {}", file.display()))?;
        Ok(Self { path: std::path::absolute(path)?, launch })
    }

    /// Also makes sure that each file is there, and has the size and the type that are stated.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Self::describe(path)?;
        folder.code()?;
        for memory in &folder.launch.memory {
            folder.check_array(&memory.before, memory)?;
            if folder.launch.has_results {
                folder.check_array(&memory.after, memory)?;
            }
        }
        Ok(folder)
    }

    /// The folders directly inside this one that have a launch, in the order of their names.
    pub fn launches_in(parent: &Path) -> Result<Vec<PathBuf>> {
        ensure!(!parent.is_file(), "{} is a file; name the folder of a launch", parent.display());
        let entries =
            fs::read_dir(parent).with_context(|| format!("cannot read {}", parent.display()))?;
        let paths = entries.flatten().map(|entry| entry.path());
        let mut paths = Vec::from_iter(paths.filter(|path| path.join(DESCRIPTION_FILE).exists()));
        paths.sort();
        Ok(paths)
    }

    pub fn before(&self, memory: &Memory) -> Result<Bytes> {
        self.array(&memory.before, memory.size)
    }

    pub fn after(&self, memory: &Memory) -> Result<Bytes> {
        self.array(&memory.after, memory.size)
    }

    fn check_array(&self, name: &str, memory: &Memory) -> Result<()> {
        let path = self.path.join(name);
        // Before the size, since another type is the likely cause of a wrong one.
        npy::Header::read(&Bytes::of(&path)?)
            .and_then(|header| header.ensure_dtype_of(memory))
            .with_context(|| format!("cannot use {}", path.display()))?;
        self.array(name, memory.size).map(drop)
    }

    fn array(&self, name: &str, size: u64) -> Result<Bytes> {
        let path = self.path.join(name);
        let file = Bytes::of(&path)?;
        let header = npy::Header::read(&file);
        let start = header.with_context(|| format!("cannot use {}", path.display()))?.data_offset;
        let (path, found) = (path.display(), (file.len() - start) as u64);
        if found != size {
            let verdict = if found < size { "is cut short" } else { "is too long" };
            bail!(
                "{path} {verdict}: it has {found} bytes of data, and {DESCRIPTION_FILE} says {size}"
            );
        }
        Ok(Bytes { start, ..file })
    }

    /// Each unit as its files are now.
    pub fn code(&self) -> Result<Vec<Code>> {
        let mut room = LARGEST_TEXT;
        let mut read = |path: PathBuf, language: Language| {
            let text = Bytes::of(&path)?;
            room = room.checked_sub(text.len() as u64).context("the launch's code is too large")?;
            if language == Language::Source {
                ensure_not_utf16(&text)
                    .with_context(|| format!("cannot use {}", path.display()))?;
            }
            anyhow::Ok(text.to_vec())
        };
        let read_unit = |unit: &Unit| {
            let folder = self.path.join(&unit.include_folder);
            ensure!(!folder.is_symlink(), "{} is a link", folder.display());
            let mut code = Code {
                language: unit.language,
                includes: Vec::new(),
                content: read(self.path.join(&unit.file), unit.language)?,
                options: unit.options.clone(),
                constants: unit.constants.clone(),
                original_digest: unit.original_digest.clone(),
            };
            for name in &unit.includes {
                code.includes.push((name.clone(), read(folder.join(name), unit.language)?));
            }
            // The user may have added headers, and those may include more.
            let mut searched = 0;
            while unit.language == Language::Source && searched <= code.includes.len() {
                let text = code.texts().nth(searched).unwrap_or_default();
                for name in Vec::from_iter(includes::names(text).map(String::from)) {
                    if code.includes.iter().any(|(known, _)| *known == name) {
                        continue;
                    }
                    if let Some(path) = self.find_header(unit, &name) {
                        ensure!(
                            code.includes.len() < includes::MOST_INCLUDES,
                            "it has too many headers"
                        );
                        code.includes.push((name, read(path, unit.language)?));
                    }
                }
                searched += 1;
            }
            Ok(code)
        };
        self.launch.program.units.iter().map(read_unit).collect()
    }

    /// The file that `#include "name"` means: a header that was saved with the unit, or else one
    /// that was added beside its source or in its folder of includes. It is never one outside the launch's folder.
    fn find_header(&self, unit: &Unit, name: &str) -> Option<PathBuf> {
        let own = self.path.canonicalize().ok()?;
        let is_inside = |path: &PathBuf| path.canonicalize().is_ok_and(|it| it.starts_with(&own));
        let mut paths = [self.path.join(name), self.path.join(&unit.include_folder).join(name)];
        if unit.includes.iter().any(|saved| saved == name) {
            paths.reverse();
        }
        paths.into_iter().find(|path| path.is_file() && is_inside(path))
    }

    /// The description, the code and the arrays. Code that cannot be read adds no headers.
    pub fn files(&self) -> Vec<PathBuf> {
        let (launch, mut files) = (&self.launch, vec![self.path.join(DESCRIPTION_FILE)]);
        files.extend(launch.program.units.iter().map(|unit| self.path.join(&unit.file)));
        for (unit, code) in launch.program.units.iter().zip(self.code().unwrap_or_default()) {
            files.extend(code.includes.iter().filter_map(|(name, _)| self.find_header(unit, name)));
        }
        for memory in &launch.memory {
            files.extend([&memory.before, &memory.after].map(|name| self.path.join(name)));
        }
        files
    }

    /// See [`includes::unfollowed`].
    pub fn unfollowed_includes(&self) -> Vec<String> {
        self.code().iter().flatten().flat_map(includes::unfollowed).collect()
    }

    /// What to give a driver for a unit. A source names its includes by their whole paths, since
    /// drivers differ on how to quote a folder in an option.
    pub fn for_driver(&self, unit: &Unit, code: &Code) -> Vec<u8> {
        if unit.language != Language::Source {
            return code.content.clone();
        }
        // A compiler takes the mark only at the very start, and text may be put in front of this.
        let source = without_byte_order_mark(&code.content);
        if code.includes.is_empty() {
            return source.into();
        }
        let mut source = includes::rewrite(source, |name| {
            self.find_header(unit, name).map(|path| path.to_string_lossy().into())
        });
        // A driver's cache of builds may not look at the included files.
        source.extend(format!("\n// {}\n", code.digest()).bytes());
        source
    }
}
