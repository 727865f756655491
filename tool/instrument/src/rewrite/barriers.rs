//! Finds a barrier that only some work-items of a group reach.
//!
//! Counting the barriers of each work-item does not do, since the compilers of CPU drivers assume that
//! all take the same way. So the group votes on each condition that decides whether a barrier is
//! reached, before the branch. If the vote is split, the whole group takes the way that is likelier
//! to lead to a barrier. A barrier that it meets within a *region* is then proof: the region is the
//! code that the outvoted work-items would certainly have skipped.
//!
//! A split without such proof has only spoiled the run. Votes get a run of their own in any case,
//! since PoCL 3.1 miscompiles the accesses of some kernels once they have these further barriers.

use super::functions::Callee;
use super::{Rewriter, span};
use crate::ast::{Id, Kind, Node, Span};
use anyhow::{Context, Result};
use std::collections::HashSet;

/// A `return`, `break` or `continue`.
struct Jump<'a> {
    node: &'a Node,
    span: Span,
    /// The statement whose rest it skips: the function's body, the loop or the loop's body.
    target: &'a Node,
    target_span: Span,
    /// Whether that rest may have a barrier or a vote.
    skips_barrier: bool,
}

/// The barriers and the jumps of one function.
struct Flow<'a> {
    /// The offsets of the calls that the whole group must make.
    barriers: Vec<usize>,
    jumps: Vec<Jump<'a>>,
}

/// Whether the whole group must call this built-in function together.
fn is_collective(name: &str) -> bool {
    matches!(name, "barrier" | "wait_group_events")
        || name.starts_with("work_group_")
        || name.starts_with("async_work_group_")
}

/// The condition and the body.
fn loop_parts(node: &Node) -> Option<(&Node, &Node)> {
    match node.kind {
        Kind::ForStmt => Some((node.child(2), node.child(4))),
        Kind::WhileStmt => Some((node.child(0), node.child(1))),
        Kind::DoStmt => Some((node.child(1), node.child(0))),
        _ => None,
    }
}

impl<'a> Flow<'a> {
    fn has_barrier_in(&self, span: &Span) -> bool {
        self.barriers.iter().any(|offset| span.contains(offset))
    }

    /// `enclosing` has the function's body, and then the loops and switches around this node.
    fn collect_jumps(&mut self, node: &'a Node, enclosing: &mut Vec<&'a Node>) -> Result<()> {
        let target = match node.kind {
            Kind::ReturnStmt => enclosing.first().copied(),
            Kind::BreakStmt => enclosing.last().copied(),
            Kind::ContinueStmt => enclosing.iter().rev().find_map(|it| Some(loop_parts(it)?.1)),
            _ => None,
        };
        if let Some(target) = target {
            let (own, target_span) = (span(node)?, span(target)?);
            // It also skips the later rounds of each loop that it leaves.
            let mut start = own.end;
            for left in enclosing.iter().filter(|it| loop_parts(it).is_some()).map(|it| span(it)) {
                let left = left?;
                if left.start >= target_span.start {
                    start = start.min(left.start);
                }
            }
            let skips_barrier = self.has_barrier_in(&(start..target_span.end));
            self.jumps.push(Jump { node, span: own, target, target_span, skips_barrier });
        }
        let depth = enclosing.len();
        if node.kind == Kind::SwitchStmt || loop_parts(node).is_some() {
            enclosing.push(node);
        }
        node.inner.iter().try_for_each(|child| self.collect_jumps(child, enclosing))?;
        enclosing.truncate(depth);
        Ok(())
    }

    /// A vote is a barrier too, so a jump that skips one needs a vote itself.
    fn spread_votes(&mut self) {
        for index in (0..self.jumps.len()).rev() {
            let rest = self.jumps[index].span.end..self.jumps[index].target_span.end;
            let later = &self.jumps[index + 1..];
            let skips_vote =
                later.iter().any(|it| it.skips_barrier && rest.contains(&it.span.start));
            self.jumps[index].skips_barrier |= skips_vote;
        }
    }

