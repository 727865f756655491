//! What the kernel does before its own code: it sets up its state, and learns its objects.
//!
//! Memory that starts without a value gets a filler. The host varies that between runs, and a result
//! that changes with it depends on memory that nothing has written.

use super::bounds::has_bounds;
use super::{Rewriter, span};
use crate::ast::{Kind, Node};
use crate::types::{Space, mentions, pointee};
use anyhow::{Context, Result};
use std::fmt::Write;

const BARRIER: &str = " barrier(CLK_LOCAL_MEM_FENCE);";

impl Rewriter<'_> {
    pub(super) fn add_prologue(&mut self) -> Result<()> {
        let body = self.kernel.body().context("the kernel has no body")?;
        let is_listed = |it: &&crate::Object| it.argument.is_some() || it.space == Space::Local;
        let count = self.objects.iter().filter(is_listed).count().max(1);
        let mut text = format!(
            " chk_item chk_state = {{0}}; private chk_item *chk = &chk_state; \
             chk_bounds chk_objects[{count}]; \
             chk_begin(chk, chk_settings, chk_log_start, chk_table, chk_objects); \
             ulong16 chk_spare_private = 0; chk->spare_private = &chk_spare_private;"
        );
        if self.uses_local_memory {
            text += " local ulong16 chk_spare_local; chk->spare_local = &chk_spare_local;";
        }
        let has_local_argument = self.learn_arguments(&mut text);
        if self.takes_votes {
            text += " local uint chk_ballots[4]; chk_prepare_votes(chk, chk_ballots);";
        }
        if self.takes_votes || has_local_argument {
            text += BARRIER;
        }
        self.edits.insert(span(body)?.start + 1, text);
        self.learn_local_variables(body)?;
        self.fill_private_variables()?;
        if self.has_copies {
            for exit in body.walk().filter(|node| node.kind == Kind::ReturnStmt) {
                self.edits.wrap(span(exit)?, "if (chk_end(chk), 0) {} else ", "");
            }
            self.edits.insert(span(body)?.end - 1, " chk_end(chk);");
        }
        self.require_group_size()
    }

    fn require_group_size(&mut self) -> Result<()> {
        let Some([x, y, z]) = self.variant.group_size else { return Ok(()) };
        if !self.kernel.has_child(Kind::ReqdWorkGroupSizeAttr) {
            let attribute = format!(" __attribute__((reqd_work_group_size({x}, {y}, {z}))) ");
            self.edits.insert(self.kernel.name_span().context("it has no name")?.start, attribute);
        }
        Ok(())
    }

    /// Gives whether one of them is local memory.
    fn learn_arguments(&mut self, text: &mut String) -> bool {
        let mut has_local = false;
        for (index, parameter) in self.kernel.children(Kind::ParmVarDecl).enumerate() {
            if !has_bounds(parameter) || parameter.name.is_empty() {
                continue;
            }
            let (name, bounds) = (&parameter.name, self.parameter_bounds(parameter));
            let space = self.objects[index].space;
            let value = if pointee(parameter.type_name()).is_some() {
                let space = space.keyword();
                let address = format!("CHK_ADDRESS_{space}({name})");
                format!(
                    "chk_register(chk, chk_argument(chk, {index}, {address}, CHK_SPACE_{space}))"
                )
            } else {
                format!("chk_argument(chk, {index}, 0, CHK_SPACE_constant)")
            };
            _ = write!(text, " chk_bounds {bounds} = {value};");
            if space == Space::Local {
                has_local = true;
                self.traits.filled_objects.push(index as u32);
                _ = write!(
                    text,
                    " chk_fill_local(chk, {index}, (local uchar *){name}, {bounds}.size);"
                );
            }
        }
        has_local
    }

    fn learn_local_variables(&mut self, body: &Node) -> Result<()> {
        let mut may_have_left = false;
        for statement in &body.inner {
            let (mut text, mut fills) = (String::new(), String::new());
            for variable in statement.children(Kind::VarDecl) {
                let Some(&(_, object)) = self.variables.get(&variable.id) else { continue };
                if self.objects[object].space != Space::Local {
                    continue;
                }
                let name = &variable.name;
                let bounds = format!("chk_register(chk, CHK_VARIABLE(local, {name}, {object}))");
                _ = write!(text, " chk_bounds chk_local_{object} = {bounds};");
                // Filling takes a barrier, which all work-items must reach.
                if may_have_left && !self.has_votes_until_barrier(body, statement) {
                    let what = "reads of unwritten local memory are not looked for \
                                in a variable that is declared after a `return`";
                    self.add_gap(variable, what);
                    continue;
                }
                self.traits.filled_objects.push(object as u32);
                _ = write!(
                    fills,
                    " chk_fill_local(chk, {object}, (local uchar *)&{name}, sizeof {name});"
                );
            }
            if !text.is_empty() {
                let barrier = if fills.is_empty() { "" } else { BARRIER };
                self.edits.insert(span(statement)?.end, text + &fills + barrier);
            }
            may_have_left |=
                statement.walk().any(|node| matches!(node.kind, Kind::ReturnStmt | Kind::GotoStmt));
        }
        Ok(())
    }

    /// Whether a barrier follows this statement, so that votes keep the group together until there.
    fn has_votes_until_barrier(&self, body: &Node, statement: &Node) -> bool {
        let later = body.inner.iter().skip_while(|it| it.id != statement.id).flat_map(Node::walk);
        self.takes_votes && later.filter_map(Node::callee).any(|callee| &*callee.name == "barrier")
    }

    fn fill_private_variables(&mut self) -> Result<()> {
        for variable in self.functions.nodes().filter(|node| node.kind == Kind::VarDecl) {
            let Some(&(_, object)) = self.variables.get(&variable.id) else { continue };
            // A pointer with a filler could lead anywhere.
            let name = variable.type_name();
            let is_plain = !name.contains('*') && !mentions(name, "event_t");
            if is_plain
                && self.objects[object].space == Space::Private
                && variable.initializer().is_none()
            {
                let end = self.source.find_outside_parentheses(span(variable)?.end, b",;");
                let fill = format!(" CHK_FILL_PRIVATE({}, {object})", variable.name);
                self.edits.insert(end.context("a declaration has no end")?, fill);
                self.traits.filled_objects.push(object as u32);
            }
        }
        Ok(())
    }
}
