//! JMS message selectors. `docs/selectors.md` gives the language.
//!
//! `token` and `numeral` read the text, `parser` arranges the tokens, and `operand` checks types
//! while it builds the tree of `expression`. `evaluation` walks that tree for one message.

mod evaluation;
mod expression;
mod fault;
mod index;
mod like;
mod numeral;
mod operand;
mod parser;
mod promotion;
mod subject;
mod token;

use std::cell::OnceCell;
use std::fmt;

use postern_protocol::{Code, Result, Value, limits};

use evaluation::Evaluation;
use expression::{Connective, Expression};
pub use index::Index;
pub use operand::NESTING_LIMIT;
pub use subject::Subject;
use subject::{Field, Header};

/// A selector that has passed every check, so that evaluating it cannot fail.
pub struct Selector {
    text: Box<str>,
    /// The terms of the top-level `AND`, or the one condition if there is none.
    terms: Vec<Expression>,
}

impl Selector {
    /// Gives `None` for blank text, which selects every message.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if text.len() > limits::SELECTOR_BYTES {
            let (bytes, limit) = (text.len(), limits::SELECTOR_BYTES >> 20);
            return Err(
                Code::InvalidSelector.because(format!("the selector takes {bytes} bytes; the limit is {limit} MiB"))
            );
        }
        if text.chars().all(token::is_space) {
            return Ok(None);
        }
        let terms = match parser::parse(text).map_err(|fault| fault.explain(text))? {
            Expression::Logic(Connective::And, terms) => terms,
            condition => vec![condition],
        };
        Ok(Some(Self { text: text.into(), terms }))
    }

    /// The selector exactly as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the selector is true, not false or unknown. This does not allocate.
    pub fn matches(&self, subject: &Subject<'_>) -> bool {
        let id_text = OnceCell::new();
        let mut evaluation = Evaluation::new(subject, &id_text);
        self.terms.iter().all(|term| evaluation.truth(term) == Some(true))
    }

    /// The `JMSCorrelationID` that every matching message has, as a string or as bytes, if a top-level
    /// term says so.
    pub fn required_correlation_id(&self) -> Option<&[u8]> {
        self.required(Header::CorrelationId)
    }

    /// The `JMSMessageID`, as text, that every matching message has, if a top-level term says so.
    pub fn required_message_id(&self) -> Option<&[u8]> {
        self.required(Header::MessageId)
    }

    fn required(&self, header: Header) -> Option<&[u8]> {
        self.terms.iter().find_map(|term| match term.as_equality()? {
            (Field::Header(found), Value::String(text)) if *found == header => Some(text),
            _ => None,
        })
    }
}

impl fmt::Debug for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Selector").field(&self.text).finish()
    }
}
