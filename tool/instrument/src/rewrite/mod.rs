//! The passes that turn a kernel into a checked one. Each adds edits to the source.
//!
//! 1. [`bounds`] gives each pointer variable a second one, for the object that it points into.
//! 2. [`functions`] passes those, and the work-item's state, to each function.
//! 3. [`accesses`] and [`builtins`] wrap each access in a check, and [`nan`] each stored float.
//! 4. [`barriers`] has the group vote on each condition that decides whether a barrier is reached.
//! 5. [`prologue`] sets up the state, and fills the variables that start without a value.

mod accesses;
mod barriers;
mod bounds;
mod builtins;
mod functions;
mod lanes;
mod nan;
mod prologue;

use crate::ast::{Id, Node, Span};
use crate::edits::Edits;
use crate::source::Source;
use crate::types::Types;
use crate::{Checked, Object, Program, Site, Traits, Use, Variant, protocol};
use anyhow::{Context, Result};
use functions::Functions;
use std::collections::HashMap;

const RUNTIME: [&str; 4] = [
    include_str!("../runtime/state.cl"),
    include_str!("../runtime/races.cl"),
    include_str!("../runtime/accesses.cl"),
    include_str!("../runtime/barriers.cl"),
];

/// With more sites than this, inlining all checks would keep some drivers building for minutes.
const MOST_INLINED_SITES: usize = 128;

struct Rewriter<'a> {
    program: &'a Program,
    source: &'a Source,
    types: &'a Types,
    kernel: &'a Node,
    functions: &'a Functions<'a>,
    variant: Variant,
    edits: Edits,
    /// Only the edits without which a call would not compile.
    call_edits: Edits,
    sites: Vec<Site>,
    objects: Vec<Object>,
    traits: Traits,
    /// Each variable's declaration and its number among the objects.
    variables: HashMap<Id, (&'a Node, usize)>,
    /// The name of the variable that has the bounds, by the declaration or expression that it is for.
    bounds_variables: HashMap<Id, String>,
    uses_local_memory: bool,
    /// Whether the kernel orders its accesses in a way that the table of races does not follow.
    has_unknown_ordering: bool,
}

pub fn rewrite(program: &Program, kernel: &Node, variant: Variant) -> Result<Checked> {
    let functions = Functions::reached_from(kernel, &program.unit);
    let mut rewriter = Rewriter {
        program,
        source: &program.source,
        types: &program.types,
        kernel,
        functions: &functions,
        variant,
        edits: Edits::default(),
        call_edits: Edits::default(),
        sites: Vec::new(),
        objects: Vec::new(),
        traits: Traits::default(),
        variables: HashMap::new(),
        bounds_variables: HashMap::new(),
        uses_local_memory: false,
        has_unknown_ordering: false,
    };
    rewriter.list_objects(&program.unit)?;
    rewriter.declare_bounds()?;
    rewriter.pass_state(&program.unit)?;
    rewriter.call_edits = rewriter.edits.clone();
    rewriter.watch_barriers()?;
    for node in functions.nodes() {
        rewriter.keep_bounds(node)?;
        rewriter.check_access(node)?;
        rewriter.check_builtin(node)?;
        if variant.finds_nan {
            rewriter.watch_numbers(node)?;
        }
    }
    rewriter.add_prologue()?;

    let Rewriter { edits, sites, objects, mut traits, .. } = rewriter;
    traits.tracks_local_races = rewriter.uses_local_memory && !rewriter.has_unknown_ordering;
    traits.filled_objects.sort_unstable();
    let text = &program.source.text;
    let mut source =
        switches(program, variant, sites.len()) + &protocol::definitions() + &RUNTIME.concat();
    source += &edits.apply(text, 0..text.len());
    Ok(Checked { source, sites, objects, traits })
}

fn switches(program: &Program, variant: Variant, sites: usize) -> String {
    let Variant { explains, adaptations, .. } = variant;
    let switches = [
        ("IS_LARGE", u64::from(sites > MOST_INLINED_SITES)),
        ("HAS_GENERIC", u64::from(program.has_generic_pointers)),
        ("EXPLAINS", explains.into()),
        ("LOGS_ACCESSES", adaptations.logs_accesses.into()),
        ("HAS_GLOBAL_TABLE", adaptations.has_global_table.into()),
        ("CELL_BYTES", adaptations.bytes_per_cell()),
    ];
    switches.map(|(name, value)| format!("#define CHK_{name} {value}\n")).concat()
}

fn span(node: &Node) -> Result<Span> {
    node.span().context("an expression ends in a macro of OpenCL's own, where it cannot be edited")
}

impl Rewriter<'_> {
    /// Gives its index.
    fn add_site(&mut self, node: &Node, access: Option<Use>) -> Result<usize> {
        self.sites.push(Site { place: self.source.place(span(node)?), access });
        Ok(self.sites.len() - 1)
    }

    /// Notes something that is not checked. One place is enough for each reason.
    fn add_gap(&mut self, node: &Node, what: &str) {
        if !self.traits.gaps.iter().any(|gap| gap.starts_with(what)) {
            let place = self.source.place(node.span().unwrap_or_default());
            self.traits.gaps.push(format!("{what}, at {place}"));
        }
    }

    /// The expression without checks, in parentheses, for a macro that needs its type.
    fn plain(&self, node: &Node) -> Result<String> {
        Ok(format!("({})", self.call_edits.apply(&self.source.text, span(node)?)))
    }

    /// Makes the expression the first argument of a macro. The parentheses are for its commas.
    fn wrap_in(&mut self, name: &str, node: &Node, further_arguments: String) -> Result<()> {
        self.edits.wrap(span(node)?, format!(" {name}(("), format!("), {further_arguments})"));
        Ok(())
    }
}
