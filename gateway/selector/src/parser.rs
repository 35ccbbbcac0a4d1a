//! Arranges tokens by operator precedence.
//!
//! Operators wait for their right side on a stack of our own, so no selector can overflow the
//! thread's: generated ones often put every step of a long chain in parentheses.

use postern_protocol::Value;
use rustc_hash::FxHashSet;

use crate::expression::{Arithmetic, Comparison, Connective, Expression, Test};
use crate::fault::{Fault, Parsed};
use crate::like::LikePattern;
use crate::operand::Operand;
use crate::subject::Field;
use crate::token::{Located, Token, Tokens, is_space};

/// The prefixes with which ActiveMQ and Artemis change how a selector is read, and what to do instead.
const DIALECTS: [(&str, &str); 4] = [
    ("convert_string_expressions:", "strings are never converted, so compare like with like"),
    ("no_convert_string_expressions:", "leave it out, as strings are never converted"),
    ("hyphenated_props:", "put a name with a hyphen in double quotes"),
    ("no_hyphenated_props:", "leave it out, as a hyphen outside quotes always subtracts"),
];

/// From the loosest binding to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
}

/// An operator that has all but its last operand.
enum Operator {
    Connect(Operand, Connective),
    Not,
    Compare(Operand, Comparison),
    Between { value: Operand, negated: bool, low: Operand },
    Calculate(Operand, Arithmetic),
    Sign { negative: bool },
}

enum Waiting {
    Operator(Precedence, Operator),
    /// For the `)`.
    Open,
    /// For the `AND` of a `BETWEEN`.
    LowerBound {
        value: Operand,
        negated: bool,
    },
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// Each with its place in the selector.
    waiting: Vec<(Waiting, usize)>,
}

pub fn parse(selector: &str) -> Parsed<Expression> {
    let start = selector.trim_start_matches(is_space);
    if let Some((prefix, advice)) = DIALECTS.iter().find(|(prefix, _)| start.starts_with(prefix)) {
        return Err(Fault::new(
            selector.len() - start.len(),
            format!("the prefix {prefix} is not supported; {advice}"),
        ));
    }
    let mut parser = Parser { tokens: Tokens::new(selector)?, waiting: Vec::new() };
    let mut operand = parser.operand()?;
    while *parser.tokens.peek() != Token::End {
        operand = parser.continuation(operand)?;
    }
    let whole = parser.reduce(operand, Precedence::Or)?;
    match parser.waiting.pop() {
        None => whole.into_condition(),
        Some((_, at)) => Err(Fault::new(at, "this parenthesis is never closed")),
    }
}

