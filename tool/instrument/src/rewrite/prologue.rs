//! What the kernel does before its own code: it sets up its state, and learns its objects.
//!
//! Memory that starts without a value gets a filler. The host varies that between runs, and a result
//! that changes with it depends on memory that nothing has written.

use super::bounds::has_bounds;
use super::{Rewriter, span};
use crate::ast::{Kind, Node};
use crate::types::{Number, Space, mentions, pointee};
use anyhow::{Context, Result};
use std::fmt::Write;

/// A pointer with a filler could lead anywhere.
fn takes_filler(type_name: &str) -> bool {
    !type_name.contains('*') && !mentions(type_name, "event_t")
}

/// Whether this variable can be read before it has a value, as in `int sum;` or `int sum = sum + 1;`.
pub fn starts_unwritten(variable: &Node) -> bool {
    let is_itself = |node: &Node| node.named().is_some_and(|it| it.id == variable.id);
    let reads_itself =
        |value: &Node| value.kind != Kind::InitListExpr && value.walk().any(is_itself);
    variable.kind == Kind::VarDecl
        && takes_filler(variable.type_name())
        && variable.initializer().is_none_or(reads_itself)
}

impl Rewriter<'_> {
    pub(super) fn add_prologue(&mut self) -> Result<()> {
        let body = self.kernel.body().context("the kernel has no body")?;
        let is_listed = |it: &&crate::Object| it.argument.is_some() || it.space == Space::Local;
        let count = self.objects.iter().filter(is_listed).count().max(1);
        let mut text = format!(
            " chk_item chk_state = {{0}}; private chk_item *_chk = &chk_state; \
             chk_bounds chk_objects[{count}]; uint chk_cells_used = 0; \
             chk_begin(_chk, chk_settings, chk_log_start, chk_objects); \
             ulong16 chk_spare_private = 0; _chk->spare_private = &chk_spare_private;"
        );
        self.uses_local_memory |= self.objects.iter().any(|it| it.space == Space::Local);
        if self.uses_local_memory {
            text += " local ulong16 chk_spare_local; _chk->spare_local = &chk_spare_local;";
        }
        self.learn_arguments(&mut text);
        self.learn_local_variables(body, &mut text)?;
        if self.uses_local_memory || self.variant.explains {
            text += " chk_begin_tracking(_chk, chk_table, chk_cells_used);";
        }
        if self.variant.takes_votes {
            text += " local uint chk_ballots[4]; chk_prepare_votes(_chk, chk_ballots);";
        }
        if self.variant.takes_votes || self.uses_local_memory {
            text += " barrier(CLK_LOCAL_MEM_FENCE);";
        }
        self.edits.insert(span(body)?.start + 1, text);
        self.fill_private_variables()?;
        self.fill_missing_results()?;
        for exit in body.walk().filter(|node| node.kind == Kind::ReturnStmt) {
            self.edits.wrap(span(exit)?, "if (chk_end(_chk), 0) {} else ", "");
        }
        self.edits.insert(span(body)?.end - 1, " chk_end(_chk);");
        self.require_group_size()
    }

    fn require_group_size(&mut self) -> Result<()> {
        let Some([x, y, z]) = self.variant.adaptations.group_size else { return Ok(()) };
        if !self.kernel.has_child(Kind::ReqdWorkGroupSizeAttr) {
            let attribute = format!(" __attribute__((reqd_work_group_size({x}, {y}, {z}))) ");
            self.edits.insert(self.kernel.name_span().context("it has no name")?.start, attribute);
        }
        Ok(())
    }

    fn learn_arguments(&mut self, text: &mut String) {
        for (index, parameter) in self.kernel.children(Kind::ParmVarDecl).enumerate() {
            if !has_bounds(parameter) || parameter.name.is_empty() {
                continue;
            }
            let (name, bounds) = (&parameter.name, self.parameter_bounds(parameter));
            let space = self.objects[index].space;
            let value = if pointee(parameter.type_name()).is_some() {
                let space = space.keyword();
                let address = format!("CHK_ADDRESS_{space}({name})");
                let bounds = format!("chk_argument(_chk, {index}, {address}, CHK_SPACE_{space})");
                format!("chk_register(_chk, &chk_cells_used, {bounds})")
            } else {
                format!("chk_argument(_chk, {index}, 0, CHK_SPACE_constant)")
            };
            _ = write!(text, " chk_bounds {bounds} = {value};");
            if space == Space::Local {
                self.traits.filled_objects.push(index as u32);
                _ = write!(
                    text,
                    " chk_fill_local(_chk, {index}, (local uchar *){name}, {bounds}.size);"
                );
            }
        }
    }

    /// A local variable may be declared late, where some work-items have returned. It exists from the
    /// start all the same, so the prologue jumps to just behind its declaration, and back.
    fn learn_local_variables(&mut self, body: &Node, prologue: &mut String) -> Result<()> {
        for statement in &body.inner {
            for variable in statement.children(Kind::VarDecl) {
                let Some(&(_, object)) = self.variables.get(&variable.id) else { continue };
                if self.objects[object].space != Space::Local {
                    continue;
                }
                let (name, bounds) = (&variable.name, format!("chk_local_{object}"));
                _ = write!(
                    prologue,
                    " chk_bounds {bounds}; goto chk_to_{object}; chk_from_{object}:;"
                );
                let visit = format!(
                    " if (0) {{ chk_to_{object}: \
                     {bounds} = CHK_VARIABLE(local, {name}, {object}); \
                     {bounds} = chk_register(_chk, &chk_cells_used, {bounds}); \
                     chk_fill_local(_chk, {object}, (local uchar *)&{name}, sizeof {name}); \
                     goto chk_from_{object}; }}"
                );
                self.edits.insert(span(statement)?.end, visit);
                self.traits.filled_objects.push(object as u32);
            }
        }
        Ok(())
    }

    /// A function that comes to its end without `return` gives whatever a register holds.
    fn fill_missing_results(&mut self) -> Result<()> {
        for function in &self.functions.reached {
            let body = function.body().context("a function has no body")?;
            let result = function.type_name().split_once(" (").map_or("", |(result, _)| result);
            let ends_with_return = body.inner.last().is_some_and(|it| it.kind == Kind::ReturnStmt);
            let meaning = self.types.typedef(result).unwrap_or(result);
            if ends_with_return || result.is_empty() || meaning == "void" || !takes_filler(meaning)
            {
                continue;
            }
            let (object, end) = (self.objects.len(), span(body)?.end - 1);
            self.add_object(function, Space::Private, None);
            self.traits.filled_objects.push(object as u32);
            let fill = format!("CHK_FILL_PRIVATE(chk_result, {object}, 0)");
            self.edits.insert(end, format!(" {result} chk_result {fill}; return chk_result;"));
        }
        Ok(())
    }

    fn fill_private_variables(&mut self) -> Result<()> {
        for variable in self.functions.nodes().filter(|node| node.kind == Kind::VarDecl) {
            let Some(&(_, object)) = self.variables.get(&variable.id) else { continue };
            if self.objects[object].space != Space::Private || !starts_unwritten(variable) {
                continue;
            }
            let element = variable.type_name().split('[').next().unwrap_or_default();
            let padded = self.types.number(element).filter(|number| number.lanes == 3);
            let what =
                format!("{}, {object}, {}", variable.name, padded.map_or(0, Number::scalar_size));
            if let Some(value) = variable.initializer() {
                self.edits.insert(span(value)?.start, format!("(CHK_FILL({what}), "));
                self.edits.insert(span(value)?.end, ")");
            } else {
                let end = self.source.find_outside_parentheses(span(variable)?.end, b",;");
                let fill = format!(" CHK_FILL_PRIVATE({what})");
                self.edits.insert(end.context("a declaration has no end")?, fill);
            }
            self.traits.filled_objects.push(object as u32);
        }
        Ok(())
    }
}
