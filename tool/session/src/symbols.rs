//! From a return address to a function, a file and a line.

use crate::origin::Origin;
use addr2line::{Loader, Location};
use object::{BinaryFormat, Object, ObjectSymbol, SymbolKind};
use ocl_loader_process::inside::look_up_source;
use ocl_loader_wire::Frame;
use serde::Serialize;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// `None` for Python code.
    pub library: Option<String>,
    /// The offset in the library, for a place that has no line.
    pub address: Option<u64>,
    /// Why there is no line, if the library has debug information that cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub debug_error: Option<String>,
    #[serde(skip)]
    pub origin: Origin,
}

impl Place {
    pub fn is_python(&self) -> bool {
        self.library.is_none()
    }

    /// Without the parameters of C++, and without the suffix of a compiler's clone, as in `f.isra.0`.
    pub fn function_name(&self) -> Option<&str> {
        let name = self.function.as_deref()?;
        without_parameters(name).or_else(|| name.split('.').next())
    }
}

/// `None` unless the name is one of C++, with its parameters.
fn without_parameters(name: &str) -> Option<&str> {
    let close = name.rfind(')')?;
    if name[close..].contains("::") {
        return None;
    }
    let mut depth = 0;
    let is_opening = |letter| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    };
    Some(name[..=close].rfind(is_opening).map_or(name, |open| &name[..open]))
}

/// For the text only: a long name of C++ loses the arguments of its templates, as in `sort<...>`.
pub(crate) fn shortened(name: &str) -> String {
    const LONGEST: usize = 60;
    let (mut short, mut depth) = (String::new(), 0);
    for (index, letter) in name.char_indices() {
        let is_operator =
            name[..index].trim_end_matches(['<', '>', '-', '=']).ends_with("operator");
        match letter {
            '<' if !is_operator => {
                short += if depth == 0 { "<...>" } else { "" };
                depth += 1;
            }
            '>' if !is_operator => depth -= 1,
            _ if depth == 0 => short.push(letter),
            _ => {}
        }
    }
    // In Rust's `<Type as Trait>::method`, the brackets hold what matters.
    if name.len() > LONGEST && depth == 0 && !name.starts_with('<') { short } else { name.into() }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let place = match self.file.as_ref().zip(self.line) {
            Some((file, line)) => {
                let here = std::env::current_dir().unwrap_or_default();
                format!(
                    "{}:{line}",
                    Path::new(file).strip_prefix(here).unwrap_or(file.as_ref()).display()
                )
            }
            None => format!(
                "{}+{:#x}",
                self.library.as_deref().unwrap_or_default(),
                self.address.unwrap_or(0)
            ),
        };
        match &self.function {
            // The types of parameters can fill several lines, and the place tells overloads apart.
            Some(name) => {
                write!(out, "{place} in {}", shortened(without_parameters(name).unwrap_or(name)))?
            }
            None => out.write_str(&place)?,
        }
        match &self.debug_error {
            Some(error) => write!(out, " (its debug information cannot be read: {error})"),
            None => Ok(()),
        }
    }
}

/// A program or a library. It is kept until the tool ends.
struct Module {
    /// For its symbols. The [`Loader`] has those too, but without their sizes, so in a stripped
    /// library it would take an address for part of the nearest export.
    file: object::File<'static>,
    lines: Result<Loader, String>,
}

fn open(path: &Path) -> Option<object::File<'static>> {
    let file = std::fs::File::open(path).ok()?;
    // SAFETY: a program's files are replaced, not rewritten, while it runs, or it would crash too.
    let map = unsafe { memmap2::Mmap::map(&file) }.ok()?;
    object::File::parse(&**Box::leak(Box::new(map))).ok()
}

