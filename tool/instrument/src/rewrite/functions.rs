//! The functions that a kernel reaches, and the further parameters that they get.
//!
//! OpenCL C 1.2 has no variables at program scope, so the work-item's state goes along as a parameter.

use super::bounds::has_bounds;
use super::{Rewriter, span};
use crate::ast::{Id, Kind, Node, Span};
use crate::types::Space;
use anyhow::{Context, Result};
use std::collections::{HashMap, HashSet};

const KERNEL_PARAMETERS: &str = "global const ulong *restrict chk_settings, \
                                 global ulong *restrict chk_log_start, CHK_TABLE ulong *chk_table";
const KERNEL_ATTRIBUTES: [Kind; 4] = [
    Kind::OpenCLKernelAttr,
    Kind::ReqdWorkGroupSizeAttr,
    Kind::VecTypeHintAttr,
    Kind::WorkGroupSizeHintAttr,
];

pub enum Callee<'a> {
    Defined(&'a Node),
    /// The source declares it, and leaves it to the linker.
    External,
    Builtin(&'a str),
}

pub struct Functions<'a> {
    /// For each declaration in the source: the function's definition, if there is one.
    definitions: HashMap<Id, Option<&'a Node>>,
    /// The kernel, and all that it may call.
    pub reached: Vec<&'a Node>,
}

fn declarations(unit: &Node) -> impl Iterator<Item = &Node> {
    unit.children(Kind::FunctionDecl).filter(|it| !it.is_implicit && it.name_span().is_some())
}

impl<'a> Functions<'a> {
    pub fn reached_from(kernel: &'a Node, unit: &'a Node) -> Self {
        let defined = declarations(unit).filter(|function| function.body().is_some());
        let by_name = HashMap::<_, _>::from_iter(defined.map(|it| (&it.mangled_name, it)));
        let definitions =
            declarations(unit).map(|it| (it.id, by_name.get(&it.mangled_name).copied()));
        let mut functions = Self { definitions: definitions.collect(), reached: vec![kernel] };
        let (mut seen, mut next) = (HashSet::from([kernel.id]), 0);
        while let Some(function) = functions.reached.get(next) {
            for node in function.walk() {
                match functions.callee(node) {
                    Some(Callee::Defined(callee)) if seen.insert(callee.id) => {
                        functions.reached.push(callee)
                    }
                    _ => {}
                }
            }
            next += 1;
        }
        functions
    }

    /// `None` for a node that is no call.
    pub fn callee(&self, call: &'a Node) -> Option<Callee<'a>> {
        let named = call.callee()?;
        Some(match self.definitions.get(&named.id) {
            Some(Some(definition)) => Callee::Defined(definition),
            Some(None) => Callee::External,
            None => Callee::Builtin(&named.name),
        })
    }

    /// The name of the built-in function that this node calls.
    pub fn builtin(&self, call: &'a Node) -> Option<&'a str> {
        if let Callee::Builtin(name) = self.callee(call)? { Some(name) } else { None }
    }

    /// All nodes of the functions that are reached.
    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.reached.iter().flat_map(|function| function.walk())
    }
}

impl<'a> Rewriter<'a> {
    pub(super) fn pass_state(&mut self, unit: &'a Node) -> Result<()> {
        let reached = HashSet::<Id>::from_iter(self.functions.reached.iter().map(|it| it.id));
        for declaration in declarations(unit) {
            match self.functions.definitions[&declaration.id] {
                Some(definition) if reached.contains(&definition.id) => {
                    self.extend_declaration(declaration, definition)?
                }
                // It may call functions that now have more parameters. And a driver need not build it.
                _ => {
                    if let Some(body) = declaration.body() {
                        self.edits.replace(span(body)?, ";");
                    }
                }
            }
        }
        for call in self.functions.nodes() {
            if let Some(Callee::Defined(callee)) = self.functions.callee(call) {
                // The callee must not get a local address as a constant. See `CHK_OPAQUE`.
                for argument in call.arguments() {
                    if has_bounds(argument) && self.target_space(argument) == Space::Local {
                        self.edits.wrap(span(argument)?, "(", ") + _chk->zero");
                    }
                }
                let pairs = callee.children(Kind::ParmVarDecl).zip(call.arguments());
                let bounded = pairs.filter(|(parameter, _)| has_bounds(parameter));
                let bounds = bounded.map(|(_, argument)| self.bounds_of_pointer(argument) + ", ");
                let comma = if call.arguments().is_empty() { "" } else { ", " };
                let further = format!("{comma}{}_chk", String::from_iter(bounds));
                self.edits.insert(span(call)?.end - 1, further);
            }
        }
        Ok(())
    }

    /// What stands between the parentheses after a function's name.
    fn parameter_list(&self, function: &Node) -> Option<Span> {
        let start = self.source.find_outside_parentheses(function.name_span()?.end, b"(")? + 1;
        Some(start..self.source.find_outside_parentheses(start, b")")?)
    }

    fn extend_declaration(&mut self, declaration: &Node, definition: &Node) -> Result<()> {
        let further = if definition.id == self.kernel.id {
            KERNEL_PARAMETERS.into()
        } else {
            // A kernel that is called becomes a plain function, since none may take a private pointer.
            for attribute in
                declaration.inner.iter().filter(|it| KERNEL_ATTRIBUTES.contains(&it.kind))
            {
                self.edits.replace(span(attribute)?, "");
            }
            let bounded = definition.children(Kind::ParmVarDecl).filter(|it| has_bounds(it));
            let bounds = bounded.map(|it| format!("chk_bounds {}, ", self.parameter_bounds(it)));
            String::from_iter(bounds) + "private chk_item *_chk"
        };
        let list = self.parameter_list(declaration).context("a function has no parameter list")?;
        if declaration.has_child(Kind::ParmVarDecl) {
            self.edits.insert(list.end, format!(", {further}"));
        } else {
            self.edits.replace(list, further);
        }
        Ok(())
    }
}
