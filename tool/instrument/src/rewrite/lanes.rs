//! The bytes of a vector that an access such as `v.xy`, `v.hi` or `v[i]` touches.

use super::Rewriter;
use super::bounds::pointer_operand;
use crate::ast::{Kind, Node};
use crate::types::pointee;

/// Each is an expression for `CHK_POINTER`, which may use `chk_pointer`.
pub struct Part {
    pub skip: String,
    pub size: String,
    /// False if those may be more bytes than it touches.
    pub is_exact: bool,
    /// Whether a value that is stored has its bytes in their order in memory.
    pub is_in_order: bool,
}

impl Part {
    fn whole(is_exact: bool) -> Self {
        let (skip, size) = ("0".into(), "sizeof *chk_pointer".into());
        Self { skip, size, is_exact, is_in_order: is_exact }
    }

    fn of_lanes(lanes: &[u64]) -> Option<Self> {
        let (first, last) = (*lanes.iter().min()?, *lanes.iter().max()?);
        let bytes = |count: u64| format!("{count} * sizeof chk_pointer->s0");
        Some(Self {
            skip: bytes(first),
            size: bytes(last + 1 - first),
            is_exact: (first..=last).all(|lane| lanes.contains(&lane)),
            is_in_order: lanes.iter().copied().eq(first..=last),
        })
    }
}

/// `v` in `v.xy` and `v[i]`, if that is a vector. A lane has no address of its own.
pub fn vector_of(node: &Node) -> Option<&Node> {
    let is_lane = match node.kind {
        Kind::ExtVectorElementExpr => true,
        Kind::ArraySubscriptExpr => pointer_operand(node).is_none(),
        _ => false,
    };
    if is_lane { Some(node.child(0).without_parentheses()) } else { None }
}

/// `selector` is what follows the dot, such as `y` or `s23`, and `count` the vector's lanes.
fn selected_lanes(selector: &str, count: u64) -> Option<Vec<u64>> {
    let half = count.div_ceil(2);
    let lane = |letter: char| "xyzw".find(letter).or("rgba".find(letter)).map(|it| it as u64);
    match (selector, selector.strip_prefix(['s', 'S'])) {
        ("lo", _) => Some((0..half).collect()),
        ("hi", _) => Some((half..count).collect()),
        ("even", _) => Some((0..count).step_by(2).collect()),
        ("odd", _) => Some((1..count).step_by(2).collect()),
        (_, Some(digits)) => digits.chars().map(|it| it.to_digit(16).map(u64::from)).collect(),
        (_, None) => selector.chars().map(lane).collect(),
    }
}

impl Rewriter<'_> {
    /// For any lvalue. One that selects no lanes touches all its bytes.
    pub(super) fn part_touched(&self, lvalue: &Node) -> Part {
        if vector_of(lvalue).is_none() {
            return Part::whole(true);
        }
        self.lanes(lvalue).and_then(|lanes| Part::of_lanes(&lanes)).unwrap_or(Part::whole(false))
    }

    /// Their indices in the vector that lies in memory. `None` if they are known only at run time.
    fn lanes(&self, selection: &Node) -> Option<Vec<u64>> {
        let vector = vector_of(selection)?;
        let name = pointee(vector.type_name()).unwrap_or(vector.type_name());
        let own = if selection.kind == Kind::ArraySubscriptExpr {
            vec![selection.child(1).integer()?]
        } else {
            selected_lanes(self.source.at(selection.last_token()?), self.types.number(name)?.lanes)?
        };
        if vector_of(vector).is_none() {
            return Some(own);
        }
        let outer = self.lanes(vector)?;
        own.into_iter().map(|lane| outer.get(lane as usize).copied()).collect()
    }
}
