//! Cuts a selector into tokens.

use unicode_general_category::{GeneralCategory as Category, get_general_category};
use winnow::combinator::{alt, delimited, eof, repeat};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{one_of, take_till, take_while};

use crate::expression::{Arithmetic, Comparison, Connective};
use crate::fault::{Fault, Parsed};
use crate::numeral::{Numeral, numeral};

/// A failure carries nothing: [`Tokens`] tells the cause from the text that is left.
pub type Lexed<T> = Result<T, EmptyError>;

#[derive(Clone, PartialEq)]
pub enum Token<'a> {
    Name(String),
    Text(String),
    Number(Numeral<'a>),
    Boolean(bool),
    Arithmetic(Arithmetic),
    Comparison(Comparison),
    Connective(Connective),
    Not,
    Between,
    In,
    Like,
    Escape,
    Is,
    Null,
    Open,
    Close,
    Comma,
    End,
}

/// Java's white space.
pub fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\x0c' | '\r' | '\n')
}

/// `Character.isJavaIdentifierStart`.
fn starts_name(c: char) -> bool {
    use Category::*;
    matches!(
        get_general_category(c),
        UppercaseLetter
            | LowercaseLetter
            | TitlecaseLetter
            | ModifierLetter
            | OtherLetter
            | LetterNumber
            | CurrencySymbol
            | ConnectorPunctuation
    )
}

/// `Character.isJavaIdentifierPart`.
fn continues_name(c: char) -> bool {
    use Category::*;
    starts_name(c)
        || matches!(get_general_category(c), DecimalNumber | SpacingMark | NonspacingMark | Format)
        || matches!(c, '\0'..='\x08' | '\x0e'..='\x1b' | '\x7f'..='\u{9f}')
}

fn word<'a>(input: &mut &'a str) -> Lexed<Token<'a>> {
    let word = (one_of(starts_name), take_while(0.., continues_name)).take().parse_next(input)?;
    Ok(match word.to_ascii_uppercase().as_str() {
        "TRUE" => Token::Boolean(true),
        "FALSE" => Token::Boolean(false),
        "AND" => Token::Connective(Connective::And),
        "OR" => Token::Connective(Connective::Or),
        "NOT" => Token::Not,
        "BETWEEN" => Token::Between,
        "IN" => Token::In,
        "LIKE" => Token::Like,
        "ESCAPE" => Token::Escape,
        "IS" => Token::Is,
        "NULL" => Token::Null,
        _ => Token::Name(word.to_owned()),
    })
}

/// Text between quotes, in which a doubled quote stands for one.
fn quoted<'a>(quote: char) -> impl Parser<&'a str, String, EmptyError> {
    let part = alt((take_till(1.., quote), (quote, quote).take().map(|pair: &str| &pair[1..])));
    delimited(quote, repeat(0.., part), quote)
}

fn symbol<'a>(input: &mut &'a str) -> Lexed<Token<'a>> {
    let comparison = alt((
        "=".value(Comparison::Equal),
        "<>".value(Comparison::NotEqual),
        "<=".value(Comparison::LessOrEqual),
        "<".value(Comparison::Less),
        ">=".value(Comparison::GreaterOrEqual),
        ">".value(Comparison::Greater),
    ));
    let arithmetic = alt((
        '+'.value(Arithmetic::Add),
        '-'.value(Arithmetic::Subtract),
        '*'.value(Arithmetic::Multiply),
        '/'.value(Arithmetic::Divide),
    ));
    let punctuation = alt(('('.value(Token::Open), ')'.value(Token::Close), ','.value(Token::Comma)));
    alt((comparison.map(Token::Comparison), arithmetic.map(Token::Arithmetic), punctuation)).parse_next(input)
}

fn token<'a>(input: &mut &'a str) -> Lexed<Token<'a>> {
    let quoted_name = quoted('"').verify(|name: &str| !name.is_empty()).map(Token::Name);
    alt((symbol, word, quoted('\'').map(Token::Text), quoted_name, numeral.map(Token::Number), eof.value(Token::End)))
        .parse_next(input)
}

/// Why no token starts this text.
fn diagnose(rest: &str) -> String {
    let cause = match rest.as_bytes() {
        [b'\'', ..] => "this string has no closing quote",
        [b'"', ..] => "this quoted name is empty or has no closing quote",
        [b'!', b'=', ..] => "write <> for 'not equal'",
        [b'!', ..] => "write NOT in place of !",
        [b'&', ..] => "write AND in place of &",
        [b'|', ..] => "write OR in place of |",
        [b'.', ..] => "a name with a dot needs double quotes, as in \"order.id\"",
        [b'0'..=b'9', ..] => "this number is malformed",
        _ => {
            return rest
                .chars()
                .take(1)
                .map(|c| format!("{c:?} (U+{:04X}) cannot be used here", u32::from(c)))
                .collect();
        }
    };
    cause.to_owned()
}

/// A token with its place in the selector.
pub struct Located<'a> {
    pub token: Token<'a>,
    pub at: usize,
}

/// The tokens of a selector, read one ahead. After the last comes [`Token::End`], for ever.
pub struct Tokens<'a> {
    length: usize,
    rest: &'a str,
    ahead: Located<'a>,
}

impl<'a> Tokens<'a> {
    pub fn new(selector: &'a str) -> Parsed<Self> {
        let mut tokens = Self { length: selector.len(), rest: selector, ahead: Located { token: Token::End, at: 0 } };
        tokens.take()?;
        Ok(tokens)
    }

    pub fn peek(&self) -> &Token<'a> {
        &self.ahead.token
    }

    pub fn take(&mut self) -> Parsed<Located<'a>> {
        let start = self.rest.trim_start_matches(is_space);
        let at = self.length - start.len();
        let (rest, token) = token.parse_peek(start).map_err(|_| Fault::new(at, diagnose(start)))?;
        self.rest = rest;
        Ok(std::mem::replace(&mut self.ahead, Located { token, at }))
    }

    /// Takes the next token if it is this one.
    pub fn skip(&mut self, token: Token<'a>) -> Parsed<bool> {
        Ok(*self.peek() == token && self.take().map(|_| true)?)
    }

    pub fn expect(&mut self, token: Token<'a>, cause: &str) -> Parsed<()> {
        if self.skip(token)? { Ok(()) } else { Err(Fault::new(self.ahead.at, cause)) }
    }

    /// A string literal and its place.
    pub fn expect_text(&mut self, cause: &str) -> Parsed<(String, usize)> {
        match self.take()? {
            Located { token: Token::Text(text), at } => Ok((text, at)),
            Located { at, .. } => Err(Fault::new(at, cause)),
        }
    }
}
