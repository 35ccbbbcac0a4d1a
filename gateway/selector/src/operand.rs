//! Builds expressions out of smaller ones, and refuses those that no message could make sense of.

use std::mem;

use postern_protocol::Value;

use crate::expression::{Arithmetic, Comparison, Connective, Expression, Test};
use crate::fault::{Fault, Parsed};
use crate::subject::{Field, Header};

/// How deep operators may nest in a selector. It bounds the stack that evaluating and dropping use.
/// A chain such as `a OR b OR c` is one level however long it is, and parentheses alone add none.
pub const NESTING_LIMIT: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Condition,
    Number,
    String,
}

impl Type {
    fn name(self) -> &'static str {
        match self {
            Self::Condition => "a condition",
            Self::Number => "a number",
            Self::String => "a string",
        }
    }
}

/// An expression while it is being parsed.
pub struct Operand {
    expression: Expression,
    /// Where it starts in the selector.
    at: usize,
    depth: usize,
}

impl Operand {
    pub fn leaf(expression: Expression, at: usize) -> Self {
        Self { expression, at, depth: 0 }
    }

    fn nested(expression: Expression, at: usize, depth: usize) -> Parsed<Self> {
        if depth > NESTING_LIMIT {
            return Err(Fault::new(at, format!("operators nest more than {NESTING_LIMIT} deep")));
        }
        Ok(Self { expression, at, depth })
    }

    /// `None` for a property, whose type only a message can tell.
    fn known_type(&self) -> Option<Type> {
        Some(match &self.expression {
            Expression::Field(Field::Property(_)) => return None,
            Expression::Field(Field::Header(Header::Priority | Header::Timestamp)) => Type::Number,
            Expression::Field(Field::Header(_)) | Expression::Text(_) => Type::String,
            Expression::Constant(Value::Boolean(_)) => Type::Condition,
            Expression::Constant(_) | Expression::Calculation(..) => Type::Number,
            _ => Type::Condition,
        })
    }

    /// The end of an error about a subtraction that is more likely a name such as `trace-id`.
    fn hyphen_hint(&self) -> &'static str {
        match &self.expression {
            Expression::Calculation(_, steps) if matches!(steps[0], (Arithmetic::Subtract, Expression::Field(_))) => {
                "; a name with a hyphen needs double quotes, as in \"trace-id\""
            }
            _ => "",
        }
    }

    fn require(&self, wanted: Type, user: &str) -> Parsed<()> {
        match self.known_type() {
            Some(found) if found != wanted => {
                let (wanted, found, hint) = (wanted.name(), found.name(), self.hyphen_hint());
                Err(Fault::new(self.at, format!("{user} needs {wanted}, but this is {found}{hint}")))
            }
            _ => Ok(()),
        }
    }

    pub fn into_condition(self) -> Parsed<Expression> {
        self.require(Type::Condition, "a selector")?;
        Ok(self.expression)
    }

    pub fn not(self, at: usize) -> Parsed<Self> {
        self.require(Type::Condition, "NOT")?;
        Self::nested(Expression::Not(Box::new(self.expression)), at, self.depth + 1)
    }

    /// A sign promotes, wraps and treats zero just as a product with 1 or -1 does.
    pub fn signed(self, negative: bool, at: usize) -> Parsed<Self> {
        let factor = Self::leaf(Expression::Constant(Value::Int(if negative { -1 } else { 1 })), at);
        Ok(Self { at, ..self.calculate(Arithmetic::Multiply, factor)? })
    }

    pub fn calculate(self, arithmetic: Arithmetic, right: Self) -> Parsed<Self> {
        self.require(Type::Number, "arithmetic")?;
        right.require(Type::Number, "arithmetic")?;
        let (first, mut steps, depth) = match self.expression {
            Expression::Calculation(first, steps) => (first, steps, self.depth),
            first => (Box::new(first), Vec::new(), self.depth + 1),
        };
        steps.push((arithmetic, right.expression));
        Self::nested(Expression::Calculation(first, steps), self.at, depth.max(right.depth + 1))
    }

    pub fn compare(self, comparison: Comparison, right: Self) -> Parsed<Self> {
        if comparison.is_ordering() {
            [&self, &right].into_iter().try_for_each(|side| side.require(Type::Number, "a comparison by < or >"))?;
        }
        if let (Some(a), Some(b)) = (self.known_type(), right.known_type())
            && a != b
        {
            let (a, b, hint) = (a.name(), b.name(), self.hyphen_hint());
            return Err(Fault::new(self.at, format!("{a} cannot be compared with {b}{hint}")));
        }
        let depth = self.depth.max(right.depth) + 1;
        Self::nested(Expression::Compare(comparison, Box::new([self.expression, right.expression])), self.at, depth)
    }

    pub fn between(self, negated: bool, low: Self, high: Self) -> Parsed<Self> {
        let (at, depth) = (self.at, self.depth.max(low.depth).max(high.depth) + 1);
        let operands = [self, low, high];
        operands.iter().try_for_each(|operand| operand.require(Type::Number, "BETWEEN"))?;
        let operands = Box::new(operands.map(|operand| operand.expression));
        Self::nested(Expression::Between { negated, operands }, at, depth)
    }

    pub fn test(self, negated: bool, test: Test) -> Parsed<Self> {
        let keyword = match test {
            Test::Null => "IS",
            Test::In(_) => "IN",
            Test::Like(_) => "LIKE",
        };
        if !matches!(test, Test::Null) {
            self.require(Type::String, keyword)?;
        }
        let hint = self.hyphen_hint();
        let Expression::Field(field) = self.expression else {
            return Err(Fault::new(self.at, format!("{keyword} needs the name of a header or property{hint}")));
        };
        Self::nested(Expression::Test { negated, field, test: Box::new(test) }, self.at, 1)
    }

    pub fn connect(self, connective: Connective, right: Self) -> Parsed<Self> {
        let at = self.at;
        let (mut terms, left_depth) = self.into_terms(connective)?;
        let (mut others, right_depth) = right.into_terms(connective)?;
        // The order of terms cannot change the result, and always moving the right-hand ones would
        // take quadratic time on `a OR (b OR (c OR ...`.
        if terms.len() < others.len() {
            mem::swap(&mut terms, &mut others);
        }
        terms.append(&mut others);
        Self::nested(Expression::Logic(connective, terms), at, left_depth.max(right_depth))
    }

    /// What this adds to a chain, and the depth that it gives the chain.
    fn into_terms(self, connective: Connective) -> Parsed<(Vec<Expression>, usize)> {
        self.require(Type::Condition, if connective == Connective::And { "AND" } else { "OR" })?;
        Ok(match self.expression {
            Expression::Logic(same, terms) if same == connective => (terms, self.depth),
            term => (vec![term], self.depth + 1),
        })
    }
}
