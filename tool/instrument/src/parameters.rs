//! The true types of a kernel's parameters, behind typedefs and structures.

use crate::ast::{Kind, Node};
use crate::types::{image_type, mentions, pointee};
use crate::{Layout, Program};
use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageAccess {
    Reads,
    Writes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// The type of the value, or of what it points to, if that is a scalar or a vector such as `uint4`.
    pub number: Option<String>,
    /// The same, if that is a structure.
    pub layout: Option<Layout>,
    /// Whether it points to `const` or `constant` memory.
    pub is_input: bool,
    /// For an image that the kernel uses, and declares `read_only` or `write_only`.
    pub image_access: Option<ImageAccess>,
}

impl Program {
    pub fn parameters(&self, kernel: &str) -> Result<Vec<Parameter>> {
        let kernel = self.kernel(kernel)?;
        let describe = |parameter: &Node| {
            let name = parameter.type_name();
            let is_named = |node: &Node| node.named().is_some_and(|it| it.id == parameter.id);
            let is_used_image = image_type(name).is_some() && kernel.walk().any(is_named);
            let target = pointee(name).unwrap_or(name);
            let number = self.types.number(target).map(|number| number.to_string());
            Parameter {
                name: parameter.name.to_string(),
                layout: if number.is_none() { self.layout(target) } else { None },
                number,
                is_input: pointee(name)
                    .is_some_and(|it| mentions(it, "const") || mentions(it, "__constant")),
                image_access: match is_used_image {
                    true if mentions(name, "__read_only") => Some(ImageAccess::Reads),
                    true if mentions(name, "__write_only") => Some(ImageAccess::Writes),
                    _ => None,
                },
            }
        };
        Ok(kernel.children(Kind::ParmVarDecl).map(describe).collect())
    }
}
