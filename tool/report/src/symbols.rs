//! From a return address to a function, a file and a line.

use addr2line::gimli::{Dwarf, EndianSlice, NativeEndian, SectionId};
use object::{BinaryFormat, CompressionFormat, Object, ObjectSection, ObjectSymbol, SymbolKind};
use ocl_loader_process::inside::{LOADERS, RUNTIMES, look_up_source};
use ocl_loader_wire::Frame;
use serde::Serialize;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

const MOST_PLACES: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub library: String,
    /// In the library, if there is no line.
    pub address: Option<u64>,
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
            None => format!("{}+{:#x}", self.library, self.address.unwrap_or(0)),
        };
        match &self.function {
            Some(function) => write!(out, "{place} in {function}"),
            None => out.write_str(&place),
        }
    }
}

type Lines = addr2line::Context<EndianSlice<'static, NativeEndian>>;

/// It is kept until the tool ends.
struct Module {
    file: object::File<'static>,
    lines: Option<Lines>,
}

fn open(path: &Path) -> Option<object::File<'static>> {
    let file = std::fs::File::open(path).ok()?;
    // SAFETY: a program's files are replaced, not rewritten, while it runs, or it would crash too.
    let map = unsafe { memmap2::Mmap::map(&file) }.ok()?;
    object::File::parse(&**Box::leak(Box::new(map))).ok()
}

/// Where distributions install the debug information that they have split off.
fn debug_file(file: &object::File) -> Option<object::File<'static>> {
    let (first, rest) = file.build_id().ok()??.split_first()?;
    let rest = String::from_iter(rest.iter().map(|byte| format!("{byte:02x}")));
    open(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug").as_ref())
}

fn section(file: &object::File<'static>, id: SectionId) -> Option<&'static [u8]> {
    let stored = file.section_by_name(id.name())?.compressed_data().ok()?;
    match stored.format {
        CompressionFormat::None => Some(stored.data),
        _ => Some(miniz_oxide::inflate::decompress_to_vec_zlib(stored.data).ok()?.leak()),
    }
}

impl Module {
    fn open(path: &Path) -> Option<Self> {
        let file = open(path)?;
        let file = debug_file(&file).unwrap_or(file);
        let load = |id| {
            Ok::<_, ()>(EndianSlice::new(section(&file, id).unwrap_or_default(), NativeEndian))
        };
        let lines = Dwarf::load(load).ok().and_then(|dwarf| Lines::from_dwarf(dwarf).ok());
        Some(Self { file, lines })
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

    /// More than one if functions were inlined there, innermost first.
    fn places(&self, address: u64, unknown: &Place) -> Option<Vec<Place>> {
        let (mut frames, mut places) =
            (self.lines.as_ref()?.find_frames(address).skip_all_loads().ok()?, Vec::new());
        while let Ok(Some(frame)) = frames.next() {
            let location = frame.location?;
            places.push(Place {
                function: frame
                    .function
                    .and_then(|function| Some(function.demangle().ok()?.into())),
                file: Some(location.file?.into()),
                line: Some(location.line?),
                address: None,
                ..unknown.clone()
            });
        }
        Some(places).filter(|places| !places.is_empty())
    }
}

#[derive(Default)]
pub struct Symbols {
    modules: HashMap<OsString, Option<Module>>,
    known: HashMap<Frame, Vec<Place>>,
}

impl Symbols {
    fn places(&mut self, frame: &Frame) -> Vec<Place> {
        let (path, address) = (Path::new(&frame.file), frame.offset.saturating_sub(1));
        let find = || {
            let library = path.file_name().unwrap_or_default().to_string_lossy().into();
            let unknown =
                Place { function: None, file: None, line: None, library, address: Some(address) };
            let module =
                self.modules.entry(path.into()).or_insert_with(|| Module::open(path)).as_ref();
            let linked = address + module.map_or(0, |module| module.file.relative_address_base());
            module.and_then(|module| module.places(linked, &unknown)).unwrap_or_else(|| {
                vec![match look_up_source(path, address) {
                    Some((function, file, line)) => Place {
                        function: Some(function),
                        file: Some(file),
                        line: Some(line),
                        address: None,
                        ..unknown
                    },
                    None => Place {
                        function: module.and_then(|module| module.symbol_at(linked)),
                        ..unknown
                    },
                }]
            })
        };
        self.known.entry(frame.clone()).or_insert_with(find).clone()
    }

    /// The first few places that are the program's own, from the call outwards.
    pub fn stack(&mut self, frames: &[Frame]) -> Vec<Place> {
        let is_named = |frame: &&Frame, start: &str| {
            let name = Path::new(&frame.file).file_name().unwrap_or_default().as_encoded_bytes();
            name.get(..start.len()).is_some_and(|name| name.eq_ignore_ascii_case(start.as_bytes()))
        };
        let is_binding = |place: &Place| {
            place.file.as_ref().is_some_and(|file| {
                Path::new(file).parent().is_some_and(|folder| folder.ends_with("CL"))
                    && file.ends_with(".hpp")
            })
        };
        let frames = frames
            .iter()
            .skip_while(|frame| is_named(frame, LOADERS))
            .take_while(|frame| !RUNTIMES.iter().any(|runtime| is_named(frame, runtime)));
        let mut places = frames.flat_map(|frame| self.places(frame)).peekable();
        let innermost = places.peek().cloned();
        let mut own = Vec::from_iter(places.skip_while(is_binding).take(MOST_PLACES));
        let is_main = |place: &Place| {
            matches!(place.function.as_deref(), Some("main" | "wmain" | "WinMain" | "wWinMain"))
        };
        own.truncate(own.iter().position(is_main).map_or(MOST_PLACES, |main| main + 1));
        if own.is_empty() { innermost.into_iter().collect() } else { own }
    }
}
