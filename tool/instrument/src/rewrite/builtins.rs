//! The built-in functions that touch memory, or that tell a work-item who it is.

use super::functions::Callee;
use super::{Rewriter, span};
use crate::Use;
use crate::ast::{Kind, Node};
use crate::protocol::Sampling;
use crate::types::{Space, image_type, pointee};
use anyhow::{Context, Result};

/// Each stores one further result through its last argument.
const WITH_SECOND_RESULT: [&str; 6] = ["fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"];
/// Each takes a pointer, and does nothing with it that could be a fault of the kind we look for.
const HARMLESS: [&str; 6] =
    ["printf", "prefetch", "to_global", "to_local", "to_private", "get_fence"];

/// What `vload4`, `vstore_half` and the like move. Each count is of scalars.
#[derive(Debug, PartialEq)]
pub struct VectorMove {
    pub access: Use,
    lanes: u64,
    stride: u64,
    alignment: u64,
    /// Whether memory has halves, and the kernel floats.
    converts: bool,
}

impl VectorMove {
    pub fn named(name: &str) -> Option<Self> {
        let load = name.strip_prefix("vload").map(|rest| (Use::Read, rest));
        let (access, rest) = load.or(name.strip_prefix("vstore").map(|rest| (Use::Write, rest)))?;
        let lanes: u64 = String::from_iter(rest.matches(char::is_numeric)).parse().unwrap_or(1);
        let alignment = if rest.starts_with("a_half") { lanes.next_power_of_two() } else { 1 };
        let converts = rest.contains("_half");
        Some(Self { access, lanes, stride: lanes.max(alignment), alignment, converts })
    }
}

/// Such as `add` for `atomic_add`, `atom_add` and `atomic_fetch_add_explicit`.
fn atomic_operation(name: &str) -> Option<&str> {
    let operation = name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?;
    let operation = operation.strip_prefix("fetch_").unwrap_or(operation);
    if operation == "work_item_fence" { None } else { operation.split('_').next() }
}

impl<'a> Rewriter<'a> {
    pub(super) fn check_builtin(&mut self, call: &'a Node) -> Result<()> {
        let name = match self.functions.callee(call) {
            Some(Callee::Builtin(name)) => name,
            Some(Callee::External) => {
                self.add_unknown_code(call, "a function in another source is not checked");
                return Ok(());
            }
            None if call.kind == Kind::GCCAsmStmt => {
                self.add_unknown_code(call, "assembly is not checked");
                return Ok(());
            }
            _ => return Ok(()),
        };
        let arguments = call.arguments();
        self.traits.depends_on_order |= name.contains("sub_group")
            || name.ends_with("linear_id")
            || (name.starts_with("work_group_") && name != "work_group_barrier");
        if let (Some(moved), [.., offset, pointer]) = (VectorMove::named(name), arguments) {
            return self.check_vector_move(call, moved, offset, pointer);
        }
        if let (Some(operation), [pointer, ..]) = (atomic_operation(name), arguments) {
            return self.check_atomic(call, operation, pointer);
        }
        match (name, arguments) {
            ("get_global_id", [dimension]) => self.mirror_id(call, "CHK_GLOBAL_ID", dimension)?,
            ("get_group_id", [dimension]) => self.mirror_id(call, "CHK_GROUP_ID", dimension)?,
            ("get_local_id", _) => self.edits.replace(span(call.child(0))?, "CHK_LOCAL_ID"),
            ("async_work_group_copy" | "async_work_group_strided_copy", [to, from, count, ..]) => {
                self.check_copy(call, [to, from, count])?
            }
            ("wait_group_events", [count, _]) => {
                self.edits.wrap(span(count)?, "chk_await(_chk, ", ")")
            }
            ("sub_group_barrier", _) => self.add_unknown_ordering(call, "a barrier of a sub-group"),
            (_, [.., result]) if WITH_SECOND_RESULT.contains(&name) => {
                self.check_pointer(call, result, Use::Write)?
            }
            _ if name.starts_with("read_image") => self.check_pixel(call, Use::Read)?,
            _ if name.starts_with("write_image") => self.check_pixel(call, Use::Write)?,
            _ if HARMLESS.contains(&name) => {}
            _ if arguments.iter().any(|it| pointee(it.type_name()).is_some()) => {
                self.add_gap(call, &format!("the accesses of {name} are not checked"))
            }
            _ => {}
        }
        Ok(())
    }

