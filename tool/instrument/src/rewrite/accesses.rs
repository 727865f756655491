//! Wraps each load and store that is written as an expression, such as `a[i]`, `*p` or `p->x`.

use super::lanes::{Part, vector_of};
use super::prologue::starts_unwritten;
use super::{Rewriter, span};
use crate::Use;
use crate::ast::{Cast, Kind, Node};
use crate::types::{Space, array_length, mentions, pointee};
use anyhow::Result;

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

/// The array, if this pointer is only the name of one.
fn decayed_array(pointer: &Node) -> Option<&Node> {
    let pointer = pointer.without_parentheses();
    let is_array = pointer.cast_kind == Cast::ArrayToPointerDecay;
    if is_array { Some(pointer.child(0).without_parentheses()) } else { None }
}

/// `a` in `a[i]`, if that is an array and no pointer.
fn array_of(node: &Node) -> Option<&Node> {
    decayed_array(node.child(0)).filter(|_| node.kind == Kind::ArraySubscriptExpr)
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
            Kind::MemberExpr if !node.is_arrow => {
                self.is_in_packed_structure(node.child(0).without_parentheses())
            }
            _ => decayed_array(node.child(0)).is_some_and(|it| self.is_in_packed_structure(it)),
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
        let mut whole = lvalue;
        while let Some(vector) = vector_of(whole) {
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
        let Part { skip, size, is_exact, is_in_order } = self.part_touched(lvalue);
        let tracking = if !self.tracks(space) {
            "CHK_TRACK_NEVER"
        } else if !is_exact {
            self.add_gap(lvalue, "races are not looked for in scattered lanes of a vector");
            "CHK_TRACK_NEVER"
        } else if let Some(size) = self.size_of_stored_value(node).filter(|_| is_in_order) {
            let plain = self.plain(lvalue)?;
            self.wrap_in("CHK_STORE", node, format!("CHK_TYPE({plain}), {size}, {site}"))?;
            self.edits.wrap(span(node)?, "chk_stored = (", ")");
            "CHK_TRACK_LATER"
        } else {
            "CHK_TRACK_NOW"
        };
        let plain = self.plain(whole)?;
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