    /// The jumps that lead out of this part.
    fn exits(&self, part: Span) -> impl Iterator<Item = &Jump<'a>> {
        let Span { start, end } = part;
        self.jumps.iter().filter(move |jump| {
            (start..end).contains(&jump.span.start) && jump.target_span.start < start
        })
    }

    /// Whether it makes a difference to some barrier if this code runs.
    fn matters(&self, node: &Node) -> bool {
        let part = node.span().unwrap_or_default();
        self.has_barrier_in(&part) || self.exits(part).any(|jump| jump.skips_barrier)
    }

    /// The jump that this branch always ends with, if it has no other way out and no barrier.
    fn certain_exit(&self, branch: &Node) -> Option<&Jump<'a>> {
        let last = if branch.kind == Kind::CompoundStmt { branch.inner.last()? } else { branch };
        let part = branch.span()?;
        match Vec::from_iter(self.exits(part.clone()))[..] {
            [only] if only.node.id == last.id && !self.has_barrier_in(&part) => Some(only),
            _ => None,
        }
    }

    /// Whether this is a loop or an `if` whose condition decides on a barrier.
    fn needs_vote(&self, node: &Node) -> bool {
        match loop_parts(node) {
            Some((condition, _)) => condition.kind != Kind::Absent && self.matters(node),
            None => node.kind == Kind::IfStmt && node.inner[1..].iter().any(|it| self.matters(it)),
        }
    }

    /// Whether this decides on a barrier in a way that there is no vote for.
    fn is_beyond_votes(&self, node: &Node) -> bool {
        match node.kind {
            Kind::GotoStmt => true,
            Kind::SwitchStmt => self.matters(node),
            Kind::ConditionalOperator | Kind::BinaryConditionalOperator => {
                node.inner.iter().skip(1).any(|branch| self.matters(branch))
            }
            Kind::BinaryOperator if node.is_operator("&&") || node.is_operator("||") => {
                self.matters(node.child(1))
            }
            _ => false,
        }
    }
}

fn leave(part: &Span) -> String {
    format!("chk_leave(_chk, {}, {})", part.start, part.end)
}

impl<'a> Rewriter<'a> {
    /// Whether the whole group must make this call. `collective` has the functions known to need that.
    fn is_collective_call(&self, call: &'a Node, collective: &HashSet<Id>) -> bool {
        match self.functions.callee(call) {
            Some(Callee::Builtin(name)) => is_collective(name),
            Some(Callee::Defined(function)) => collective.contains(&function.id),
            _ => false,
        }
    }

