//! Java's numeric literals.

use hexf_parse::{parse_hexf32, parse_hexf64};
use postern_protocol::Value;
use winnow::combinator::{alt, opt, peek, preceded};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{one_of, take_while};

use crate::token::Lexed;

/// A literal without its sign, which has a say in whether it is in range.
#[derive(Clone, Copy, PartialEq)]
pub enum Numeral<'a> {
    Integer { digits: &'a str, radix: u32, long: bool },
    Floating { text: &'a str, hex: bool, float: bool },
}

fn digits<'a>(radix: u32) -> impl Parser<&'a str, &'a str, EmptyError> {
    take_while(1.., move |c: char| c.is_digit(radix) || c == '_')
        .verify(|digits: &str| !digits.starts_with('_') && !digits.ends_with('_'))
}

fn with_point<'a>(radix: u32) -> impl Parser<&'a str, &'a str, EmptyError> {
    alt(((digits(radix), '.', opt(digits(radix))).take(), ('.', digits(radix)).take()))
}

fn exponent<'a>(letters: [char; 2]) -> impl Parser<&'a str, &'a str, EmptyError> {
    (one_of(letters), opt(one_of(['+', '-'])), digits(10)).take()
}

fn floating<'a>(input: &mut &'a str) -> Lexed<Numeral<'a>> {
    const SUFFIXES: [char; 4] = ['f', 'F', 'd', 'D'];
    let hex = (alt(("0x", "0X")), alt((with_point(16), digits(16))), exponent(['p', 'P'])).take();
    let decimal = alt((
        (with_point(10), opt(exponent(['e', 'E']))).take(),
        (digits(10), exponent(['e', 'E'])).take(),
        (digits(10), peek(one_of(SUFFIXES))).take(),
    ));
    let (text, hex) = alt((hex.map(|text| (text, true)), decimal.map(|text| (text, false)))).parse_next(input)?;
    let suffix = opt(one_of(SUFFIXES)).parse_next(input)?;
    Ok(Numeral::Floating { text, hex, float: matches!(suffix, Some('f' | 'F')) })
}

fn integer<'a>(input: &mut &'a str) -> Lexed<Numeral<'a>> {
    let (digits, radix) = alt((
        preceded(alt(("0x", "0X")), digits(16)).map(|digits| (digits, 16)),
        preceded(alt(("0b", "0B")), digits(2)).map(|digits| (digits, 2)),
        digits(10).map(|digits| (digits, if digits.starts_with('0') { 8 } else { 10 })),
    ))
    .parse_next(input)?;
    Ok(Numeral::Integer { digits, radix, long: opt(one_of(['l', 'L'])).parse_next(input)?.is_some() })
}

pub fn numeral<'a>(input: &mut &'a str) -> Lexed<Numeral<'a>> {
    alt((floating, integer)).parse_next(input)
}

impl Numeral<'_> {
    pub fn value(self, negative: bool) -> Result<Value<'static>, &'static str> {
        match self {
            Self::Integer { digits, radix: 8, .. } if digits.contains(['8', '9']) => {
                Err("a number that starts with 0 is octal, so it cannot hold 8 or 9")
            }
            Self::Integer { digits, radix, long } => u64::from_str_radix(&digits.replace('_', ""), radix)
                .ok()
                .and_then(|magnitude| integer_value(magnitude, radix, long, negative))
                .ok_or("this number is outside the range of a long"),
            Self::Floating { text, hex, float } => {
                let magnitude = floating_magnitude(&text.replace('_', "").to_ascii_lowercase(), hex, float)?;
                let signed = if negative { -magnitude } else { magnitude };
                Ok(if float { Value::Float(signed as f32) } else { Value::Double(signed) })
            }
        }
    }
}

/// An `int` if Java would accept it as one, or else a `long`, for which JMS needs no suffix.
fn integer_value(magnitude: u64, radix: u32, long: bool, negative: bool) -> Option<Value<'static>> {
    let signed = if negative { -i128::from(magnitude) } else { magnitude.into() };
    // The other bases spell out bits, the sign bit included.
    let (fits_int, fits_long) = match radix {
        10 => (i32::try_from(signed).is_ok(), i64::try_from(signed).is_ok()),
        _ => (u32::try_from(magnitude).is_ok(), true),
    };
    fits_long.then_some(if fits_int && !long { Value::Int(signed as i32) } else { Value::Long(signed as i64) })
}

/// A `float` is read as one and widened, as reading it as a `double` would round it twice.
fn floating_magnitude(text: &str, hex: bool, float: bool) -> Result<f64, &'static str> {
    if hex {
        let exact = if float { parse_hexf32(text, false).map(f64::from) } else { parse_hexf64(text, false) };
        return exact.map_err(|_| "this hexadecimal number does not fit its type exactly");
    }
    let rounded = if float { text.parse::<f32>().map(f64::from) } else { text.parse() };
    let is_zero = text.chars().take_while(|c| *c != 'e').all(|c| matches!(c, '0' | '.'));
    rounded.ok().filter(|n| n.is_finite() && (*n != 0.0 || is_zero)).ok_or(if float {
        "this number is outside the range of a float"
    } else {
        "this number is outside the range of a double"
    })
}
