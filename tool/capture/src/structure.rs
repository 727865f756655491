//! Memory that holds an array of structures, whose members have different types.

use crate::element::{Element, Scalar};
use crate::format::Memory;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Structure {
    pub size: u64,
    /// In the order of their offsets. What lies between them is padding.
    pub fields: Vec<Field>,
}

/// One number in a structure, however deep it is nested.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// Such as `position.s1` or `weights[3]`.
    pub name: String,
    pub offset: u64,
    pub scalar: Scalar,
}

impl Field {
    fn end(&self) -> u64 {
        self.offset.saturating_add(self.scalar.size() as u64)
    }
}

impl Structure {
    /// Whether memory of this size can be an array of it.
    pub fn fits(&self, size: u64) -> bool {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.[]".contains(letter);
        size.checked_rem(self.size) == Some(0)
            && self.fields.last().is_some_and(|last| last.end() <= self.size)
            && self.fields.is_sorted_by(|first, next| first.end() <= next.offset)
            && self.fields.iter().all(|field| field.name.chars().all(is_plain))
    }

    /// The field that has this byte of an array of it. `None` for padding.
    pub fn field_at(&self, byte: u64) -> Option<&Field> {
        let within = byte % self.size;
        let next = self.fields.partition_point(|field| field.end() <= within);
        self.fields.get(next).filter(|field| field.offset <= within)
    }
}

/// The numbers of one type and one meaning in some memory: all of them, or one field of each structure.
#[derive(Clone, Copy)]
pub struct Column {
    pub element: Element,
    /// For a field: its offset, and the size of the structure.
    spacing: Option<(usize, usize)>,
}

impl Column {
    pub fn whole(element: Element) -> Self {
        Self { element, spacing: None }
    }

    /// Its numbers, one after another.
    pub fn gather(self, memory: &[u8]) -> Cow<'_, [u8]> {
        let Some((offset, stride)) = self.spacing else { return memory.into() };
        let numbers =
            memory.chunks_exact(stride).map(|one| &one[offset..][..self.element.scalar.size()]);
        numbers.flatten().copied().collect()
    }

    /// Where in the memory a byte from [`Self::gather`] lies.
    pub fn place(self, byte: usize) -> usize {
        let size = self.element.scalar.size();
        self.spacing.map_or(byte, |(offset, stride)| byte / size * stride + offset + byte % size)
    }
}

impl Memory {
    /// `None` unless it is known to hold structures. A type that the user has stated comes first.
    pub fn known_structure(&self) -> Option<&Structure> {
        self.structure.as_ref().filter(|it| self.element.is_none() && it.fits(self.size))
    }

    /// `None` where the type is not known.
    pub fn columns(&self) -> Option<Vec<Column>> {
        let Some(structure) = self.known_structure() else {
            return self.known_element().map(|element| vec![Column::whole(element)]);
        };
        let column = |field: &Field| Column {
            element: Element { scalar: field.scalar, lanes: 1 },
            spacing: Some((field.offset as usize, structure.size as usize)),
        };
        Some(structure.fields.iter().map(column).collect())
    }

    /// Whether this byte is known to belong to no number.
    pub fn is_padding(&self, byte: usize) -> bool {
        match (self.known_structure(), self.known_element()) {
            (Some(structure), _) => structure.field_at(byte as u64).is_none(),
            (_, Some(Element { scalar, lanes: 3 })) => byte / scalar.size() % 4 == 3,
            _ => false,
        }
    }
}
