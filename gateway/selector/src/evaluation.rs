//! The value of an expression for one message. A truth of `None` is SQL's *unknown*.

use postern_protocol::Value;

use crate::expression::{Comparison, Connective, Expression, Test};
use crate::subject::{Field, IdText, Subject};

pub struct Evaluation<'a> {
    subject: &'a Subject<'a>,
    id_text: &'a IdText,
    /// The property read last, as runs of terms such as `id = 1 OR id = 2` name the same one.
    recent: Option<(&'a [u8], Value<'a>)>,
}

impl<'a> Evaluation<'a> {
    pub fn new(subject: &'a Subject<'a>, id_text: &'a IdText) -> Self {
        Self { subject, id_text, recent: None }
    }

    pub fn truth(&mut self, condition: &'a Expression) -> Option<bool> {
        match condition {
            Expression::Compare(comparison, operands) => {
                comparison.apply(self.value(&operands[0]), self.value(&operands[1]))
            }
            Expression::Between { negated, operands } => self.between(*negated, operands),
            Expression::Test { negated, field, test } => passes(self.field(field), test, *negated),
            Expression::Not(inner) => self.truth(inner).map(|truth| !truth),
            Expression::Logic(connective, terms) => connective.join(terms.iter().map(|term| self.truth(term))),
            Expression::Constant(_) | Expression::Text(_) | Expression::Field(_) | Expression::Calculation(..) => {
                if let Value::Boolean(truth) = self.value(condition) {
                    Some(truth)
                } else {
                    None
                }
            }
        }
    }

    /// Only the leaves are handled here, so that this inlines into a comparison.
    #[inline]
    fn value(&mut self, expression: &'a Expression) -> Value<'a> {
        match expression {
            Expression::Constant(value) => *value,
            Expression::Text(text) => Value::String(text),
            Expression::Field(field) => self.field(field),
            _ => self.compound_value(expression),
        }
    }

    #[inline(never)]
    fn compound_value(&mut self, expression: &'a Expression) -> Value<'a> {
        let Expression::Calculation(first, steps) = expression else {
            return self.truth(expression).map_or(Value::Null, Value::Boolean);
        };
        let mut result = self.value(first);
        for (arithmetic, operand) in steps {
            result = arithmetic.apply(result, self.value(operand));
        }
        result
    }

    fn field(&mut self, field: &'a Field) -> Value<'a> {
        match (field, self.recent) {
            (Field::Header(header), _) => self.subject.header(*header, self.id_text),
            (Field::Property(name), Some((recent, value))) if **name == *recent => value,
            (Field::Property(name), _) => self.recent.insert((name, self.subject.property(name))).1,
        }
    }

    fn between(&mut self, negated: bool, [value, low, high]: &'a [Expression; 3]) -> Option<bool> {
        let (value, low, high) = (self.value(value), self.value(low), self.value(high));
        // Not each other's opposite: both are false for a string or NaN.
        if negated {
            Connective::Or.join([Comparison::Less.apply(value, low), Comparison::Greater.apply(value, high)])
        } else {
            Connective::And
                .join([Comparison::GreaterOrEqual.apply(value, low), Comparison::LessOrEqual.apply(value, high)])
        }
    }
}

fn passes(value: Value<'_>, test: &Test, negated: bool) -> Option<bool> {
    let passed = match (test, value) {
        (Test::Null, _) => matches!(value, Value::Null),
        (Test::In(texts), Value::String(text)) => texts.contains(text),
        (Test::Like(pattern), Value::String(text)) => pattern.matches(text),
        (_, Value::Null) => return None,
        // As with = and <>, a value of another type fails both the test and its negation.
        _ => return Some(false),
    };
    Some(passed != negated)
}

impl Connective {
    /// Stops at the first truth that decides the result.
    #[inline]
    fn join(self, truths: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
        let deciding = self == Self::Or;
        let mut result = Some(!deciding);
        for truth in truths {
            match truth {
                None => result = None,
                Some(known) if known == deciding => return truth,
                Some(_) => {}
            }
        }
        result
    }
}
