//! The syntax tree that `clang -ast-dump=json` prints, with only the fields that we use.

use crate::source::Source;
use serde::Deserialize;
use std::ops::Range;

/// Bytes of the preprocessed source.
pub type Span = Range<usize>;

/// Tells nodes apart within one tree. It is an address in clang, so it differs from run to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Id(u64);

impl TryFrom<String> for Id {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(text.trim_start_matches("0x"), 16).map(Self)
    }
}

/// clang's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Kind {
    FunctionDecl,
    ParmVarDecl,
    VarDecl,
    TypedefDecl,
    RecordDecl,
    FieldDecl,

    CompoundStmt,
    DeclStmt,
    NullStmt,
    IfStmt,
    SwitchStmt,
    CaseStmt,
    DefaultStmt,
    ForStmt,
    WhileStmt,
    DoStmt,
    ReturnStmt,
    BreakStmt,
    ContinueStmt,
    GotoStmt,
    LabelStmt,
    AttributedStmt,
    GCCAsmStmt,

    ArraySubscriptExpr,
    AsTypeExpr,
    BinaryConditionalOperator,
    BinaryOperator,
    CallExpr,
    CompoundAssignOperator,
    ConditionalOperator,
    ConstantExpr,
    CStyleCastExpr,
    DeclRefExpr,
    ExtVectorElementExpr,
    ImplicitCastExpr,
    InitListExpr,
    IntegerLiteral,
    MemberExpr,
    OpaqueValueExpr,
    ParenExpr,
    UnaryOperator,

    AlignedAttr,
    MaxFieldAlignmentAttr,
    /// Later versions of clang use the other name.
    #[serde(alias = "DeviceKernelAttr")]
    OpenCLKernelAttr,
    PackedAttr,
    ReqdWorkGroupSizeAttr,
    VecTypeHintAttr,
    WorkGroupSizeHintAttr,

    /// A part that is left out, such as the condition in `for (;;)`.
    #[default]
    Absent,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Cast {
    ArrayToPointerDecay,
    FloatingToIntegral,
    LValueToRValue,
    NullToPointer,
    VectorSplat,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Category {
    Lvalue,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub id: Id,
    pub kind: Kind,
    pub name: Box<str>,
    /// Tells overloaded functions apart, and is the same for all declarations of one.
    pub mangled_name: Box<str>,
    #[serde(rename = "type")]
    pub type_name: TypeName,
    /// `struct` or `union`.
    pub tag_used: Box<str>,
    pub opcode: Box<str>,
    pub cast_kind: Cast,
    pub is_arrow: bool,
    pub is_implicit: bool,
    pub referenced_decl: Option<Reference>,
    pub referenced_member_decl: Id,
    /// An initializer list with a filler has all its children under that name.
    #[serde(alias = "array_filler")]
    pub inner: Vec<Node>,
    value_category: Category,
    init: Option<serde::de::IgnoredAny>,
    value: Option<Box<serde_json::Value>>,
    /// Whether its end is another than clang has told.
    #[serde(skip)]
    is_mended: bool,
    loc: Token,
    range: Tokens,
}

#[derive(Deserialize)]
pub struct Reference {
    pub id: Id,
    #[serde(default)]
    pub name: Box<str>,
}

/// A type as clang prints it. If the whole type is a typedef, this is what that stands for.
#[derive(Default, Deserialize)]
#[serde(from = "PrintedType")]
pub struct TypeName(pub Box<str>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PrintedType {
    qual_type: Box<str>,
    desugared_qual_type: Option<Box<str>>,
}

impl From<PrintedType> for TypeName {
    fn from(printed: PrintedType) -> Self {
        Self(printed.desugared_qual_type.unwrap_or(printed.qual_type))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    begin: Token,
    end: Token,
}

/// The offset and the length of a token, if it stands in the source itself.
#[derive(Default, Deserialize)]
#[serde(from = "Location")]
struct Token(Option<(u32, u32)>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    offset: Option<u32>,
    tok_len: u32,
    included_from: Option<serde::de::IgnoredAny>,
    is_macro_arg_expansion: bool,
    spelling_loc: Option<Box<Location>>,
    expansion_loc: Option<Box<Location>>,
}

impl From<Location> for Token {
    /// The only macros left are those of clang's own header. A token in the argument of one counts
    /// where it is spelled, and a token in its body counts as the macro's name.
    fn from(location: Location) -> Self {
        match (location.spelling_loc, location.expansion_loc) {
            (Some(spelling), Some(name)) if name.is_macro_arg_expansion => Self::from(*spelling),
            (_, Some(name)) => Self::from(*name),
            _ if location.included_from.is_some() => Self(None),
            _ => Self(location.offset.map(|offset| (offset, location.tok_len))),
        }
    }
}

impl Token {
    fn span(&self) -> Option<Span> {
        self.0.map(|(offset, length)| offset as usize..offset as usize + length as usize)
    }
}

impl Node {
    /// clang ends `(float4)(1)` before its last parenthesis, and so too each node that ends with it.
    pub fn mend_vector_literals(&mut self, source: &Source) {
        self.inner.iter_mut().for_each(|child| child.mend_vector_literals(source));
        let Some(mut end) = self.range.end.0 else { return };
        if let (Cast::VectorSplat, Kind::CStyleCastExpr, Some(span)) =
            (self.cast_kind, self.kind, self.span())
        {
            let text = source.at(span.clone());
            if text.matches('(').count() > text.matches(')').count() {
                end = source
                    .find_outside_parentheses(span.end, b")")
                    .map_or(end, |at| (at as u32, 1));
            }
        }
        if let Some(last) = self.inner.last().filter(|last| last.is_mended) {
            end = end.max(last.range.end.0.unwrap_or(end));
        }
        self.is_mended = Some(end) != self.range.end.0;
        self.range.end.0 = Some(end);
    }

    /// `None` if it starts or ends in clang's own header.
    pub fn span(&self) -> Option<Span> {
        let span = self.range.begin.span()?.start..self.range.end.span()?.end;
        if span.is_empty() { None } else { Some(span) }
    }

    /// The name in a declaration.
    pub fn name_span(&self) -> Option<Span> {
        self.loc.span()
    }

    pub fn last_token(&self) -> Option<Span> {
        self.range.end.span()
    }

    pub fn is_lvalue(&self) -> bool {
        self.value_category == Category::Lvalue
    }

    pub fn type_name(&self) -> &str {
        &self.type_name.0
    }

    /// A node of the kind [`Kind::Absent`] stands for a child that is not there.
    pub fn child(&self, index: usize) -> &Node {
        static ABSENT: std::sync::LazyLock<Node> = std::sync::LazyLock::new(Node::default);
        self.inner.get(index).unwrap_or(&ABSENT)
    }

    pub fn children(&self, kind: Kind) -> impl Iterator<Item = &Node> {
        self.inner.iter().filter(move |child| child.kind == kind)
    }

    pub fn has_child(&self, kind: Kind) -> bool {
        self.children(kind).next().is_some()
    }

    pub fn is_operator(&self, opcode: &str) -> bool {
        matches!(self.kind, Kind::UnaryOperator | Kind::BinaryOperator) && *self.opcode == *opcode
    }

    pub fn without_parentheses(&self) -> &Node {
        if self.kind == Kind::ParenExpr { self.child(0).without_parentheses() } else { self }
    }

    /// The expression as it is written, without the conversions that clang has put around it.
    pub fn as_written(&self) -> &Node {
        match self.kind {
            Kind::ParenExpr | Kind::ImplicitCastExpr => self.child(0).as_written(),
            _ => self,
        }
    }

    /// The declaration that this expression names, if it is only a name.
    pub fn named(&self) -> Option<&Reference> {
        self.as_written().referenced_decl.as_ref()
    }

    /// The function that a call names.
    pub fn callee(&self) -> Option<&Reference> {
        if self.kind == Kind::CallExpr { self.child(0).named() } else { None }
    }

    pub fn arguments(&self) -> &[Node] {
        self.inner.get(1..).unwrap_or_default()
    }

    pub fn initializer(&self) -> Option<&Node> {
        self.init.as_ref().and(self.inner.first())
    }

    pub fn body(&self) -> Option<&Node> {
        self.children(Kind::CompoundStmt).next()
    }

    /// The value of a literal, or of literals that are joined by `|`.
    pub fn integer(&self) -> Option<u64> {
        let node = self.as_written();
        match node.kind {
            Kind::IntegerLiteral => node.value.as_ref()?.as_str()?.parse().ok(),
            _ if node.is_operator("|") => Some(node.child(0).integer()? | node.child(1).integer()?),
            _ => None,
        }
    }

    /// This node and all below it, parents first. It leaves out what must stay a constant expression,
    /// and the second mention of an operand that clang lists twice.
    pub fn walk(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            if !matches!(node.kind, Kind::ConstantExpr | Kind::OpaqueValueExpr) {
                pending.extend(node.inner.iter().rev());
            }
            Some(node)
        })
    }
}
