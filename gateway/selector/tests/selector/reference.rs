//! Random selectors against a plain evaluator that shares no code with the real one.
//!
//! Each generator gives the text of an expression together with a closure for its value.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use postern_protocol::Value::{self, Boolean, Byte, Double, Float, Int, Long, Null, Short};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{draft, matches, seeded, truth};

pub const NAMES: [&str; 3] = ["a", "b", "c"];
const TEXTS: [&str; 5] = ["", "1", "x", "xé", "é%x"];

/// Literals at the edges of promotion, where the types disagree.
pub const NUMBERS: [(&str, Value<'static>); 16] = [
    ("0", Int(0)),
    ("1", Int(1)),
    ("-1", Int(-1)),
    ("7L", Long(7)),
    ("16777217", Int(16_777_217)),
    ("2147483647", Int(i32::MAX)),
    ("-2147483648", Int(i32::MIN)),
    ("9007199254740993", Long(9_007_199_254_740_993)),
    ("-9223372036854775808", Long(i64::MIN)),
    ("1f", Float(1.0)),
    ("0.1f", Float(0.1)),
    ("16777216f", Float(16_777_216.0)),
    ("-0.0", Double(-0.0)),
    ("0.1", Double(0.1)),
    ("7.", Double(7.0)),
    ("9007199254740992.0", Double(9_007_199_254_740_992.0)),
];

/// A value for each of [`NAMES`].
pub type Values = [Value<'static>; 3];

pub fn values() -> impl Strategy<Value = Values> {
    let others =
        [Null, Boolean(true), Boolean(false), Byte(-1), Short(7), Float(0.0), Double(0.1_f32.into()), Double(f64::NAN)];
    let all = [&NUMBERS.map(|(_, value)| value)[..], &TEXTS.map(Value::string), &others].concat();
    proptest::array::uniform3(select(all))
}

pub fn properties(values: Values) -> Vec<(&'static str, Value<'static>)> {
    NAMES.into_iter().zip(values).filter(|(_, value)| *value != Null).collect()
}

type Meaning = dyn Fn(&Values) -> Value<'static>;

#[derive(Clone)]
struct Sample {
    text: String,
    /// How tightly its outermost operator binds, from 0 for `OR` to 7 for none.
    binding: u8,
    value: Rc<Meaning>,
}

impl fmt::Debug for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Sample {
    fn new(text: String, binding: u8, value: impl Fn(&Values) -> Value<'static> + 'static) -> Self {
        Self { text, binding, value: Rc::new(value) }
    }

    /// The text, in parentheses only if it needs them, so that precedence is tested too.
    fn within(&self, binding: u8) -> String {
        if self.binding < binding { format!("({})", self.text) } else { self.text.clone() }
    }

    fn binary(self, operator: &'static str, right: Self) -> Self {
        let binding = match operator {
            "OR" => 0,
            "AND" => 1,
            "+" | "-" => 4,
            "*" | "/" => 5,
            _ => 3,
        };
        let text = format!("{} {operator} {}", self.within(binding), right.within(binding + 1));
        Self::new(text, binding, move |values| apply((self.value)(values), operator, (right.value)(values)))
    }
}

fn apply(left: Value<'_>, operator: &str, right: Value<'_>) -> Value<'static> {
    match (operator, left, right) {
        ("AND", Boolean(false), _) | ("AND", _, Boolean(false)) | ("OR", Boolean(false), Boolean(false)) => {
            Boolean(false)
        }
        ("OR", Boolean(true), _) | ("OR", _, Boolean(true)) | ("AND", Boolean(true), Boolean(true)) => Boolean(true),
        ("AND" | "OR", ..) | (_, Null, _) | (_, _, Null) => Null,
        ("+" | "-" | "*" | "/", ..) => calculate(left, operator, right).unwrap_or(Null),
        ("=" | "<>", Boolean(_), Boolean(_)) | ("=" | "<>", Value::String(_), Value::String(_)) => {
            Boolean((left == right) == (operator == "="))
        }
        _ => Boolean(order(left, right).is_some_and(|order| match order {
            Some(Ordering::Less) => operator.contains('<'),
            Some(Ordering::Equal) => operator.contains('='),
            Some(Ordering::Greater) => operator.contains('>'),
            None => operator == "<>",
        })),
    }
}

/// 0 for int and narrower, 1 for long, 2 for float and 3 for double.
fn rank(value: Value<'_>) -> Option<u8> {
    match value {
        Byte(_) | Short(_) | Int(_) => Some(0),
        Long(_) => Some(1),
        Float(_) => Some(2),
        Double(_) => Some(3),
        _ => None,
    }
}

fn real(value: Value<'_>, rank: u8) -> f64 {
    match (value, value.as_integer()) {
        (Float(n), _) => n.into(),
        (Double(n), _) => n,
        (_, n) if rank == 2 => (n.unwrap() as f32).into(),
        (_, n) => n.unwrap() as f64,
    }
}

fn order(left: Value<'_>, right: Value<'_>) -> Option<Option<Ordering>> {
    let rank = rank(left)?.max(rank(right)?);
    Some(if rank < 2 {
        left.as_integer().partial_cmp(&right.as_integer())
    } else {
        real(left, rank).partial_cmp(&real(right, rank))
    })
}

/// Calculates in a wider type and then narrows, which for these four operators gives Java's result.
fn calculate(left: Value<'_>, operator: &str, right: Value<'_>) -> Option<Value<'static>> {
    let rank = rank(left)?.max(rank(right)?);
    let which = "+-*/".find(operator)?;
    if rank < 2 {
        let (a, b) = (i128::from(left.as_integer()?), i128::from(right.as_integer()?));
        let exact = [Some(a + b), Some(a - b), Some(a * b), a.checked_div(b)][which]?;
        return Some(if rank == 0 { Int(exact as i32) } else { Long(exact as i64) });
    }
    let (a, b) = (real(left, rank), real(right, rank));
    let wide = [a + b, a - b, a * b, a / b][which];
    Some(if rank == 2 { Float(wide as f32) } else { Double(wide) })
}

