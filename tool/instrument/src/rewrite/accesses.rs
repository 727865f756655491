//! Wraps each load and store that is written as an expression, such as `a[i]`, `*p` or `p->x`.

use super::bounds::pointer_operand;
use super::{Rewriter, span};
use crate::Use;
use crate::ast::{Cast, Kind, Node};
use crate::types::{Space, array_length, mentions, pointee};
use anyhow::Result;

/// The bytes of a scalar, a vector or a structure that an access touches. Each is an expression for
/// `CHK_POINTER`, which may use `chk_pointer`.
struct Part {
    skip: String,
    size: String,
    /// False if those may be more bytes than it touches.
    is_exact: bool,
}

impl Part {
    fn whole(is_exact: bool) -> Self {
        Self { skip: "0".into(), size: "sizeof *chk_pointer".into(), is_exact }
    }

    /// From what follows the dot, such as `y` or `s23`.
    fn of_lanes(selector: &str) -> Self {
        let lane = |letter: char| "xyzw".find(letter).or("rgba".find(letter));
        let lanes: Option<Vec<usize>> = match selector.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|it| it.to_digit(16).map(|n| n as usize)).collect(),
            None => selector.chars().map(lane).collect(),
        };
        match lanes.as_deref() {
            Some(all @ [first, ..]) if all.windows(2).all(|pair| pair[1] == pair[0] + 1) => {
                let bytes = |count: usize| format!("{count} * sizeof chk_pointer->s0");
                Self { skip: bytes(*first), size: bytes(all.len()), is_exact: true }
            }
            _ => Self::whole(false),
        }
    }
}

/// The lvalue that this node reads or writes.
fn accessed(node: &Node) -> Option<(&Node, Use)> {
    let access = match node.kind {
        Kind::ImplicitCastExpr if node.cast_kind == Cast::LValueToRValue => Use::Read,
        // Older versions of clang show no load in `as_float(a[i])`.
        Kind::AsTypeExpr if node.child(0).is_lvalue() => Use::Read,
        Kind::CompoundAssignOperator => Use::Update,
        _ if node.is_operator("=") => Use::Write,
        _ if node.is_operator("++") || node.is_operator("--") => Use::Update,
        _ => return None,
    };
    Some((node.child(0).without_parentheses(), access))
}

/// `v` in `v.xy` and `v[i]`, if that is a vector. A lane has no address of its own.
fn vector_of(node: &Node) -> Option<&Node> {
    let is_lane = match node.kind {
        Kind::ExtVectorElementExpr => true,
        Kind::ArraySubscriptExpr => pointer_operand(node).is_none(),
        _ => false,
    };
    if is_lane { Some(node.child(0).without_parentheses()) } else { None }
}

/// `a` in `a[i]`, if that is an array and no pointer.
fn array_of(node: &Node) -> Option<&Node> {
    let base = node.child(0).without_parentheses();
    if node.kind == Kind::ArraySubscriptExpr && base.cast_kind == Cast::ArrayToPointerDecay {
        Some(base.child(0).without_parentheses())
    } else {
        None
    }
}

/// The structure of which this is a member, or the array in which it has a fixed and valid index.
fn surely_within(node: &Node) -> Option<&Node> {
    if node.kind == Kind::MemberExpr && !node.is_arrow {
        return Some(node.child(0).without_parentheses());
    }
    let array = array_of(node)?;
    if node.child(1).integer()? < array_length(array.type_name())? { Some(array) } else { None }
}

