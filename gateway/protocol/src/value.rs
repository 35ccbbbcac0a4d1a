//! The typed values of message properties, and the reader of encoded heads.

/// A property or header value, borrowed from an encoded message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Boolean(bool),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// UTF-8. It stays bytes so that reading past a property costs no validation.
    String(&'a [u8]),
    Bytes(&'a [u8]),
}

impl<'a> Value<'a> {
    pub fn string(text: &'a str) -> Self {
        Self::String(text.as_bytes())
    }

    /// The value of any of the four integer types.
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Self::Byte(n) => Some(n.into()),
            Self::Short(n) => Some(n.into()),
            Self::Int(n) => Some(n.into()),
            Self::Long(n) => Some(n),
            _ => None,
        }
    }

    pub fn encode(self, out: &mut Vec<u8>) {
        let mut put = |tag: u8, data: &[u8]| {
            out.push(tag);
            if tag >= 8 { put_sized(out, data) } else { out.extend_from_slice(data) }
        };
        match self {
            Self::Null => put(0, &[]),
            Self::Boolean(b) => put(1, &[b.into()]),
            Self::Byte(n) => put(2, &n.to_be_bytes()),
            Self::Short(n) => put(3, &n.to_be_bytes()),
            Self::Int(n) => put(4, &n.to_be_bytes()),
            Self::Long(n) => put(5, &n.to_be_bytes()),
            Self::Float(n) => put(6, &n.to_be_bytes()),
            Self::Double(n) => put(7, &n.to_be_bytes()),
            Self::String(text) => put(8, text),
            Self::Bytes(bytes) => put(9, bytes),
        }
    }
}

/// Appends a 4-byte length and the bytes: the format's *string*.
pub fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
    out.extend_from_slice(bytes);
}

/// Appends a property as a head holds it.
pub fn put_property(out: &mut Vec<u8>, name: &str, value: Value<'_>) {
    put_sized(out, name.as_bytes());
    value.encode(out);
}

/// The unread part of a head. A read gives `None` where the bytes are malformed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*array)
    }

    #[inline]
    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let length = u32::from_be_bytes(self.array()?);
        self.0.split_off(..length as usize)
    }

    #[inline]
    pub fn value(&mut self) -> Option<Value<'a>> {
        Some(match self.array::<1>()?[0] {
            0 => Value::Null,
            1 => Value::Boolean(self.array()? != [0]),
            2 => Value::Byte(i8::from_be_bytes(self.array()?)),
            3 => Value::Short(i16::from_be_bytes(self.array()?)),
            4 => Value::Int(i32::from_be_bytes(self.array()?)),
            5 => Value::Long(i64::from_be_bytes(self.array()?)),
            6 => Value::Float(f32::from_be_bytes(self.array()?)),
            7 => Value::Double(f64::from_be_bytes(self.array()?)),
            8 => Value::String(self.sized()?),
            9 => Value::Bytes(self.sized()?),
            _ => return None,
        })
    }
}