    /// For each function that has a barrier, or calls one that has.
    fn flows(&self) -> Result<Vec<(&'a Node, Flow<'a>)>> {
        let mut collective = HashSet::new();
        let is_new = |function: &&&'a Node, known: &HashSet<Id>| {
            !known.contains(&function.id)
                && function.walk().any(|it| self.is_collective_call(it, known))
        };
        while let Some(function) = self.functions.reached.iter().rfind(|it| is_new(it, &collective))
        {
            collective.insert(function.id);
        }
        let mut flows = Vec::new();
        for function in self.functions.reached.iter().filter(|it| collective.contains(&it.id)) {
            let body = function.body().context("a function has no body")?;
            let calls = body.walk().filter(|node| self.is_collective_call(node, &collective));
            let barriers = calls.map(|call| Ok(span(call)?.start)).collect::<Result<_>>()?;
            let mut flow = Flow { barriers, jumps: Vec::new() };
            flow.collect_jumps(body, &mut vec![body])?;
            flow.spread_votes();
            flows.push((body, flow));
        }
        Ok(flows)
    }

    pub(super) fn watch_barriers(&mut self) -> Result<()> {
        for call in self.functions.nodes() {
            let Some(name) = self.functions.builtin(call).filter(|it| is_collective(it)) else {
                continue;
            };
            let effect = match name {
                _ if name.starts_with("async") => String::new(),
                "barrier" | "work_group_barrier" => {
                    format!("chk_pass_barrier(_chk, {}), ", self.plain(call.child(1))?)
                }
                _ => "chk_pass_barrier(_chk, CLK_LOCAL_MEM_FENCE), ".into(),
            };
            let before = format!("(chk_arrive(_chk, {}), {effect}", self.add_site(call, None)?);
            self.edits.wrap(span(call)?, before, ")");
        }
        let flows = self.flows()?;
        self.end_searches_after_fault(&flows)?;
        for (body, flow) in &flows {
            if let Some(node) = body.walk().find(|node| flow.is_beyond_votes(node)) {
                let what = "divergent barriers are not looked for, \
                            since `goto`, `switch` or an operator may skip one";
                self.add_gap(node, what);
                return Ok(());
            }
        }
        self.traits.needs_votes =
            flows.iter().any(|(body, flow)| body.walk().any(|node| flow.needs_vote(node)));
        if self.variant.takes_votes {
            flows.iter().try_for_each(|(body, flow)| self.add_votes(body, flow))?;
        }
        Ok(())
    }

    /// A loop that searches memory may never end once it reads the spare bytes, and then nobody would
    /// hear of the fault. So a work-item with a fault leaves each loop that does not plainly count,
    /// unless its group has to stay together in that loop.
    fn end_searches_after_fault(&mut self, flows: &[(&Node, Flow)]) -> Result<()> {
        for node in self.functions.nodes() {
            let Some((condition, body)) = loop_parts(node) else { continue };
            let reads_memory = |it: &Node| {
                matches!(it.kind, Kind::ArraySubscriptExpr | Kind::CallExpr)
                    || it.is_arrow
                    || it.is_operator("*")
            };
            let is_search = node.kind != Kind::ForStmt
                || condition.kind == Kind::Absent
                || condition.walk().any(reads_memory);
            if !is_search || flows.iter().any(|(_, flow)| flow.matters(node)) {
                continue;
            }
            if condition.kind != Kind::Absent {
                self.edits.wrap(span(condition)?, "(", ") && !_chk->has_strayed");
            } else if body.kind == Kind::CompoundStmt {
                self.edits.insert(span(body)?.start + 1, " if (_chk->has_strayed) break;");
            }
        }
        Ok(())
    }

    fn add_votes(&mut self, body: &Node, flow: &Flow) -> Result<()> {
        for node in body.walk().filter(|node| flow.needs_vote(node)) {
            if let Some((condition, _)) = loop_parts(node) {
                let (site, Span { start, end }) = (self.add_site(condition, None)?, span(node)?);
                let after = format!("), {site}, {start}, {end})");
                self.edits.wrap(span(condition)?, "chk_vote_on_loop(_chk, !!(", after);
            } else {
                self.vote_on_if(node, flow)?;
            }
        }
        // A region ends where the group jumps out of it, or comes to its end.
        let mut closed = HashSet::new();
        for Jump { span, target, target_span, .. } in &flow.jumps {
            let before = format!("if ({}) {{}} else ", leave(target_span));
            self.edits.wrap(span.clone(), before, "");
            if target.kind == Kind::CompoundStmt && closed.insert(target.id) {
                self.edits.insert(target_span.end - 1, format!(" {};", leave(target_span)));
            }
        }
        Ok(())
    }

    fn vote_on_if(&mut self, node: &Node, flow: &Flow) -> Result<()> {
        let (condition, then, otherwise) = (node.child(0), node.child(1), node.child(2));
        let own = span(node)?.start..self.statement_end(node)?;
        // The group only learns of the end of a loop, or of a block.
        let ends_visibly = |jump: &&Jump| {
            jump.node.kind != Kind::ContinueStmt || jump.target.kind == Kind::CompoundStmt
        };
        let exits = [then, otherwise].map(|branch| flow.certain_exit(branch).filter(ends_visibly));
        let (preferred, region) = match exits {
            [Some(jump), _] => (false, jump.target_span.start),
            [_, Some(jump)] => (true, jump.target_span.start),
            _ => (flow.matters(then), own.start),
        };
        let after = format!("), {}, {preferred}, {region})", self.add_site(condition, None)?);
        self.edits.wrap(span(condition)?, "chk_vote(_chk, !!(", after);
        self.edits.wrap(own.clone(), "{ ", format!(" {}; }}", leave(&own)));
        Ok(())
    }

    /// clang leaves the semicolon out of most statements.
    fn statement_end(&self, node: &Node) -> Result<usize> {
        use Kind::*;
        match (node.kind, node.inner.last()) {
            (CompoundStmt | DeclStmt | NullStmt, _) => Ok(span(node)?.end),
            (
                IfStmt | ForStmt | WhileStmt | SwitchStmt | LabelStmt | CaseStmt | DefaultStmt
                | AttributedStmt,
                Some(last),
            ) => self.statement_end(last),
            _ => {
                let semicolon = self.source.find_outside_parentheses(span(node)?.end, b";");
                Ok(semicolon.context("a statement has no end")? + 1)
            }
        }
    }
}
