//! NumPy's element types, as far as a kernel can use them.

use anyhow::{Context, Result, bail};
use anywarp::Scalar;
use py_literal::Value;

/// A type code without its byte order, the scalar that it is made of, and its names.
const NUMBERS: [(&str, Scalar, &[&str]); 14] = [
    ("b1", Scalar::Bool, &["bool", "bool_"]),
    ("i1", Scalar::I8, &["int8", "byte"]),
    ("u1", Scalar::U8, &["uint8", "ubyte"]),
    ("i2", Scalar::I16, &["int16", "short"]),
    ("u2", Scalar::U16, &["uint16", "ushort"]),
    ("i4", Scalar::I32, &["int32", "intc"]),
    ("u4", Scalar::U32, &["uint32", "uintc"]),
    ("i8", Scalar::I64, &["int64", "int", "intp", "long", "longlong"]),
    ("u8", Scalar::U64, &["uint64", "uint", "uintp", "ulong", "ulonglong"]),
    ("f2", Scalar::F16, &["float16", "half"]),
    ("f4", Scalar::F32, &["float32", "single"]),
    ("f8", Scalar::F64, &["float64", "double", "float"]),
    ("c8", Scalar::F32, &["complex64", "csingle"]),
    ("c16", Scalar::F64, &["complex128", "cdouble", "complex"]),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Dtype {
    /// For messages.
    pub name: String,
    /// The bytes of one element.
    pub size: usize,
    /// The one scalar that an element is made of, if there is one.
    pub scalar: Option<Scalar>,
    swap: Swap,
    /// The alignment of its widest number.
    align: usize,
    /// For a structured dtype, the greatest alignment of a C struct that could place fields so.
    fields_allow: Option<usize>,
}

/// How to turn elements from their byte order to little-endian, and back.
#[derive(Clone, Debug, PartialEq)]
enum Swap {
    Nothing,
    Words(usize),
    Fields(Vec<(std::ops::Range<usize>, Dtype)>),
}

impl Dtype {
    /// The number type with this name, such as `float32` or `f4`, and its little-endian `descr`.
    pub fn named(name: &str) -> Result<(Self, String)> {
        let bare = name.strip_prefix(['<', '=', '|']).unwrap_or(name);
        let known = NUMBERS.iter().find(|(code, _, names)| *code == bare || names.contains(&name));
        let Some((code, scalar, _)) = known else {
            let names: Vec<&str> = NUMBERS.iter().map(|(_, _, names)| names[0]).collect();
            bail!("unknown dtype `{name}`; use one of {}", names.join(", "));
        };
        let descr = format!("{}{code}", if scalar.size() == 1 { '|' } else { '<' });
        Ok((Self::from_code(&descr)?, descr))
    }

    /// Reads the `descr` of a header.
    pub fn from_descr(descr: &Value) -> Result<Self> {
        match descr {
            Value::String(code) => Self::from_code(code),
            Value::List(fields) => Self::from_fields(fields),
            _ => bail!("its header's `descr` is not a dtype"),
        }
    }

    /// Converts whole elements between the file's byte order and the device's.
    pub fn swap_bytes(&self, elements: &mut [u8]) {
        match &self.swap {
            Swap::Nothing => {}
            Swap::Words(width) => elements.chunks_exact_mut(*width).for_each(<[u8]>::reverse),
            Swap::Fields(fields) => {
                for element in elements.chunks_exact_mut(self.size) {
                    for (range, field) in fields {
                        field.swap_bytes(&mut element[range.clone()]);
                    }
                }
            }
        }
    }

    /// Whether it has fields, and is too tightly packed for a C struct of this alignment.
    pub fn is_too_packed_for(&self, align: usize) -> bool {
        self.fields_allow.is_some_and(|most| align > most || !self.size.is_multiple_of(align))
    }

    pub fn is_little_endian(&self) -> bool {
        self.swap == Swap::Nothing
    }

    fn from_code(descr: &str) -> Result<Self> {
        let code = descr.strip_prefix(['<', '>', '=', '|']).unwrap_or(descr);
        if let Some(&(_, scalar, names)) = NUMBERS.iter().find(|(known, ..)| *known == code) {
            let width = scalar.size() as usize;
            return Ok(Self {
                name: names[0].into(),
                size: if code.starts_with('c') { 2 * width } else { width },
                scalar: Some(scalar),
                swap: if descr.starts_with('>') { Swap::Words(width) } else { Swap::Nothing },
                align: width,
                fields_allow: None,
            });
        }
        if let Some(Ok(size)) = code.strip_prefix(['V', 'S']).map(str::parse) {
            let name = format!("{size}-byte records");
            return Ok(Self {
                name,
                size,
                scalar: None,
                swap: Swap::Nothing,
                align: 1,
                fields_allow: None,
            });
        }
        let what = match code.chars().next() {
            Some('O') => "Python objects",
            Some('U') => "Unicode strings",
            Some('M' | 'm') => "dates or durations",
            _ if matches!(code, "f12" | "f16" | "c24" | "c32") => "long doubles",
            _ => bail!("its header has the unknown dtype `{descr}`"),
        };
        bail!("it holds {what} (dtype `{descr}`), which a kernel cannot take; convert with astype")
    }

    fn from_fields(fields: &[Value]) -> Result<Self> {
        let mut size = 0_usize;
        let mut scalars = Vec::new();
        let mut swapped = Vec::new();
        let (mut align, mut fields_allow) = (1, usize::MAX);
        for field in fields {
            let (dtype, shape) = match field.as_tuple().map(Vec::as_slice) {
                Some([_, descr]) => (Self::from_descr(descr)?, Vec::new()),
                Some([_, descr, shape]) => (Self::from_descr(descr)?, read_shape(shape)?),
                _ => bail!("its header has a malformed field in `descr`"),
            };
            let start = size;
            size = bytes_of(dtype.size, &shape)
                .and_then(|bytes| start.checked_add(bytes))
                .context("its header has a dtype too large for memory")?;
            scalars.push(dtype.scalar);
            align = align.max(dtype.align);
            fields_allow = fields_allow.min(dtype.fields_allow.unwrap_or(usize::MAX));
            // The end shows the stride of an array of records.
            for offset in [start, size].into_iter().filter(|at| !at.is_multiple_of(dtype.align)) {
                fields_allow = fields_allow.min(1 << offset.trailing_zeros());
            }
            if !dtype.is_little_endian() && size > start {
                swapped.push((start..size, dtype));
            }
        }
        scalars.dedup();
        Ok(Self {
            name: format!("{size}-byte records"),
            size,
            scalar: if let [only] = scalars[..] { only } else { None },
            swap: if swapped.is_empty() { Swap::Nothing } else { Swap::Fields(swapped) },
            align,
            fields_allow: Some(fields_allow),
        })
    }
}

pub fn read_shape(shape: &Value) -> Result<Vec<usize>> {
    let length = |value: &Value| value.as_integer()?.try_into().ok();
    shape
        .as_tuple()
        .and_then(|lengths| lengths.iter().map(length).collect())
        .context("its header's shape is not a tuple of lengths")
}

/// The size of an array, unless that overflows.
pub fn bytes_of(element_size: usize, shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(element_size, |bytes, &length| bytes.checked_mul(length))
}
