//! The tree of a checked selector. Chains are lists, so only real nesting makes it deep.

use postern_protocol::Value;
use rustc_hash::FxHashSet;

use crate::like::LikePattern;
use crate::subject::Field;

#[derive(Clone, Copy, PartialEq)]
pub enum Connective {
    And,
    Or,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// What `IS NULL`, `IN` and `LIKE` ask of a field.
pub enum Test {
    Null,
    In(FxHashSet<Box<[u8]>>),
    Like(LikePattern),
}

pub enum Expression {
    /// A boolean or a number.
    Constant(Value<'static>),
    Text(Box<[u8]>),
    Field(Field),
    /// A first value, and the operations to apply to it from left to right.
    Calculation(Box<Expression>, Vec<(Arithmetic, Expression)>),
    Compare(Comparison, Box<[Expression; 2]>),
    /// The operands are the value, the lower bound and the upper bound.
    Between {
        negated: bool,
        operands: Box<[Expression; 3]>,
    },
    Test {
        negated: bool,
        field: Field,
        test: Box<Test>,
    },
    Not(Box<Expression>),
    Logic(Connective, Vec<Expression>),
}

impl Expression {
    /// The field and the literal, if this is true just when they are equal.
    pub fn as_equality(&self) -> Option<(&Field, Value<'_>)> {
        match self {
            Self::Field(field) => Some((field, Value::Boolean(true))),
            Self::Compare(Comparison::Equal, operands) => match &**operands {
                [Self::Field(field), Self::Constant(value)] | [Self::Constant(value), Self::Field(field)] => {
                    Some((field, *value))
                }
                [Self::Field(field), Self::Text(text)] | [Self::Text(text), Self::Field(field)] => {
                    Some((field, Value::String(text)))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The field and the literals, if this is true just when the field equals one of them.
    pub fn as_choice(&self) -> Option<(&Field, Vec<Value<'_>>)> {
        match self {
            Self::Test { negated: false, field, test } => match &**test {
                Test::In(texts) => Some((field, texts.iter().map(|text| Value::String(text)).collect())),
                _ => None,
            },
            Self::Logic(Connective::Or, terms) => {
                let (field, mut literals) = terms.first()?.as_choice()?;
                for term in &terms[1..] {
                    literals.extend(term.as_choice().filter(|(other, _)| *other == field)?.1);
                }
                Some((field, literals))
            }
            _ => self.as_equality().map(|(field, literal)| (field, vec![literal])),
        }
    }
}