impl Parser<'_> {
    /// Reads up to the next name or literal. The prefixes before it are left waiting.
    fn operand(&mut self) -> Parsed<Operand> {
        loop {
            let Located { token, at } = self.tokens.take()?;
            let prefix = match token {
                Token::Open => Waiting::Open,
                Token::Not if self.allows_not() => Waiting::Operator(Precedence::Not, Operator::Not),
                Token::Arithmetic(sign @ (Arithmetic::Add | Arithmetic::Subtract)) => {
                    let negative = sign == Arithmetic::Subtract;
                    if let Token::Number(_) = self.tokens.peek() {
                        let number = self.tokens.take()?.token;
                        return self.leaf(number, negative, at);
                    }
                    Waiting::Operator(Precedence::Sign, Operator::Sign { negative })
                }
                _ => return self.leaf(token, false, at),
            };
            self.waiting.push((prefix, at));
        }
    }

    fn allows_not(&self) -> bool {
        !matches!(self.waiting.last(), Some((Waiting::Operator(precedence, _), _)) if *precedence > Precedence::Not)
    }

    fn leaf(&self, token: Token<'_>, negative: bool, at: usize) -> Parsed<Operand> {
        let expression = match (token, self.tokens.peek()) {
            (Token::Name(name), Token::Text(_)) if ["XPATH", "XQUERY"].contains(&&*name.to_ascii_uppercase()) => {
                Err(format!("{name} is not supported, as a selector cannot read the body"))
            }
            (Token::Name(_), Token::Open) => Err("a selector cannot call functions".into()),
            (Token::Name(name), _) => Field::named(&name).map(Expression::Field),
            (Token::Text(text), _) => Ok(Expression::Text(text.into_bytes().into())),
            (Token::Number(numeral), _) => numeral.value(negative).map(Expression::Constant).map_err(String::from),
            (Token::Boolean(truth), _) => Ok(Expression::Constant(Value::Boolean(truth))),
            (Token::Null, _) => Err("NULL can only follow IS or IS NOT".into()),
            (Token::End, _) => Err("the selector ends where a name or value is expected".into()),
            _ => Err("expected a name or value".into()),
        };
        expression.map(|expression| Operand::leaf(expression, at)).map_err(|cause| Fault::new(at, cause))
    }

    /// Reads what follows an operand, up to the end of the next one.
    fn continuation(&mut self, operand: Operand) -> Parsed<Operand> {
        let Located { token, at } = self.tokens.take()?;
        let waiting = match token {
            Token::Arithmetic(arithmetic) => {
                let is_sum = matches!(arithmetic, Arithmetic::Add | Arithmetic::Subtract);
                let precedence = if is_sum { Precedence::Sum } else { Precedence::Product };
                Waiting::Operator(precedence, Operator::Calculate(self.reduce(operand, precedence)?, arithmetic))
            }
            Token::Comparison(comparison) => {
                let left = self.reduce(operand, Precedence::Comparison)?;
                Waiting::Operator(Precedence::Comparison, Operator::Compare(left, comparison))
            }
            Token::Connective(connective) => self.connective(operand, connective)?,
            Token::Close => {
                let inner = self.reduce(operand, Precedence::Or)?;
                return self
                    .waiting
                    .pop()
                    .map(|_| inner)
                    .ok_or_else(|| Fault::new(at, "this parenthesis closes nothing"));
            }
            Token::Not | Token::Between | Token::In | Token::Like | Token::Is => {
                let value = self.reduce(operand, Precedence::Comparison)?;
                let negated = token == Token::Not;
                match if negated { self.tokens.take()?.token } else { token } {
                    Token::Between => Waiting::LowerBound { value, negated },
                    Token::In => return value.test(negated, self.list()?),
                    Token::Like => return value.test(negated, self.pattern()?),
                    Token::Is if !negated => {
                        let negated = self.tokens.skip(Token::Not)?;
                        self.tokens.expect(Token::Null, "expected NULL or NOT NULL after IS")?;
                        return value.test(negated, Test::Null);
                    }
                    _ => return Err(Fault::new(at, "expected BETWEEN, IN or LIKE after this NOT")),
                }
            }
            _ => return Err(Fault::new(at, "expected an operator, or the end of the selector")),
        };
        self.waiting.push((waiting, at));
        self.operand()
    }

    fn connective(&mut self, operand: Operand, connective: Connective) -> Parsed<Waiting> {
        let left = self.reduce(operand, Precedence::Sum)?;
        let precedence = if connective == Connective::And { Precedence::And } else { Precedence::Or };
        match self.waiting.pop() {
            Some((Waiting::LowerBound { value, negated }, _)) if connective == Connective::And => {
                return Ok(Waiting::Operator(Precedence::Comparison, Operator::Between { value, negated, low: left }));
            }
            other => self.waiting.extend(other),
        }
        Ok(Waiting::Operator(precedence, Operator::Connect(self.reduce(left, precedence)?, connective)))
    }

    /// Applies the waiting operators that bind at least as tightly as `floor`, back to the nearest `(`.
    fn reduce(&mut self, mut last: Operand, floor: Precedence) -> Parsed<Operand> {
        loop {
            last = match self.waiting.pop() {
                Some((Waiting::Operator(precedence, operator), at)) if precedence >= floor => match operator {
                    Operator::Connect(left, connective) => left.connect(connective, last),
                    Operator::Not => last.not(at),
                    Operator::Compare(left, comparison) => left.compare(comparison, last),
                    Operator::Between { value, negated, low } => value.between(negated, low, last),
                    Operator::Calculate(left, arithmetic) => left.calculate(arithmetic, last),
                    Operator::Sign { negative } => last.signed(negative, at),
                }?,
                Some((Waiting::LowerBound { .. }, at)) if floor <= Precedence::Comparison => {
                    return Err(Fault::new(at, "this BETWEEN needs AND and an upper bound"));
                }
                other => {
                    self.waiting.extend(other);
                    return Ok(last);
                }
            };
        }
    }

    fn list(&mut self) -> Parsed<Test> {
        self.tokens.expect(Token::Open, "expected ( after IN")?;
        let mut texts = FxHashSet::default();
        loop {
            let (text, _) =
                self.tokens.expect_text("IN takes only strings in single quotes; join other tests with OR")?;
            texts.insert(text.into_bytes().into());
            if !self.tokens.skip(Token::Comma)? {
                self.tokens.expect(Token::Close, "expected a comma or ) in the list")?;
                return Ok(Test::In(texts));
            }
        }
    }

    fn pattern(&mut self) -> Parsed<Test> {
        let (pattern, at) = self.tokens.expect_text("LIKE takes a pattern in single quotes")?;
        let mut escape = None;
        if self.tokens.skip(Token::Escape)? {
            let cause = "ESCAPE takes one character in single quotes";
            let (text, at) = self.tokens.expect_text(cause)?;
            escape = Some(text.parse().map_err(|_| Fault::new(at, cause))?);
        }
        LikePattern::new(&pattern, escape).map(Test::Like).map_err(|cause| Fault::new(at, cause))
    }
}
