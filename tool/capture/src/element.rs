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
            Self::Half => half(self.bits(bytes) as u16),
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

    /// Whether bytes that are read as this float would make more sense as an integer. As a float
    /// those are next to 0, or a NaN that no arithmetic gives.
    pub fn is_small_integer(self, bytes: &[u8]) -> bool {
        match self {
            Self::Float => Self::Int.integer(bytes).abs() < 1 << 22,
            Self::Double => Self::Long.integer(bytes).abs() < 1 << 51,
            _ => false,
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

fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 0x1f), f64::from(bits & 0x3ff));
    let magnitude = match exponent {
        0 => fraction * 2_f64.powi(-24),
        0x1f if fraction == 0.0 => f64::INFINITY,
        0x1f => f64::NAN,
        _ => (1024.0 + fraction) * 2_f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// A scalar, a vector or a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Element {
    pub const BYTE: Self = Self { scalar: Scalar::Uchar, lanes: 1 };
    pub const LANES: [u8; 6] = [1, 2, 3, 4, 8, 16];

    /// From a driver's name for a parameter's type, such as `float4*`.
    pub fn named(type_name: &str) -> Option<Self> {
        let name = type_name.strip_suffix('*').unwrap_or(type_name).trim();
        let name = name.replace("unsigned ", "u");
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let lanes = if stem == name { 1 } else { name[stem.len()..].parse().ok()? };
        let (scalar, ..) = *SCALARS.iter().find(|known| known.1 == stem)?;
        Self::LANES.contains(&lanes).then_some(Self { scalar, lanes })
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

    /// How to read memory of this declared type. Many kernels take floats through a `uchar*`, a
    /// typedef or a structure, so there it goes by the look of the words that differ from `earlier`.
    pub fn in_effect(declared: Option<Self>, earlier: &[u8], memory: &[u8]) -> Self {
        match declared {
            Some(element) if element.size() > 1 => element,
            _ => guess_floats(earlier, memory)
                .map_or(declared.unwrap_or(Self::BYTE), |scalar| Self { scalar, lanes: 1 }),
        }
    }
}

fn guess_floats(earlier: &[u8], memory: &[u8]) -> Option<Scalar> {
    const SAMPLE: usize = 4096;
    /// Half of all words lie in here as a float, and a tenth as a double. Small integers do not.
    const USUAL: std::ops::Range<f64> = 1e-20..1e20;
    let changed = |scalar: Scalar| {
        let size = scalar.size();
        let words = memory.chunks_exact(size).enumerate();
        words.filter(move |(index, word)| {
            earlier.get(index * size..(index + 1) * size) != Some(word)
        })
    };
    let looks_like = |scalar: Scalar| {
        let (mut usual, mut integers, mut odd) = (0, 0, 0);
        for (_, word) in changed(scalar).take(SAMPLE) {
            let value = scalar.value(word).abs();
            // Arithmetic gives a NaN with an empty payload.
            let is_computed_nan = value.is_nan() && scalar.bits(word) as u16 == 0;
            if scalar.is_small_integer(word) {
                integers += usize::from(value != 0.0);
            } else if USUAL.contains(&value) || value.is_infinite() || is_computed_nan {
                usual += 1;
            } else {
                odd += 1;
            }
        }
        // A structure may well have integers among its floats.
        memory.len() % scalar.size() == 0 && usual > 20 * odd && 4 * usual > integers
    };
    // A double with few digits looks like a 0 and a float.
    let low_half = usize::from(cfg!(target_endian = "big"));
    let mut floats = changed(Scalar::Float).take(SAMPLE);
    let has_low_halves = floats.any(|(index, word)| index % 2 == low_half && word != [0; 4]);
    let order = [Scalar::Float, Scalar::Double];
    let order = if has_low_halves { order } else { [order[1], order[0]] };
    order.into_iter().find(|scalar| looks_like(*scalar))
}
