//! Follows each pointer back to the object that it was derived from.
//!
//! An access that is far outside one buffer may well lie inside another, so an address alone says too
//! little. Each pointer variable gets a second one, with the bounds of its object, and these go along
//! through assignments and calls. The compiler folds most of them away. A pointer that comes out of
//! memory, an integer or a function has unknown bounds, and is looked up by its address.

use super::{Rewriter, span};
use crate::Object;
use crate::ast::{Cast, Id, Kind, Node};
use crate::protocol::Sampling;
use crate::types::{Space, image_type, mentions, pointee};
use anyhow::{Result, ensure};
use std::collections::HashSet;

pub const UNKNOWN: &str = "CHK_UNKNOWN";
/// The bits of a sampler, in clang's header.
const NORMALIZED: u64 = 0x1;
const ADDRESSING: u64 = 0xE;

fn is_pointer(node: &Node) -> bool {
    pointee(node.type_name()).is_some()
}

pub fn is_sampler(node: &Node) -> bool {
    mentions(node.type_name(), "sampler_t")
}

/// For an image the bounds only tell the argument, and for a sampler its addressing.
pub fn has_bounds(node: &Node) -> bool {
    is_pointer(node) || is_sampler(node) || image_type(node.type_name()).is_some()
}

/// The operand that is a pointer, in `p + i`, `i + p` or `p[i]`.
pub fn pointer_operand(node: &Node) -> Option<&Node> {
    node.inner.iter().find(|operand| is_pointer(operand))
}

fn is_null(node: &Node) -> bool {
    match node.kind {
        Kind::ParenExpr | Kind::ImplicitCastExpr | Kind::CStyleCastExpr => {
            node.cast_kind == Cast::NullToPointer || is_null(node.child(0))
        }
        _ => false,
    }
}

/// The variables that may change other than by a plain assignment, which their bounds would miss.
fn changed_unseen(function: &Node) -> HashSet<Id> {
    let mut changed = HashSet::new();
    for node in function.walk() {
        if node.is_operator("&") && node.kind == Kind::UnaryOperator
            || node.kind == Kind::GCCAsmStmt
        {
            changed.extend(node.inner.iter().filter_map(Node::named).map(|named| named.id));
        } else if node.initializer().is_some_and(|value| value.kind == Kind::InitListExpr) {
            changed.insert(node.id);
        }
    }
    changed
}

impl<'a> Rewriter<'a> {
    /// Numbers the kernel's parameters, and then each variable that it names.
    pub(super) fn list_objects(&mut self, unit: &'a Node) -> Result<()> {
        for (index, parameter) in self.kernel.children(Kind::ParmVarDecl).enumerate() {
            let space = self.types.space(pointee(parameter.type_name()).unwrap_or_default());
            self.add_object(parameter, space, Some(index));
        }
        let named = self.functions.nodes().filter_map(|node| node.referenced_decl.as_ref());
        let named = HashSet::<Id>::from_iter(named.map(|declaration| declaration.id));
        for variable in unit.children(Kind::VarDecl).chain(self.functions.nodes()) {
            if matches!(variable.kind, Kind::VarDecl | Kind::ParmVarDecl)
                && named.contains(&variable.id)
            {
                let space = self.types.space(variable.type_name());
                ensure!(
                    space != Space::Global || mentions(variable.type_name(), "const"),
                    "it uses {}, a variable at program scope, whose value is not saved",
                    variable.name
                );
                self.variables.insert(variable.id, (variable, self.objects.len()));
                self.add_object(variable, space, None);
            }
        }
        Ok(())
    }

    pub(super) fn add_object(&mut self, node: &Node, space: Space, argument: Option<usize>) {
        let is_result = node.kind == Kind::FunctionDecl;
        let declared = if is_result { node.name_span() } else { node.span() };
        let declaration = self.source.place(declared.unwrap_or_default());
        let element = pointee(node.type_name()).or(node.type_name().split(['[', '(']).next());
        let may_have_padding =
            element.and_then(|it| self.types.number(it)).is_none_or(|it| it.lanes == 3);
        let name = node.name.to_string();
        self.objects.push(Object {
            name,
            space,
            argument,
            is_result,
            declaration,
            may_have_padding,
        });
    }

    /// The name of the parameter that has this parameter's bounds.
    pub(super) fn parameter_bounds(&self, parameter: &Node) -> String {
        format!("chk_bounds_of_{}", parameter.name_span().unwrap_or_default().start)
    }

