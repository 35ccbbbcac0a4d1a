//! Comparison and arithmetic of two values, by Java's numeric promotion.

use std::num::Wrapping;
use std::ops::{Add, Div, Mul, Sub};

use postern_protocol::Value;

use crate::expression::{Arithmetic, Comparison};

/// Two numbers, converted to the type in which Java would combine them.
enum Promoted {
    Int(i32, i32),
    Long(i64, i64),
    Float(f32, f32),
    Double(f64, f64),
}

#[inline]
fn promote(left: Value<'_>, right: Value<'_>) -> Option<Promoted> {
    let float = |value| match value {
        Value::Float(n) => Some(n),
        _ => value.as_integer().map(|n| n as f32),
    };
    let double = |value| match value {
        Value::Double(n) => Some(n),
        Value::Float(n) => Some(n.into()),
        _ => value.as_integer().map(|n| n as f64),
    };
    Some(match (left, right) {
        (Value::Double(_), _) | (_, Value::Double(_)) => Promoted::Double(double(left)?, double(right)?),
        (Value::Float(_), _) | (_, Value::Float(_)) => Promoted::Float(float(left)?, float(right)?),
        (Value::Long(_), _) | (_, Value::Long(_)) => Promoted::Long(left.as_integer()?, right.as_integer()?),
        _ => Promoted::Int(left.as_integer()? as i32, right.as_integer()? as i32),
    })
}

impl Comparison {
    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }

    /// Unknown if either value is null, and false if they cannot be compared in this way.
    #[inline]
    pub fn apply(self, left: Value<'_>, right: Value<'_>) -> Option<bool> {
        let equality = |equal| self == if equal { Self::Equal } else { Self::NotEqual };
        Some(match (left, right) {
            (Value::String(a), Value::String(b)) => equality(a == b),
            (Value::Boolean(a), Value::Boolean(b)) => equality(a == b),
            (Value::Null, _) | (_, Value::Null) => return None,
            _ => match promote(left, right) {
                Some(Promoted::Int(a, b)) => self.holds(a, b),
                Some(Promoted::Long(a, b)) => self.holds(a, b),
                Some(Promoted::Float(a, b)) => self.holds(a, b),
                Some(Promoted::Double(a, b)) => self.holds(a, b),
                None => false,
            },
        })
    }

    #[inline]
    fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Equal => a == b,
            Self::NotEqual => a != b,
            Self::Less => a < b,
            Self::LessOrEqual => a <= b,
            Self::Greater => a > b,
            Self::GreaterOrEqual => a >= b,
        }
    }
}

impl Arithmetic {
    /// Null where Java would not compile or would throw: for anything but two numbers, and for an
    /// integer divided by zero.
    pub fn apply(self, left: Value<'_>, right: Value<'_>) -> Value<'static> {
        match promote(left, right) {
            None => Value::Null,
            Some(Promoted::Int(_, 0) | Promoted::Long(_, 0)) if self == Self::Divide => Value::Null,
            Some(Promoted::Int(a, b)) => Value::Int(self.of(Wrapping(a), Wrapping(b)).0),
            Some(Promoted::Long(a, b)) => Value::Long(self.of(Wrapping(a), Wrapping(b)).0),
            Some(Promoted::Float(a, b)) => Value::Float(self.of(a, b)),
            Some(Promoted::Double(a, b)) => Value::Double(self.of(a, b)),
        }
    }

    fn of<T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>>(self, a: T, b: T) -> T {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
        }
    }
}
