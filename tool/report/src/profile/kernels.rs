//! The kernels of a profile. Those of one name stay apart if their programs or options differ.

use super::figures::{Durations, Sum};
use super::totals::StackId;
use ocl_loader_session::symbols::Place;
use ocl_loader_wire::WorkSizes;
use rustc_hash::{FxHashMap, FxHashSet};

/// No more sources are kept once they take this many bytes.
const MOST_SOURCE_BYTES: usize = 64 << 20;
/// How many other kernels of the same name a kernel is compared with.
const MOST_COMPARED: usize = 32;
/// How many characters of a source are quoted, and how many of those may lie before the difference.
const QUOTED: usize = 70;
const QUOTED_BEFORE: usize = 45;

pub struct Program {
    /// A hash of its source or binary.
    pub content: u64,
    pub options: String,
    pub built: StackId,
}

pub struct Kernel {
    /// Its name, with a number from the second of that name on.
    pub label: String,
    name: String,
    program: u64,
    pub durations: Durations,
    /// The time of the first launch that has ended.
    pub first: Option<u64>,
    /// The time for each work size.
    pub sizes: Vec<(WorkSizes, Sum)>,
}

#[derive(Default)]
pub struct Kernels {
    pub all: Vec<Kernel>,
    /// The indices of those that have each name.
    by_name: FxHashMap<String, Vec<usize>>,
    /// Each one's index among its kernel's sizes.
    sizes: FxHashMap<(usize, WorkSizes), usize>,
    pub programs: FxHashMap<u64, Program>,
    sources: FxHashMap<u64, String>,
    source_bytes: usize,
}

impl Kernels {
    pub fn add_source(&mut self, content: u64, text: String) {
        if self.source_bytes < MOST_SOURCE_BYTES && !self.sources.contains_key(&content) {
            self.source_bytes += text.len();
            self.sources.insert(content, text);
        }
    }

    pub fn index(&mut self, name: &str, program: u64) -> usize {
        let namesakes = self.by_name.entry(name.into()).or_default();
        let known = namesakes.iter().copied().find(|index| self.all[*index].program == program);
        known.unwrap_or_else(|| {
            namesakes.push(self.all.len());
            let label = match namesakes.len() {
                1 => name.into(),
                number => format!("{name} #{number}"),
            };
            let (durations, first, sizes) = Default::default();
            self.all.push(Kernel { label, name: name.into(), program, durations, first, sizes });
            self.all.len() - 1
        })
    }

    pub fn index_of_sizes(&mut self, kernel: usize, sizes: WorkSizes) -> usize {
        *self.sizes.entry((kernel, sizes)).or_insert_with(|| {
            self.all[kernel].sizes.push((sizes, Sum::default()));
            self.all[kernel].sizes.len() - 1
        })
    }

    pub fn program_of(&self, kernel: &Kernel) -> Option<&Program> {
        self.programs.get(&kernel.program)
    }

    /// What tells a kernel from the others of its name. `None` if there are none.
    pub fn distinction(&self, kernel: &Kernel, built: Option<&Place>) -> Option<String> {
        let namesakes = self.by_name[&kernel.name].iter().map(|index| &self.all[*index]);
        let others = namesakes.filter(|other| other.program != kernel.program).take(MOST_COMPARED);
        let others = Vec::from_iter(others.filter_map(|other| self.program_of(other)));
        if others.is_empty() {
            return None;
        }
        let own = self.program_of(kernel)?;
        let mut parts = Vec::new();
        if others.iter().any(|other| other.options != own.options) {
            parts.push(distinguishing_options(
                &own.options,
                others.iter().map(|other| &*other.options),
            ));
        }
        // The source is compared only with programs whose options are the same.
        let with_same_options =
            Vec::from_iter(others.iter().filter(|other| other.options == own.options));
        if !with_same_options.is_empty() {
            let sources =
                with_same_options.iter().filter_map(|other| self.sources.get(&other.content));
            let quote =
                self.sources.get(&own.content).and_then(|own| distinguishing_line(own, sources));
            parts.push(match (quote, built) {
                (Some(quote), _) => format!("`{quote}`"),
                // A program that comes from a cache of binaries has no source.
                (None, Some(built)) => {
                    format!("program {:08x}, built at {built}", own.content as u32)
                }
                (None, None) => format!("program {:08x}", own.content as u32),
            });
        }
        Some(parts.join(", "))
    }
}

/// Each option with its value, as in `-D SIZE=3`.
fn split_options(options: &str) -> Vec<String> {
    let words = Vec::from_iter(options.split_whitespace());
    words.chunk_by(|_, next| !next.starts_with('-')).map(|option| option.join(" ")).collect()
}

/// The options that not all others have, the rarest first.
fn distinguishing_options<'a>(own: &str, others: impl Iterator<Item = &'a str>) -> String {
    let others = Vec::from_iter(others.map(|other| FxHashSet::from_iter(split_options(other))));
    let sharers = |option: &String| others.iter().filter(|other| other.contains(option)).count();
    let mut rare = split_options(own);
    rare.retain(|option| sharers(option) < others.len());
    rare.sort_by_cached_key(sharers);
    if rare.is_empty() { "no further options".into() } else { rare.join(" ") }
}

/// The first line in which a source differs from the one that is most like it.
fn distinguishing_line<'a>(own: &str, others: impl Iterator<Item = &'a String>) -> Option<String> {
    let common = |other: &String| {
        let mut pairs = own.char_indices().zip(other.chars().map(Some).chain([None]));
        pairs
            .find(|((_, ours), theirs)| Some(*ours) != *theirs)
            .map_or(own.len(), |((at, _), _)| at)
    };
    let (before, after) = own.split_at(others.map(common).max()?);
    let before = before.rsplit('\n').next()?;
    // A generator's templates leave blank lines, which tell nothing.
    let after = if before.trim().is_empty() { after.trim_start() } else { after };
    let skipped = before.chars().count().saturating_sub(QUOTED_BEFORE);
    let line = String::from_iter(before.chars().skip(skipped).chain(after.lines().next()?.chars()));
    let quote = String::from_iter(line.trim().replace('\t', " ").chars().take(QUOTED));
    Some(quote).filter(|quote| !quote.is_empty())
}
