//! Which type the numbers in a launch's memory have. That is declared by the kernel or stated by the
//! user, and never guessed from the bytes.

use crate::element::Element;
use crate::format::{Argument, Launch, Memory, Storage, Value};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

impl Memory {
    /// `None` where the type is not known: for a typedef, a structure or a `void*`. A pointer to
    /// `char` or `uchar` tells nothing either, since many kernels take floats through one.
    pub fn known_element(&self) -> Option<Element> {
        if let Storage::Image(image) = self.storage {
            return image.element();
        }
        let element = self.element?;
        let may_be_anything = element.size() == 1 && !self.is_type_stated;
        let fits = self.size % element.scalar.size() as u64 == 0;
        if fits && !may_be_anything { Some(element) } else { None }
    }
}

/// One value of `--type`: `[KERNEL:]NAME=TYPE`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatedType {
    kernel: Option<String>,
    /// An argument's name, its number, or the type that the kernel declares for it.
    pub name: String,
    element: Element,
}

impl std::str::FromStr for StatedType {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str = "expected [KERNEL:]NAME=TYPE, such as out=float";
        let (target, type_name) = text.split_once('=').context(FORM)?;
        let (kernel, name) = match target.split_once(':') {
            Some((kernel, name)) => (Some(kernel.trim().into()), name),
            None => (None, target),
        };
        let name = without_star(name);
        ensure!(!name.is_empty(), FORM);
        let element = Element::named(type_name).with_context(|| {
            format!("`{type_name}` is no number or vector of OpenCL C, such as float or uchar4")
        })?;
        Ok(Self { kernel, name: name.into(), element })
    }
}

fn without_star(type_name: &str) -> &str {
    type_name.trim().trim_end_matches('*').trim_end()
}

impl StatedType {
    fn names(&self, launch: &Launch, index: usize) -> bool {
        let Argument { name, type_name, .. } = &launch.arguments[index];
        let names = [name.as_deref(), type_name.as_deref().map(without_star)];
        (self.kernel.is_none() || self.kernel == launch.kernel)
            && (names.contains(&Some(&self.name)) || self.name == index.to_string())
    }

    pub fn names_an_argument_of(&self, launch: &Launch) -> bool {
        (0..launch.arguments.len()).any(|index| self.names(launch, index))
    }
}

impl Launch {
    /// The indices of the arguments that lie in this item of memory.
    pub fn arguments_in(&self, wanted: usize) -> Vec<usize> {
        let is_in = |index: &usize| matches!(self.arguments[*index].value, Value::Memory { memory, .. } if memory == wanted);
        (0..self.arguments.len()).filter(is_in).collect()
    }

    /// Gives each buffer the type that the user has stated, where the last statement counts. Memory
    /// that two arguments declare differently has no type without one.
    pub fn settle_types(&mut self, stated: &[StatedType]) {
        for index in 0..self.memory.len() {
            let arguments = self.arguments_in(index);
            let statement = stated
                .iter()
                .rfind(|stated| arguments.iter().any(|argument| stated.names(self, *argument)));
            let declared = |argument: usize| {
                Element::named(self.arguments[argument].type_name.as_deref()?).map(|it| it.scalar)
            };
            let is_agreed = arguments.windows(2).all(|pair| declared(pair[0]) == declared(pair[1]));
            let memory = &mut self.memory[index];
            if memory.is_image() {
                continue;
            }
            if let Some(statement) = statement {
                (memory.element, memory.is_type_stated) = (Some(statement.element), true);
            } else if !is_agreed && !memory.is_type_stated {
                memory.element = None;
            }
        }
    }

    /// Says that this item of memory has no known type, and how to state one.
    pub fn describe_unknown_type(&self, memory: usize) -> String {
        let Some(&index) = self.arguments_in(memory).first() else {
            return "no argument tells the type of the memory that it reaches by pointers".into();
        };
        let Argument { name, type_name, .. } = &self.arguments[index];
        let name = name.clone().unwrap_or(index.to_string());
        let declared = match type_name {
            Some(type_name) => format!(", declared {type_name},"),
            None => String::new(),
        };
        format!(
            "the type of the data in argument {name}{declared} is not known; state it, as in --type {name}=float"
        )
    }
}