    /// It may have barriers and atomics of its own.
    fn add_unknown_code(&mut self, node: &Node, what: &str) {
        (self.has_unknown_ordering, self.traits.depends_on_order) = (true, true);
        self.add_gap(node, &format!("races are not looked for, and {what}"));
    }

    fn add_unknown_ordering(&mut self, call: &Node, what: &str) {
        self.has_unknown_ordering = true;
        self.add_gap(call, &format!("races are not looked for, since {what} may order accesses"));
    }

    /// The space that an argument points to, before any conversion to a generic pointer.
    pub(super) fn target_space(&self, pointer: &Node) -> Space {
        let written = pointer.as_written().type_name();
        self.types.space(pointee(written).unwrap_or(written))
    }

    /// The arguments of `CHK_POINTER` after the first. `size` and `alignment` count elements.
    /// `stored` is the argument whose bytes the call stores, if there is one.
    fn pointer_check(
        &mut self,
        call: &Node,
        pointer: &Node,
        access: Use,
        [size, alignment]: [u64; 2],
        stored: Option<&Node>,
    ) -> Result<String> {
        let (space, site) = (self.target_space(pointer), self.add_site(call, Some(access))?);
        let tracking = if !self.tracks(space) {
            "CHK_TRACK_NEVER"
        } else if let Some(value) = stored {
            let number = self.types.number(value.type_name()).context("a value has no type")?;
            self.edits.wrap(span(call)?, "(void)", "");
            self.wrap_in("CHK_STORE", call, format!("{number}, sizeof chk_stored, {site}"))?;
            self.edits.wrap(span(value)?, "chk_stored = (", ")");
            "CHK_TRACK_LATER"
        } else {
            "CHK_TRACK_NOW"
        };
        Ok(format!(
            "CHK_TYPE({}), {}, {site}, {}, {}, 0, {size} * sizeof *chk_pointer, \
             {alignment} * __alignof__(*chk_pointer), {tracking}",
            self.plain(pointer)?,
            space.keyword(),
            access.macro_name(),
            self.bounds_of_pointer(pointer)
        ))
    }

    fn check_pointer(&mut self, call: &Node, pointer: &Node, access: Use) -> Result<()> {
        let check = self.pointer_check(call, pointer, access, [1, 1], None)?;
        self.wrap_in("CHK_POINTER", pointer, check)
    }

    /// `vload4(i, p)` becomes `vload4(0, CHK_POINTER((size_t)(i) * 4 + (p), ...))`.
    fn check_vector_move(
        &mut self,
        call: &Node,
        VectorMove { access, lanes, stride, alignment, converts }: VectorMove,
        offset: &Node,
        pointer: &Node,
    ) -> Result<()> {
        let stored =
            if access == Use::Write && !converts { call.arguments().first() } else { None };
        let check = self.pointer_check(call, pointer, access, [lanes, alignment], stored)?;
        let (offset, pointer) = (span(offset)?, span(pointer)?);
        self.edits.replace(offset.end..pointer.start, format!(") * {stride} + ("));
        let before = "(size_t)0, CHK_POINTER(((size_t)(";
        self.edits.wrap(offset.start..pointer.end, before, format!(")), {check})"));
        Ok(())
    }

    fn check_atomic(&mut self, call: &Node, operation: &str, pointer: &Node) -> Result<()> {
        (self.traits.uses_atomics, self.traits.depends_on_order) = (true, true);
        let may_be_local = matches!(self.target_space(pointer), Space::Local | Space::Generic);
        let is_flag = matches!(operation, "xchg" | "exchange" | "load" | "store" | "flag");
        if may_be_local && (is_flag || self.orders_other_accesses(call)) {
            self.add_unknown_ordering(call, "an atomic in local memory");
        }
        if let ("compare", [_, expected, ..]) = (operation, call.arguments()) {
            self.check_pointer(call, expected, Use::Update)?;
        }
        let access = match operation {
            "add" | "sub" | "inc" | "dec" | "xor" => Use::Atomic,
            "init" => Use::Write,
            "load" => Use::Read,
            _ => Use::TolerantAtomic,
        };
        self.check_pointer(call, pointer, access)
    }

