//! Where the numbers in a structure lie. OpenCL C aligns each scalar and each vector to its size.

use crate::Program;
use crate::ast::{Kind, Node};
use crate::types::{array_length, unqualified};
use serde::{Deserialize, Serialize};

/// A structure with more numbers counts as unknown.
const MOST_FIELDS: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub size: u64,
    alignment: u64,
    /// The size without any padding.
    data_size: u64,
    /// Where the last number ends.
    data_end: u64,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// What follows the structure's own name, such as `.position.s1` or `.weights[3]`.
    pub path: String,
    pub offset: u64,
    /// Such as `uint`.
    pub scalar: String,
}

impl Layout {
    /// The bytes before the padding. `None` if there is padding between its numbers.
    pub(crate) fn size_before_padding(&self) -> Option<u64> {
        if self.data_size == self.data_end { Some(self.data_end) } else { None }
    }

    fn append(&mut self, name: &str, part: &Layout, alignment: u64) -> Option<()> {
        let start = self.size.next_multiple_of(alignment);
        self.fields.extend(part.fields.iter().map(|field| Field {
            path: format!("{name}{}", field.path),
            offset: start + field.offset,
            scalar: field.scalar.clone(),
        }));
        (self.size, self.alignment) = (start + part.size, self.alignment.max(alignment));
        (self.data_size, self.data_end) = (self.data_size + part.data_size, start + part.data_end);
        if self.fields.len() <= MOST_FIELDS { Some(()) } else { None }
    }
}

impl Program {
    /// `None` for a type with a union, a pointer, or an alignment of its own.
    pub(crate) fn layout(&self, name: &str) -> Option<Layout> {
        let mut layout = Layout::default();
        if let Some(length) = array_length(name) {
            let (start, rest) = name.split_once('[')?;
            let element = self.layout(&format!("{start}{}", rest.split_once(']')?.1))?;
            for index in 0..length {
                layout.append(&format!("[{index}]"), &element, element.alignment)?;
            }
        } else if let Some(number) = self.types.number(name) {
            let (size, scalar) = (number.scalar_size(), number.scalar);
            let field = |lane| Field {
                path: if number.lanes > 1 { format!(".s{lane:x}") } else { String::new() },
                offset: lane * size,
                scalar: scalar.into(),
            };
            let (data_size, size) = (size * number.lanes, size * number.lanes.next_power_of_two());
            let fields = (0..number.lanes).map(field).collect();
            layout = Layout { size, alignment: size, data_size, data_end: data_size, fields };
        } else {
            for field in self.structure(name)?.children(Kind::FieldDecl) {
                let part = self.layout(field.type_name())?;
                let alignment = if self.types.is_packed(field.id) { 1 } else { part.alignment };
                layout.append(&format!(".{}", field.name), &part, alignment)?;
            }
            layout.size = layout.size.next_multiple_of(layout.alignment.max(1));
        }
        if layout.fields.is_empty() { None } else { Some(layout) }
    }

    fn structure(&self, name: &str) -> Option<&Node> {
        let declarations = &self.unit.inner;
        let is_unusual =
            |node: &Node| matches!(node.kind, Kind::AlignedAttr | Kind::MaxFieldAlignmentAttr);
        let mut typedefs =
            self.unit.children(Kind::TypedefDecl).filter(|it| it.name_span().is_some());
        if typedefs.any(|typedef| typedef.inner.iter().any(is_unusual)) {
            return None;
        }
        let name = unqualified(name);
        let name = unqualified(self.types.typedef(&name).unwrap_or(&name));
        let name = name.strip_prefix("struct ").unwrap_or(&name);
        // A structure without a name of its own is followed by its typedef.
        let is_it = |index: &usize| {
            let (node, next) = (&declarations[*index], self.unit.child(index + 1));
            let own = if node.name.is_empty() && next.kind == Kind::TypedefDecl {
                &next.name
            } else {
                &node.name
            };
            &*node.tag_used == "struct" && node.has_child(Kind::FieldDecl) && **own == *name
        };
        let structure = &declarations[(0..declarations.len()).find(is_it)?];
        if structure.walk().any(is_unusual) { None } else { Some(structure) }
    }
}