impl Rewriter<'_> {
    /// Where the bytes of an lvalue lie.
    pub(super) fn space_of(&self, lvalue: &Node) -> Space {
        match vector_of(lvalue.without_parentheses()) {
            Some(vector) => match pointee(vector.type_name()) {
                Some(target) => self.types.space(target),
                None => self.space_of(vector),
            },
            None => self.types.space(lvalue.type_name()),
        }
    }

    /// Whether accesses to this space go into the table of races.
    pub(super) fn tracks(&mut self, space: Space) -> bool {
        self.uses_local_memory |= space == Space::Local;
        space == Space::Generic
            || space == if self.variant.explains { Space::Global } else { Space::Local }
    }

    fn is_in_packed_structure(&self, node: &Node) -> bool {
        match node.kind {
            Kind::MemberExpr if self.types.is_packed(node.referenced_member_decl) => true,
            Kind::MemberExpr => {
                !node.is_arrow && self.is_in_packed_structure(node.child(0).without_parentheses())
            }
            _ => array_of(node).is_some_and(|array| self.is_in_packed_structure(array)),
        }
    }

    /// For a store that is no race if all work-items store the same: the bytes to compare. Padding
    /// must be left out, as it makes equal values look different.
    fn size_of_stored_value(&self, node: &Node) -> Option<String> {
        let sets_flag = matches!(&*node.opcode, "|=" | "&=") && node.child(1).integer().is_some();
        if !node.is_operator("=") && !sets_flag {
            return None;
        }
        let name = node.child(0).type_name();
        if pointee(name).is_some() || mentions(name, "bool") || mentions(name, "enum") {
            return Some("sizeof chk_stored".into());
        }
        Some(self.program.layout(name)?.size_before_padding()?.to_string())
    }

    pub(super) fn check_access(&mut self, node: &Node) -> Result<()> {
        let Some((lvalue, access)) = accessed(node) else { return Ok(()) };
        let (mut whole, mut part) = (lvalue, Part::whole(true));
        while let Some(vector) = vector_of(whole) {
            part = match whole.last_token() {
                Some(selector) if whole.id == lvalue.id => Part::of_lanes(self.source.at(selector)),
                _ => Part::whole(false),
            };
            if whole.kind == Kind::ArraySubscriptExpr {
                self.check_index(lvalue, access, vector, whole.child(1))?;
            }
            whole = vector;
        }
        // As in `p->x`, where `p` points to a vector.
        let is_through_pointer = whole.id != lvalue.id && pointee(whole.type_name()).is_some();
        let space = self.space_of(lvalue);
        if !is_through_pointer
            && (!whole.is_lvalue() || self.check_without_address(whole, access)?)
        {
            return Ok(());
        }

        let site = self.add_site(lvalue, Some(access))?;
        let tracking = if !self.tracks(space) || !part.is_exact {
            "CHK_TRACK_NEVER"
        } else if let Some(size) = self.size_of_stored_value(node) {
            let plain = self.plain(lvalue)?;
            self.wrap_in("CHK_STORE", node, format!("CHK_TYPE({plain}), {size}, {site}"))?;
            self.edits.wrap(span(node)?, "chk_stored = (", ")");
            "CHK_TRACK_LATER"
        } else {
            "CHK_TRACK_NOW"
        };
        let (plain, Part { skip, size, .. }) = (self.plain(whole)?, part);
        let what = format!("{}, {site}, {}", space.keyword(), access.macro_name());
        if is_through_pointer {
            let (bounds, alignment) = (self.bounds_of_pointer(whole), "__alignof__(*chk_pointer)");
            let rest = format!("{what}, {bounds}, {skip}, {size}, {alignment}, {tracking}");
            return self.wrap_in("CHK_POINTER", whole, format!("CHK_TYPE({plain}), {rest}"));
        }
        let name = if self.is_in_packed_structure(whole) { "CHK_PACKED_AT" } else { "CHK_AT" };
        let bounds = self.bounds_of_lvalue(whole);
        self.wrap_in(name, whole, format!("{plain}, {what}, {bounds}, {skip}, {size}, {tracking}"))
    }

    /// Deals with an access to a variable that needs no check, or only one of its index. Gives
    /// whether it is one. In local memory each access needs its address, for the table of races.
    fn check_without_address(&mut self, lvalue: &Node, access: Use) -> Result<bool> {
        if !matches!(self.space_of(lvalue), Space::Private | Space::Constant) {
            return Ok(false);
        }
        let mut outer = lvalue;
        while let Some(enclosing) = surely_within(outer) {
            outer = enclosing;
        }
        // To explain a result, each read of a variable that may be unwritten is watched.
        let named = array_of(outer).unwrap_or(outer).referenced_decl.as_ref();
        let variable = named.and_then(|named| self.variables.get(&named.id)).copied();
        let starts_unwritten =
            |node: &Node| node.kind == Kind::VarDecl && node.initializer().is_none();
        if self.variant.explains && variable.is_some_and(|(node, _)| starts_unwritten(node)) {
            return Ok(false);
        }
        let is_indirect = matches!(outer.kind, Kind::ArraySubscriptExpr | Kind::MemberExpr)
            || outer.is_operator("*");
        if !is_indirect {
            return Ok(true);
        }
        // A compound literal, or a member of a returned structure, lies in no address space.
        let is_temporary = |array: &Node| !array.type_name().contains("__");
        match array_of(outer).filter(|array| array_length(array.type_name()).is_some()) {
            Some(array) if variable.is_some() || is_temporary(array) => {
                self.check_index(lvalue, access, array, outer.child(1))?;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// For an array of known length, or a vector.
    fn check_index(
        &mut self,
        lvalue: &Node,
        access: Use,
        array: &Node,
        index: &Node,
    ) -> Result<()> {
        let variable = array.named().and_then(|named| self.variables.get(&named.id));
        let object = variable.map_or("CHK_NO_OBJECT".into(), |(_, object)| object.to_string());
        let (site, array) = (self.add_site(lvalue, Some(access))?, self.plain(array)?);
        self.wrap_in("CHK_INDEX", index, format!("{array}, {site}, {object}"))
    }
}