    pub(super) fn declare_bounds(&mut self) -> Result<()> {
        for function in &self.functions.reached {
            let (changed, mut declarations) = (changed_unseen(function), String::new());
            for parameter in function.children(Kind::ParmVarDecl) {
                if has_bounds(parameter) && !changed.contains(&parameter.id) {
                    self.bounds_variables.insert(parameter.id, self.parameter_bounds(parameter));
                }
            }
            for node in function.walk() {
                let is_wanted = match node.kind {
                    Kind::VarDecl => {
                        let is_private = self.types.space(node.type_name()) == Space::Private;
                        is_pointer(node) && is_private && !changed.contains(&node.id)
                    }
                    Kind::ConditionalOperator => is_pointer(node),
                    _ => false,
                };
                if is_wanted {
                    let name = format!("chk_bounds_{}", self.bounds_variables.len());
                    declarations += &format!(" chk_bounds {name} = {UNKNOWN};");
                    self.bounds_variables.insert(node.id, name);
                }
            }
            if let Some(body) = function.body() {
                self.edits.insert(span(body)?.start + 1, declarations);
            }
        }
        Ok(())
    }

    /// Has the bounds follow a pointer into a variable, or through `?:`.
    pub(super) fn keep_bounds(&mut self, node: &Node) -> Result<()> {
        let (target, values) = match node.kind {
            Kind::VarDecl => (Some(node.id), Vec::from_iter(node.initializer())),
            Kind::ConditionalOperator => (Some(node.id), vec![node.child(1), node.child(2)]),
            _ if node.is_operator("=") => {
                (node.child(0).named().map(|it| it.id), vec![node.child(1)])
            }
            _ => return Ok(()),
        };
        let Some(variable) = target.and_then(|id| self.bounds_variables.get(&id)).cloned() else {
            return Ok(());
        };
        // Wrapped, a null pointer would be a plain 0. It lies outside any bounds that are left over.
        for value in values.into_iter().filter(|value| !is_null(value)) {
            let (plain, bounds) = (self.plain(value)?, self.bounds_of_pointer(value));
            self.wrap_in("CHK_KEEP_BOUNDS", value, format!("{plain}, {variable}, {bounds}"))?;
        }
        Ok(())
    }

    /// An expression for the bounds of this value, which holds once the value has been computed.
    pub(super) fn bounds_of_pointer(&self, node: &Node) -> String {
        if is_sampler(node) {
            let variable = node.named().and_then(|named| self.variables.get(&named.id));
            let value = variable.and_then(|(variable, _)| variable.initializer()).unwrap_or(node);
            if let Some(bits) = value.integer() {
                let sampling = Sampling::new(bits & ADDRESSING != 0, bits & NORMALIZED != 0);
                return format!("CHK_SAMPLER({})", sampling as u8);
            }
        }
        let operand = node.child(0);
        let origin = match node.kind {
            Kind::ImplicitCastExpr if node.cast_kind == Cast::ArrayToPointerDecay => {
                return self.bounds_of_lvalue(operand);
            }
            Kind::UnaryOperator if node.is_operator("&") => return self.bounds_of_lvalue(operand),
            Kind::DeclRefExpr | Kind::ConditionalOperator => {
                let id = node.referenced_decl.as_ref().map_or(node.id, |named| named.id);
                return self.bounds_variables.get(&id).map_or(UNKNOWN.into(), String::clone);
            }
            Kind::ParenExpr | Kind::ImplicitCastExpr | Kind::CStyleCastExpr => Some(operand),
            Kind::UnaryOperator if node.is_operator("++") || node.is_operator("--") => {
                Some(operand)
            }
            Kind::BinaryOperator if node.is_operator(",") => Some(node.child(1)),
            Kind::BinaryOperator | Kind::CompoundAssignOperator => pointer_operand(node),
            _ => None,
        };
        match origin {
            Some(origin) if has_bounds(origin) => self.bounds_of_pointer(origin),
            _ => UNKNOWN.into(),
        }
    }

    /// The bounds of the whole object that this lies in. Kernels do index across the rows of an
    /// array, and past the last member of a structure.
    pub(super) fn bounds_of_lvalue(&self, node: &Node) -> String {
        let pointer = match node.kind {
            Kind::DeclRefExpr => return self.bounds_of_variable(node),
            Kind::MemberExpr if node.is_arrow => Some(node.child(0)),
            Kind::MemberExpr | Kind::ParenExpr => return self.bounds_of_lvalue(node.child(0)),
            Kind::ArraySubscriptExpr | Kind::UnaryOperator => pointer_operand(node),
            _ => None,
        };
        pointer.map_or(UNKNOWN.into(), |pointer| self.bounds_of_pointer(pointer))
    }

    fn bounds_of_variable(&self, name: &Node) -> String {
        match name.named().and_then(|named| self.variables.get(&named.id)) {
            Some(&(variable, object)) => match self.objects[object].space {
                _ if name.type_name().contains("[]") => UNKNOWN.into(),
                Space::Local => format!("chk_local_{object}"),
                space => format!("CHK_VARIABLE({}, {}, {object})", space.keyword(), variable.name),
            },
            None => UNKNOWN.into(),
        }
    }
}
