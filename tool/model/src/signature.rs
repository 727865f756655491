//! What each function takes and does, read from its row in the API table.

#![forbid(unsafe_code)]

use crate::constants::*;
use crate::meaning::{Item, Kind, Meaning};
use std::sync::LazyLock;

pub const MOST_PARAMETERS: usize = 14;

/// How many items a pointer leads to. The numbers of parameters are their indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// One item, which is shown without brackets.
    One,
    Fixed(usize),
    Given(usize),
    Filled {
        room: usize,
        count: usize,
    },
    /// Text or properties.
    Terminated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Value,
    Input(Length),
    Output(Length),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    /// Without any pointer.
    pub type_name: &'static str,
    pub item: Item,
    pub shape: Shape,
}

#[derive(Debug)]
pub struct Signature {
    pub slot: Slot,
    pub name: &'static str,
    pub parameters: Vec<Parameter>,
    /// `None` for a function that returns its status, or nothing.
    pub result: Option<Item>,
    pub returns_status: bool,
    /// Whether the objects among its result and outputs are new.
    pub creates: bool,
    /// Whether it adds a reference to its first argument.
    pub retains: bool,
    /// The parameter whose objects each lose a reference.
    pub releases: Option<usize>,
    pub errcode: Option<usize>,
    pub query: Option<usize>,
    /// Where a command puts its event.
    pub event: Option<usize>,
    pub blocking: Option<usize>,
    pub callback: Option<usize>,
}

/// A parameter's name, its type, and what follows that in brackets.
type Spelling = (&'static str, &'static str, &'static str);

macro_rules! spellings {
    ($($row:tt $name:ident($($parameter:ident: $type:ty $([$($meaning:tt)*])?),*) -> $result:ty;)*) => {
        [$((
            &[$((stringify!($parameter), stringify!($type), stringify!($($($meaning)*)?))),*] as &[Spelling],
            stringify!($result),
        )),*]
    };
}

pub static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    let rows = Slot::all().zip(described_entry_points!([spellings]));
    rows.map(|(slot, (parameters, result))| Signature::read(slot, parameters, result)).collect()
});

fn read_parameter(&(name, type_name, note): &Spelling, all: &[Spelling]) -> Parameter {
    let (length, seen_as) = match note.split_once("as ") {
        Some((length, seen_as)) => (length.trim(), Some(seen_as)),
        None => (note, None),
    };
    // `stringify!` may put blanks anywhere.
    let pointer = type_name.strip_prefix('*').and_then(|rest| rest.trim().split_once(' '));
    let pointee = pointer.map(|(_, pointee)| pointee);
    let is_opaque = pointee == Some("c_void") && length.is_empty();
    let item = Item::of_type(seen_as.or(pointee.filter(|_| !is_opaque)).unwrap_or(type_name));
    let index = |name: &str| all.iter().position(|other| other.0 == name.trim()).expect(name);
    let length = match (length.split_once(','), length.parse()) {
        (Some((room, count)), _) => Length::Filled { room: index(room), count: index(count) },
        (_, Ok(count)) => Length::Fixed(count),
        _ if !length.is_empty() => Length::Given(index(length)),
        _ if matches!(item.meaning, Meaning::Text | Meaning::Properties) => Length::Terminated,
        _ => Length::One,
    };
    let shape = match pointee.filter(|_| !is_opaque) {
        None => Shape::Value,
        Some(pointee) if pointer == Some(("mut", pointee)) && !pointee.starts_with('*') => {
            Shape::Output(length)
        }
        Some(_) => Shape::Input(length),
    };
    Parameter { name, type_name: pointee.unwrap_or(type_name), item, shape }
}

impl Signature {
    fn read(slot: Slot, spellings: &[Spelling], result: &str) -> Self {
        let name = slot.name();
        let parameters = Vec::from_iter(spellings.iter().map(|one| read_parameter(one, spellings)));
        let find = |start| parameters.iter().position(|other| other.name.starts_with(start));
        let is_one_of = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let frees = parameters.iter().position(|other| other.item.kind() == Some(Kind::Svm));
        let result_type = if slot == Slot::clSVMAlloc { "svm" } else { result };
        Self {
            slot,
            name,
            result: (!["cl_int", "()"].contains(&result)).then(|| Item::of_type(result_type)),
            returns_status: result == "cl_int",
            creates: is_one_of(&["clCreate", "clClone", "clLink", "clEnqueue", "clSVMAlloc"]),
            retains: name.starts_with("clRetain"),
            releases: name.starts_with("clRelease").then_some(0).or(frees),
            errcode: find("errcode_ret"),
            query: find("query"),
            event: parameters
                .iter()
                .position(|other| other.name == "event" && other.shape != Shape::Value),
            blocking: find("blocking"),
            callback: find("notify"),
            parameters,
        }
    }

    #[inline]
    pub fn of(slot: Slot) -> &'static Self {
        &SIGNATURES[slot as usize]
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    /// What a parameter leads to in a call with these arguments: a query decides its answer's type.
    #[inline]
    pub fn item(&self, parameter: &Parameter, arguments: &[u64]) -> Item {
        let query = self.query.filter(|_| parameter.name == "value");
        let known = query.and_then(|query| ENUMERATORS.get(arguments.get(query)?));
        known.map_or(parameter.item, |known| known.answer)
    }

    pub fn is_build(&self) -> bool {
        matches!(self.slot, Slot::clBuildProgram | Slot::clCompileProgram | Slot::clLinkProgram)
    }
}
