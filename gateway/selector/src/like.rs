//! `LIKE` patterns, matched on UTF-8 bytes.
//!
//! The `%` signs cut a pattern into stretches, each a fixed number of characters long. The first
//! and the last are anchored. Each of the others takes its earliest place, which leaves the most
//! room for the rest, so no choice is ever taken back.

use std::mem;

use memchr::memmem;

/// The characters in a stretch between two `%` that mixes `_` with text. Only such a stretch is
/// tried at many places, so this keeps matching linear in the length of the value.
const MIXED_STRETCH_CHARS: usize = 256;

/// Any `skip` characters, and then `text`.
#[derive(Default)]
struct Piece {
    skip: usize,
    text: String,
}

type Stretch = Vec<Piece>;

pub struct LikePattern {
    first: Stretch,
    middle: Vec<Stretch>,
    /// `None` if the pattern has no `%`.
    last: Option<Stretch>,
}

impl LikePattern {
    pub fn new(pattern: &str, escape: Option<char>) -> Result<Self, String> {
        let mut stretches = Vec::new();
        let mut stretch = Stretch::new();
        let mut chars = pattern.chars();
        while let Some(c) = chars.next() {
            match c {
                _ if Some(c) == escape => {
                    let escaped = chars.next().filter(|next| ['%', '_', c].contains(next));
                    let escaped = escaped
                        .ok_or_else(|| format!("the escape character {c} must be followed by %, _ or itself"))?;
                    open_piece(&mut stretch, |_| true).text.push(escaped);
                }
                '%' if stretch.is_empty() && !stretches.is_empty() => {}
                '%' => stretches.push(mem::take(&mut stretch)),
                '_' => open_piece(&mut stretch, |piece| piece.text.is_empty()).skip += 1,
                _ => open_piece(&mut stretch, |_| true).text.push(c),
            }
        }
        if stretches.is_empty() {
            return Ok(Self { first: stretch, middle: stretches, last: None });
        }
        let first = stretches.remove(0);
        let length =
            |stretch: &Stretch| stretch.iter().map(|piece| piece.skip + piece.text.chars().count()).sum::<usize>();
        if stretches.iter().any(|stretch| stretch.len() > 1 && length(stretch) > MIXED_STRETCH_CHARS) {
            return Err(format!(
                "between two %, a part that mixes _ with text is limited to {MIXED_STRETCH_CHARS} characters"
            ));
        }
        Ok(Self { first, middle: stretches, last: Some(stretch) })
    }

    pub fn matches(&self, value: &[u8]) -> bool {
        let Some(rest) = after(&self.first, value) else { return false };
        let Some(last) = &self.last else { return rest.is_empty() };
        before(last, rest)
            .and_then(|rest| self.middle.iter().try_fold(rest, |rest, stretch| after_earliest(stretch, rest)))
            .is_some()
    }
}

/// The last piece if it `fits`, or else a new one.
fn open_piece(stretch: &mut Stretch, fits: impl Fn(&Piece) -> bool) -> &mut Piece {
    if !stretch.last().is_some_and(fits) {
        stretch.push(Piece::default());
    }
    let last = stretch.len() - 1;
    &mut stretch[last]
}

fn starts_char(byte: &u8) -> bool {
    byte & 0xC0 != 0x80
}

fn skip_chars(value: &[u8], count: usize) -> Option<&[u8]> {
    (0..count).try_fold(value, |value, _| {
        let rest = value.get(1..)?;
        Some(&rest[rest.iter().position(starts_char).unwrap_or(rest.len())..])
    })
}

/// What follows the pieces, if the value starts with them.
fn after<'a>(pieces: &[Piece], value: &'a [u8]) -> Option<&'a [u8]> {
    pieces.iter().try_fold(value, |rest, piece| skip_chars(rest, piece.skip)?.strip_prefix(piece.text.as_bytes()))
}

/// What precedes the pieces, if the value ends with them.
fn before<'a>(pieces: &[Piece], value: &'a [u8]) -> Option<&'a [u8]> {
    pieces.iter().try_rfold(value, |rest, piece| {
        let rest = rest.strip_suffix(piece.text.as_bytes())?;
        (0..piece.skip).try_fold(rest, |rest, _| Some(&rest[..rest.iter().rposition(starts_char)?]))
    })
}

/// What follows the first place where the value holds the pieces.
fn after_earliest<'a>(pieces: &[Piece], value: &'a [u8]) -> Option<&'a [u8]> {
    let (lead, others) = pieces.split_first()?;
    let mut rest = skip_chars(value, lead.skip)?;
    loop {
        rest = &rest[memmem::find(rest, lead.text.as_bytes())?..];
        if let Some(tail) = after(others, &rest[lead.text.len()..]) {
            return Some(tail);
        }
        rest = rest.get(1..)?;
    }
}