    /// An atomic of OpenCL 2.0 does unless it is relaxed, and any other together with a fence.
    fn orders_other_accesses(&self, atomic: &Node) -> bool {
        let name = atomic.callee().map_or("", |callee| &callee.name);
        let is_relaxed =
            |it: &Node| it.named().is_some_and(|it| &*it.name == "memory_order_relaxed");
        let has_order = name.starts_with("atomic_fetch") || name.starts_with("atomic_compare");
        let is_fence = |name: &str| name.ends_with("mem_fence") || name == "atomic_work_item_fence";
        (has_order && !atomic.arguments().iter().any(is_relaxed))
            || self.functions.nodes().any(|call| self.functions.builtin(call).is_some_and(is_fence))
    }

    fn check_copy(&mut self, call: &Node, [to, from, count]: [&Node; 3]) -> Result<()> {
        self.uses_local_memory = true;
        let site = self.add_site(call, Some(Use::Write))?;
        self.add_site(call, Some(Use::Read))?;
        let mut further = String::new();
        for side in [to, from] {
            let (plain, space) = (self.plain(side)?, self.target_space(side).keyword());
            further += &format!(", {plain}, {space}, {}", self.bounds_of_pointer(side));
        }
        // Any other event may be that of an earlier copy, which then stands for both.
        let is_zero = |event: &Node| {
            event.walk().any(|it| it.integer() == Some(0))
                && event.walk().all(|it| it.named().is_none())
        };
        let is_new = call.arguments().last().is_some_and(is_zero);
        if call.arguments().len() == 4 {
            self.edits.insert(span(count)?.end, ", 1");
        }
        self.edits.replace(span(call.child(0))?, "CHK_STRIDED_COPY");
        self.edits.insert(span(call)?.end - 1, format!("{further}, {site}, {is_new}"));
        Ok(())
    }

    fn check_pixel(&mut self, call: &Node, access: Use) -> Result<()> {
        let (image, sampler, coordinates) = match (access, call.arguments()) {
            (Use::Read, [image, sampler, coordinates]) if super::bounds::is_sampler(sampler) => {
                (image, Some(sampler), coordinates)
            }
            (Use::Read, [image, coordinates]) | (Use::Write, [image, coordinates, _]) => {
                (image, None, coordinates)
            }
            _ => {
                self.add_gap(call, "the coordinates in a mipmap or a sample are not checked");
                return Ok(());
            }
        };
        let kind = image_type(image.type_name()).context("an image has no type")?;
        let sides = match &kind["image".len()..][..2] {
            "1d" => &["width"][..],
            "2d" => &["width", "height"],
            _ => &["width", "height", "depth"],
        };
        // A sampler clamps the index into an array of images, whatever its addressing.
        let layers =
            if kind.contains("array") && sampler.is_none() { &["array_size"][..] } else { &[] };
        let plain = self.plain(image)?;
        let limits = sides.iter().chain(layers).map(|side| format!("(int)get_image_{side}{plain}"));
        let mut limits = Vec::from_iter(limits);
        limits.resize(4, "0".into());
        let number =
            self.types.number(coordinates.type_name()).context("coordinates have no type")?;
        let sampler = match sampler {
            Some(sampler) => self.bounds_of_pointer(sampler),
            None => format!("CHK_SAMPLER({})", Sampling::Undefined as u8),
        };
        let (site, image) = (self.add_site(call, Some(access))?, self.bounds_of_pointer(image));
        let rest = format!("{site}, {image}, {sampler}, (int4)({})", limits.join(", "));
        self.wrap_in("CHK_PIXEL", coordinates, format!("{number}, {}, {rest}", number.lanes))
    }

    fn mirror_id(&mut self, call: &Node, name: &str, dimension: &Node) -> Result<()> {
        self.edits.replace(span(call.child(0))?, name);
        if dimension.integer().is_some_and(|it| it > 0 && !self.asks_for_size_of(it)) {
            let site = self.add_site(call, None)?;
            self.edits.wrap(span(dimension)?, "chk_dimension(_chk, ", format!(", {site})"));
        }
        Ok(())
    }

    /// A kernel that does is as a rule written for any number of dimensions.
    fn asks_for_size_of(&self, dimension: u64) -> bool {
        self.functions.nodes().any(|call| match self.functions.builtin(call) {
            Some("get_global_size" | "get_num_groups" | "get_local_size") => {
                call.child(1).integer().is_none_or(|asked| asked == dimension)
            }
            name => name == Some("get_work_dim"),
        })
    }
}
