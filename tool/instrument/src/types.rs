//! What the names of types in clang's syntax tree stand for.
//!
//! clang prints a type as C declares it, with each address space spelled out: `__global float
//! *__private` is a private pointer to global floats.

use crate::ast::{Id, Kind, Node};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

/// Each with OpenCL's name and clang's.
pub(crate) const SCALARS: [(&str, &str); 11] = [
    ("char", "char"),
    ("uchar", "unsigned char"),
    ("short", "short"),
    ("ushort", "unsigned short"),
    ("int", "int"),
    ("uint", "unsigned int"),
    ("long", "long"),
    ("ulong", "unsigned long"),
    ("half", "half"),
    ("float", "float"),
    ("double", "double"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    Global,
    Local,
    Constant,
    Private,
    Generic,
}

impl Space {
    pub(crate) const ALL: [Self; 5] =
        [Self::Global, Self::Local, Self::Constant, Self::Private, Self::Generic];

    pub fn keyword(self) -> &'static str {
        ["global", "local", "constant", "private", "generic"][self as usize]
    }

    fn of_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|space| word.strip_prefix("__") == Some(space.keyword()))
    }
}

/// A scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    /// OpenCL's name for one lane.
    pub scalar: &'static str,
    pub lanes: u64,
}

impl Number {
    pub fn scalar_size(self) -> u64 {
        match self.scalar.trim_start_matches('u') {
            "char" => 1,
            "short" | "half" => 2,
            "int" | "float" => 4,
            _ => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, "half" | "float" | "double")
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.scalar)?;
        if self.lanes > 1 { write!(out, "{}", self.lanes) } else { Ok(()) }
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|w| !w.is_empty())
}

/// The name without `const`, `volatile` and its address space.
pub fn unqualified(name: &str) -> String {
    let is_qualifier =
        |word: &str| matches!(word, "const" | "volatile") || Space::of_word(word).is_some();
    Vec::from_iter(name.split_whitespace().filter(|word| !is_qualifier(word))).join(" ")
}

/// What a pointer points to, or for a pointer to an array its elements. `None` for any other type.
pub fn pointee(name: &str) -> Option<&str> {
    let (target, rest) = name.rsplit_once('*')?;
    let is_array_of_pointers = rest.split(')').next()?.contains('[');
    if is_array_of_pointers { None } else { Some(target.trim_end_matches(['(', ' '])) }
}

/// The length of an array's first dimension.
pub fn array_length(name: &str) -> Option<u64> {
    name.split_once('[')?.1.split_once(']')?.0.parse().ok()
}

/// Such as `image2d_array_t`.
pub fn image_type(name: &str) -> Option<&str> {
    let is_image = |word: &&str| {
        ["image1d_", "image2d_", "image3d_"].iter().any(|start| word.starts_with(start))
    };
    words(name).find(is_image)
}

pub fn mentions(name: &str, wanted: &str) -> bool {
    words(name).any(|word| word == wanted)
}

/// The typedefs and structures of one source.
#[derive(Default)]
pub struct Types {
    typedefs: HashMap<Box<str>, Box<str>>,
    packed_fields: HashSet<Id>,
}

impl Types {
    pub fn new(unit: &Node) -> Self {
        let mut types = Self::default();
        // Those at the top come first, so that none inside a function hides one of them.
        for node in unit.inner.iter().chain(unit.walk()) {
            match node.kind {
                // A structure without a name of its own is printed under that of its typedef.
                Kind::TypedefDecl if !mentions(node.type_name(), &node.name) => {
                    types.typedefs.entry(node.name.clone()).or_insert(node.type_name().into());
                }
                Kind::RecordDecl => {
                    let is_packed = node.has_child(Kind::PackedAttr)
                        || node.has_child(Kind::MaxFieldAlignmentAttr);
                    let fields = node.children(Kind::FieldDecl);
                    let packed = fields.filter(|it| is_packed || it.has_child(Kind::PackedAttr));
                    types.packed_fields.extend(packed.map(|field| field.id));
                }
                _ => {}
            }
        }
        types
    }

    /// What a typedef stands for.
    pub fn typedef(&self, name: &str) -> Option<&str> {
        self.typedefs.get(name).map(|target| &**target)
    }

    pub fn is_packed(&self, field: Id) -> bool {
        self.packed_fields.contains(&field)
    }

    /// Where an object of this type lies.
    pub fn space(&self, name: &str) -> Space {
        let own = name.rsplit('*').next().unwrap_or(name);
        let of_typedef = || words(own).find_map(|word| self.typedefs.get(word));
        let spelled = words(own).find_map(Space::of_word);
        spelled.or_else(|| words(of_typedef()?).find_map(Space::of_word)).unwrap_or(Space::Private)
    }

    pub fn number(&self, name: &str) -> Option<Number> {
        const VECTOR: &str = " __attribute__((ext_vector_type(";
        let name = unqualified(name);
        if let Some((element, rest)) = name.split_once(VECTOR) {
            let lanes = rest.strip_suffix(")))")?.parse().ok()?;
            return Some(Number { lanes, ..self.number(element)? });
        }
        let name = name.strip_prefix("signed ").unwrap_or(&name);
        match SCALARS.into_iter().find(|(_, spelled)| *spelled == name) {
            Some((scalar, _)) => Some(Number { scalar, lanes: 1 }),
            None => self.number(self.typedefs.get(name)?),
        }
    }
}
