//! A byte of a launch's memory, as the kernel's author would name it.

use crate::element::Element;
use crate::format::{Launch, Storage, Value};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Location {
    /// `None` for memory that the kernel reaches through a pointer in other memory.
    pub argument: Option<usize>,
    /// The argument's name, or else its number.
    pub name: String,
    /// Counts elements from the start of the argument.
    pub index: u64,
    pub lane: Option<u64>,
    /// In a structure.
    pub field: Option<String>,
    pub pixel: Option<[u64; 3]>,
    /// What the bytes were read as.
    #[serde(rename = "type")]
    pub type_name: &'static str,
    /// If not, `index` counts bytes.
    pub is_type_known: bool,
}

impl Launch {
    /// The first argument that has this byte, and where in the memory it starts.
    fn argument_at(&self, wanted: usize, byte: u64) -> Option<(usize, u64)> {
        self.arguments.iter().enumerate().find_map(|(index, argument)| match argument.value {
            Value::Memory { memory, offset, size }
                if memory == wanted && (offset..offset + size).contains(&byte) =>
            {
                Some((index, offset))
            }
            _ => None,
        })
    }

    /// `element` is how the memory was read.
    pub fn locate(&self, memory: usize, byte: u64, element: Element) -> Location {
        let (argument, start) = self.argument_at(memory, byte).unzip();
        let (memory, byte) = (&self.memory[memory], byte - start.unwrap_or(0));
        let name = argument.map_or(memory.after.clone(), |index| {
            self.arguments[index].name.clone().unwrap_or(format!("argument {index}"))
        });
        let structure = memory.known_structure();
        let field = structure.and_then(|structure| structure.field_at(byte));
        let index = byte / structure.map_or(element.size(), |structure| structure.size);
        let pixel = match memory.storage {
            Storage::Image(image) => {
                let [width, height, _] = image.region;
                Some([index % width, index / width % height, index / width / height])
            }
            _ => None,
        };
        let lane = byte % element.size() / element.scalar.size() as u64;
        Location {
            argument,
            name,
            index,
            lane: if element.lanes > 1 { Some(lane) } else { None },
            field: field.map(|field| field.name.clone()),
            pixel,
            type_name: element.scalar.name(),
            is_type_known: memory.known_element().is_some() || structure.is_some(),
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.pixel {
            Some([x, y, 0]) => write!(out, "{}({x}, {y})", self.name)?,
            Some([x, y, z]) => write!(out, "{}({x}, {y}, {z})", self.name)?,
            None if self.is_type_known => write!(out, "{}[{}]", self.name, self.index)?,
            None => write!(out, "byte {} of {}", self.index, self.name)?,
        }
        if let Some(field) = &self.field {
            write!(out, ".{field}")?;
        }
        if let Some(lane) = self.lane { write!(out, ".s{lane:x}") } else { Ok(()) }
    }
}