fn negate(value: Value<'static>) -> Value<'static> {
    match value {
        Float(n) => Float(-n),
        Double(n) => Double(-n),
        _ => apply(Int(0), "-", value),
    }
}

fn like(value: &[char], pattern: &[char]) -> bool {
    match pattern {
        [] => value.is_empty(),
        ['%', rest @ ..] => (0..=value.len()).any(|skipped| like(&value[skipped..], rest)),
        ['_', rest @ ..] => !value.is_empty() && like(&value[1..], rest),
        ['!', wanted, rest @ ..] | [wanted, rest @ ..] => value.first() == Some(wanted) && like(&value[1..], rest),
    }
}

fn is_like(value: &str, pattern: &str) -> bool {
    like(&value.chars().collect::<Vec<_>>(), &pattern.chars().collect::<Vec<_>>())
}

fn joined(parts: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(parts), 0..=most).prop_map(|parts| parts.concat())
}

fn pattern() -> impl Strategy<Value = String> {
    joined(&["%", "%", "%", "_", "_", "x", "x", "é", "😀", "!%"], 7)
}

fn name() -> impl Strategy<Value = Sample> {
    (0..NAMES.len()).prop_map(|at| Sample::new(NAMES[at].into(), 7, move |values| values[at]))
}

fn number() -> impl Strategy<Value = Sample> {
    let literal = select(&NUMBERS[..]).prop_map(|(text, value)| Sample::new(text.into(), 6, move |_| value));
    prop_oneof![name(), literal].prop_recursive(3, 6, 2, |inner| {
        prop_oneof![
            3 => (inner.clone(), select(&["+", "-", "*", "/"][..]), inner.clone()).prop_map(|(a, op, b)| a.binary(op, b)),
            1 => inner.prop_map(|a| Sample::new(format!("-{}", a.within(6)), 6, move |values| negate((a.value)(values)))),
        ]
    })
}

