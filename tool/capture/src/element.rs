//! The types of the numbers in memory.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

/// Each with its name, NumPy's letter for its kind, and its size.
const SCALARS: [(Scalar, &str, char, usize); 11] = [
    (Scalar::Char, "char", 'i', 1),
    (Scalar::Uchar, "uchar", 'u', 1),
    (Scalar::Short, "short", 'i', 2),
    (Scalar::Ushort, "ushort", 'u', 2),
    (Scalar::Int, "int", 'i', 4),
    (Scalar::Uint, "uint", 'u', 4),
    (Scalar::Long, "long", 'i', 8),
    (Scalar::Ulong, "ulong", 'u', 8),
    (Scalar::Half, "half", 'f', 2),
    (Scalar::Float, "float", 'f', 4),
    (Scalar::Double, "double", 'f', 8),
];

impl Scalar {
    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    /// `i`, `u` or `f`.
    pub fn kind(self) -> char {
        SCALARS[self as usize].2
    }

    pub fn size(self) -> usize {
        SCALARS[self as usize].3
    }

    pub fn is_float(self) -> bool {
        self.kind() == 'f'
    }

    /// `bytes` has this type's size. The largest integers lose their last digits.
    #[inline]
    pub fn value(self, bytes: &[u8]) -> f64 {
        match self {
            Self::Half => half::f16::from_bits(self.bits(bytes) as u16).into(),
            Self::Float => f32::from_bits(self.bits(bytes) as u32).into(),
            Self::Double => f64::from_bits(self.bits(bytes)),
            _ => self.integer(bytes) as f64,
        }
    }

    pub fn text(self, bytes: &[u8]) -> String {
        match self {
            Self::Half | Self::Float => format!("{:?}", self.value(bytes) as f32),
            Self::Double => format!("{:?}", self.value(bytes)),
            _ => self.integer(bytes).to_string(),
        }
    }

    /// How far two numbers of this type lie apart. All NaNs are equal, and infinitely far from any
    /// other number.
    #[inline]
    pub fn distance(self, a: &[u8], b: &[u8]) -> f64 {
        if !self.is_float() {
            return self.integer(a).abs_diff(self.integer(b)) as f64;
        }
        let (a, b) = (self.value(a), self.value(b));
        if a == b || (a.is_nan() && b.is_nan()) {
            0.0
        } else if a.is_finite() && b.is_finite() {
            (a - b).abs()
        } else {
            f64::INFINITY
        }
    }

    #[inline]
    fn bits(self, bytes: &[u8]) -> u64 {
        match *bytes {
            [a] => a.into(),
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
            _ => bytes.try_into().map_or(0, u64::from_ne_bytes),
        }
    }

    fn integer(self, bytes: &[u8]) -> i128 {
        let (bits, unused) = (self.bits(bytes), 64 - 8 * self.size());
        if self.kind() == 'i' { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }
}

/// A scalar, a vector or a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Element {
    pub const BYTE: Self = Self { scalar: Scalar::Uchar, lanes: 1 };
    pub const FLOAT: Self = Self { scalar: Scalar::Float, lanes: 1 };
    pub const LANES: [u8; 6] = [1, 2, 3, 4, 8, 16];

    /// From a driver's name for a parameter's type, such as `float4*`.
    pub fn named(type_name: &str) -> Option<Self> {
        let name = type_name.strip_suffix('*').unwrap_or(type_name).trim();
        let name = name.replace("unsigned ", "u");
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let lanes = if stem == name { 1 } else { name[stem.len()..].parse().ok()? };
        let (scalar, ..) = *SCALARS.iter().find(|known| known.1 == stem)?;
        if Self::LANES.contains(&lanes) { Some(Self { scalar, lanes }) } else { None }
    }

    /// A vector of three has a fourth lane as padding.
    pub fn stored_lanes(self) -> u64 {
        u64::from(self.lanes).next_power_of_two()
    }

    pub fn size(self) -> u64 {
        self.stored_lanes() * self.scalar.size() as u64
    }

    /// The offset and the bytes of each number in some memory, without the padding.
    pub fn numbers(self, memory: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
        let size = self.scalar.size();
        let numbers = memory.chunks_exact(size).enumerate();
        numbers
            .filter(move |(index, _)| self.lanes != 3 || index % 4 != 3)
            .map(move |(index, bytes)| (index * size, bytes))
    }
}