/// Where distributions install the debug information that they have split off.
fn debug_file(file: &object::File) -> Option<PathBuf> {
    let (first, rest) = file.build_id().ok()??.split_first()?;
    let rest = String::from_iter(rest.iter().map(|byte| format!("{byte:02x}")));
    let path = PathBuf::from(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug"));
    if path.is_file() { Some(path) } else { None }
}

impl Module {
    fn open(path: &Path) -> Option<Self> {
        let file = open(path)?;
        let debug_file = debug_file(&file);
        let lines = Loader::new(debug_file.as_deref().unwrap_or(path));
        let file = debug_file.and_then(|path| open(&path)).unwrap_or(file);
        Some(Self { file, lines: lines.map_err(|error| error.to_string()) })
    }

    fn symbol_at(&self, address: u64) -> Option<String> {
        // The symbols of a DLL have no size.
        let has_sizes = self.file.format() != BinaryFormat::Pe;
        let holds = |symbol: &object::Symbol| {
            let offset = address.checked_sub(symbol.address());
            symbol.kind() == SymbolKind::Text
                && offset.is_some_and(|offset| offset < symbol.size() || !has_sizes)
        };
        let symbols = self.file.symbols().chain(self.file.dynamic_symbols());
        let symbol = symbols.filter(holds).min_by_key(|symbol| address - symbol.address())?;
        Some(addr2line::demangle_auto(symbol.name().ok()?.into(), None).into())
    }

    /// More than one if functions were inlined there, innermost first, and none if the address has
    /// no line. `unknown` has what is known of the place without debug information.
    fn places(&self, address: u64, unknown: &Place) -> Result<Vec<Place>, String> {
        let lines = self.lines.as_ref().map_err(String::clone)?;
        let mut frames = lines.find_frames(address).map_err(|error| error.to_string())?;
        let mut places = Vec::new();
        while let Some(frame) = frames.next().map_err(|error| error.to_string())? {
            let Some(Location { file: Some(file), line: Some(line), .. }) = frame.location else {
                return Ok(Vec::new());
            };
            let function = frame.function.as_ref().and_then(|name| name.demangle().ok());
            places.push(Place {
                function: function.map(String::from),
                file: Some(file.into()),
                origin: unknown.origin.with_source(file.as_ref()),
                line: Some(line),
                address: None,
                ..unknown.clone()
            });
        }
        Ok(places)
    }
}

#[derive(Default)]
pub struct Symbols {
    modules: HashMap<OsString, Option<Module>>,
    known: HashMap<Frame, Vec<Place>>,
}

impl Symbols {
    /// More than one if functions were inlined there, innermost first.
    pub fn places(&mut self, frame: &Frame) -> &[Place] {
        if !self.known.contains_key(frame) {
            let places = match frame {
                // A return address lies just behind its call.
                Frame::Native { file, offset } => {
                    self.native_places(file.as_ref(), offset.saturating_sub(1))
                }
                Frame::Python { file, function, line } => vec![Place {
                    function: Some(function.clone()),
                    file: Some(file.clone()),
                    line: Some(*line),
                    library: None,
                    address: None,
                    debug_error: None,
                    origin: Origin::of_file(file.as_ref()),
                }],
            };
            self.known.insert(frame.clone(), places);
        }
        &self.known[frame]
    }

    fn native_places(&mut self, path: &Path, address: u64) -> Vec<Place> {
        let unknown = Place {
            function: None,
            file: None,
            line: None,
            library: Some(path.file_name().unwrap_or_default().to_string_lossy().into()),
            address: Some(address),
            debug_error: None,
            origin: Origin::of_file(path),
        };
        let module = self.modules.entry(path.into()).or_insert_with(|| Module::open(path)).as_ref();
        let linked =
            address.wrapping_add(module.map_or(0, |module| module.file.relative_address_base()));
        let debug_error = match module.map(|module| module.places(linked, &unknown)) {
            Some(Ok(places)) if !places.is_empty() => return places,
            Some(Err(error)) => Some(error),
            _ => None,
        };
        vec![match look_up_source(path, address) {
            Some((function, file, line)) => Place {
                function: Some(function),
                origin: unknown.origin.with_source(file.as_ref()),
                file: Some(file),
                line: Some(line),
                address: None,
                ..unknown
            },
            None => Place {
                function: module.and_then(|module| module.symbol_at(linked)),
                debug_error,
                ..unknown
            },
        }]
    }
}
