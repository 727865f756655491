//! Watches the floats that a kernel stores outside its private memory, or converts to integers.
//!
//! A NaN in a private variable may yet be dropped. One that is converted leaves no trace in the results.

use super::Rewriter;
use super::builtins::VectorMove;
use crate::Use;
use crate::ast::{Cast, Kind, Node};
use crate::types::Space;
use anyhow::Result;

const STORED: &str = "CHK_NAN_STORED";
const CONVERTED: &str = "CHK_NAN_CONVERTED";

impl<'a> Rewriter<'a> {
    pub(super) fn watch_numbers(&mut self, node: &'a Node) -> Result<()> {
        let name = self.functions.builtin(node).unwrap_or_default();
        let gives_integer = || self.types.number(node.type_name()).is_some_and(|it| !it.is_float());
        let is_assignment = node.kind == Kind::CompoundAssignOperator || node.is_operator("=");
        let (value, kind) = match node.arguments() {
            // As in `count += 0.5f * x`.
            [value] if node.kind == Kind::CompoundAssignOperator && gives_integer() => {
                (value, CONVERTED)
            }
            _ if is_assignment && self.space_of(node.child(0)) != Space::Private => (node, STORED),
            _ if node.cast_kind == Cast::FloatingToIntegral => (node.child(0), CONVERTED),
            // A conversion that saturates is defined for a NaN.
            [value]
                if name.starts_with("convert_") && !name.contains("_sat") && gives_integer() =>
            {
                (value, CONVERTED)
            }
            [.., color] if name.starts_with("write_image") => (color, STORED),
            [value, _, pointer]
                if VectorMove::named(name).is_some_and(|moved| moved.access == Use::Write)
                    && self.target_space(pointer) != Space::Private =>
            {
                (value, STORED)
            }
            _ => return Ok(()),
        };
        // An implicit conversion has no text of its own, so the text's type is what counts.
        match self.types.number(value.as_written().type_name()) {
            Some(number) if number.is_float() => {
                let (site, plain) = (self.add_site(node, None)?, self.plain(value)?);
                let test = if number.lanes > 1 { "any" } else { "" };
                self.wrap_in("CHK_NUMBER", value, format!("{plain}, {site}, {kind}, {test}"))
            }
            _ => Ok(()),
        }
    }
}