fn string_test(name: Sample, negated: bool, test: String, passes: impl Fn(&str) -> bool + 'static) -> Sample {
    let text = format!("{} {}{test}", name.text, if negated { "NOT " } else { "" });
    Sample::new(text, 3, move |values| match (name.value)(values) {
        Null => Null,
        Value::String(value) => Boolean(passes(str::from_utf8(value).unwrap()) != negated),
        _ => Boolean(false),
    })
}

fn between(negated: bool, [value, low, high]: [Sample; 3]) -> Sample {
    let not = if negated { "NOT " } else { "" };
    let text = format!("{} {not}BETWEEN {} AND {}", value.text, low.text, high.text);
    let [first, connective, second] = if negated { ["<", "OR", ">"] } else { [">=", "AND", "<="] };
    Sample { text, binding: 3, ..value.clone().binary(first, low).binary(connective, value.binary(second, high)) }
}

fn predicate() -> impl Strategy<Value = Sample> {
    let text = select(&TEXTS[..]).prop_map(|text| Sample::new(format!("'{text}'"), 7, move |_| Value::string(text)));
    let comparisons = select(&["=", "<>", "<", "<=", ">", ">="][..]);
    prop_oneof![
        1 => name(),
        6 => (number(), comparisons, number()).prop_map(|(a, op, b)| a.binary(op, b)),
        1 => (name(), select(&["=", "<>"][..]), text).prop_map(|(a, op, b)| a.binary(op, b)),
        2 => (any::<bool>(), [number(), number(), number()]).prop_map(|(negated, operands)| between(negated, operands)),
        1 => (name(), any::<bool>(), vec(select(&TEXTS[..]), 1..4)).prop_map(|(name, negated, texts)| {
            string_test(name, negated, format!("IN ('{}')", texts.join("', '")), move |value| texts.contains(&value))
        }),
        1 => (name(), any::<bool>(), pattern()).prop_map(|(name, negated, pattern)| {
            string_test(name, negated, format!("LIKE '{pattern}' ESCAPE '!'"), move |value| is_like(value, &pattern))
        }),
        1 => (name(), select(&["IS NULL", "IS NOT NULL"][..])).prop_map(|(name, test)| {
            let text = format!("{} {test}", name.text);
            Sample::new(text, 3, move |values| Boolean(((name.value)(values) == Null) == (test == "IS NULL")))
        }),
    ]
}

fn condition() -> impl Strategy<Value = Sample> {
    predicate().prop_recursive(4, 10, 2, |inner| {
        let operators = select(&["AND", "AND", "OR", "OR", "=", "<>"][..]);
        prop_oneof![
            3 => (inner.clone(), operators, inner.clone()).prop_map(|(a, op, b)| a.binary(op, b)),
            1 => inner.prop_map(|a| Sample::new(format!("NOT {}", a.within(2)), 2, move |values| match (a.value)(values) {
                Boolean(truth) => Boolean(!truth),
                _ => Null,
            })),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_selector_has_the_truth_that_the_reference_gives(sample in condition(), messages in vec(values(), 4)) {
        for values in messages {
            let expected = if let Boolean(truth) = (sample.value)(&values) { Some(truth) } else { None };
            prop_assert_eq!(truth(&sample.text, &draft(&properties(values))), expected, "{:?}", values);
        }
    }

    #[test]
    fn like_agrees_with_trying_every_split(pattern in pattern(), values in vec(joined(&["x", "x", "é", "😀", "%"], 7), 12)) {
        for value in values {
            let found = matches(&format!("s LIKE '{pattern}' ESCAPE '!'"), &draft(&[("s", Value::string(&value))]));
            prop_assert_eq!(found, is_like(&value, &pattern), "{}", value);
        }
    }
}
