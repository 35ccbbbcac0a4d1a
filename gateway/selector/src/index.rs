//! Finds, among many selectors, the few that a message may match.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};
use std::ptr;

use indexmap::{IndexMap, IndexSet};
use postern_protocol::Value;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::Selector;
use crate::expression::Expression;
use crate::subject::{Field, Header, Subject};

/// Removal is by hash and iteration is dense, also after many removals.
type Bucket<K> = IndexSet<K, FxBuildHasher>;

/// The keys filed under one field, by the digest of the value that they wait for.
type Column<K> = FxHashMap<u64, Bucket<K>>;

/// Each key is filed under at most one term of its selector's top-level `AND`: one that asks a field
/// to equal a literal, or one of several. A message has one value for that field, so it finds the key
/// at most once.
pub struct Index<K> {
    /// Every key, with the position of the term that it is filed under.
    terms: IndexMap<K, Option<usize>, FxBuildHasher>,
    /// The keys with no such term, which are candidates for every message.
    unfiled: Bucket<K>,
    headers: IndexMap<Header, Column<K>, FxBuildHasher>,
    properties: FxHashMap<Box<[u8]>, Column<K>>,
}

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self {
            terms: IndexMap::default(),
            unfiled: Bucket::default(),
            headers: IndexMap::default(),
            properties: FxHashMap::default(),
        }
    }
}

impl<K: Copy + Eq + Hash> Index<K> {
    /// Adds a key that is not in the index.
    pub fn insert(&mut self, key: K, selector: Option<&Selector>) {
        let terms = selector.into_iter().flat_map(|selector| &selector.terms).enumerate();
        let filings = terms.filter_map(|(position, term)| Some((position, Filing::of(term)?)));
        let best = filings.min_by_key(|(_, filing)| self.crowding(filing));
        let earlier = self.terms.insert(key, best.as_ref().map(|(position, _)| *position));
        debug_assert!(earlier.is_none(), "a key is inserted once");
        let Some((_, filing)) = best else {
            self.unfiled.insert(key);
            return;
        };
        let column = match filing.field {
            Field::Header(header) => self.headers.entry(*header).or_default(),
            Field::Property(name) => self.properties.entry(name.clone()).or_default(),
        };
        for digest in filing.digests() {
            column.entry(digest).or_default().insert(key);
        }
    }

    /// Takes out a key, if it is there. The selector must be the one that it was inserted with.
    pub fn remove(&mut self, key: K, selector: Option<&Selector>) {
        let Some(position) = self.terms.swap_remove(&key) else { return };
        let Some(filing) = position.and_then(|position| Filing::of(selector?.terms.get(position)?)) else {
            self.unfiled.swap_remove(&key);
            return;
        };
        let empties = |column: &mut Column<K>| {
            for digest in filing.digests() {
                if column.get_mut(&digest).is_some_and(|bucket| bucket.swap_remove(&key) && bucket.is_empty()) {
                    column.remove(&digest);
                }
            }
            column.is_empty()
        };
        match filing.field {
            Field::Header(header) if self.headers.get_mut(header).is_some_and(empties) => {
                self.headers.swap_remove(header)
            }
            Field::Property(name) if self.properties.get_mut(name).is_some_and(empties) => self.properties.remove(name),
            _ => None,
        };
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.terms.keys().copied()
    }

    /// Appends, once each, every key whose selector matches, and maybe some others.
    pub fn candidates(&self, subject: &Subject<'_>, out: &mut Vec<K>) {
        out.extend(&self.unfiled);
        let mut look_up = |column: &Column<K>, value| out.extend(column.get(&digest(value)).into_iter().flatten());
        let id_text = OnceCell::new();
        for (header, column) in &self.headers {
            look_up(column, subject.header(*header, &id_text));
        }
        // One pass over the message costs the same however many names the selectors use.
        let mut seen = SmallVec::<[*const Column<K>; 16]>::new();
        let mut properties = subject.properties();
        while seen.len() < self.properties.len()
            && let Some((name, value)) = properties.next()
        {
            if let Some(column) = self.properties.get(name).filter(|column| !seen.contains(&ptr::from_ref(*column))) {
                seen.push(column);
                look_up(column, value);
            }
        }
    }

    /// Ranks a filing by the keys that it would share buckets with, so a term that many selectors have
    /// in common is soon avoided. A tie goes to the field that already tells the most values apart.
    fn crowding(&self, filing: &Filing<'_>) -> (usize, Reverse<usize>) {
        let column = match filing.field {
            Field::Header(header) => self.headers.get(header),
            Field::Property(name) => self.properties.get(name),
        };
        let sharing =
            filing.literals.iter().filter_map(|literal| column?.get(&digest(*literal))).map(Bucket::len).sum();
        (sharing, Reverse(column.map_or(0, Column::len)))
    }
}

/// A term that is true only if a field equals one of some literals.
struct Filing<'a> {
    field: &'a Field,
    literals: Vec<Value<'a>>,
}

impl<'a> Filing<'a> {
    fn of(term: &'a Expression) -> Option<Self> {
        let (field, literals) = term.as_choice()?;
        // Past these sizes, many integers round to one float or double.
        let equals_many = |literal: &Value<'_>| match *literal {
            Value::Float(n) => n.abs() >= (1 << f32::MANTISSA_DIGITS) as f32,
            Value::Double(n) => n.abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64,
            _ => false,
        };
        (!literals.iter().any(equals_many)).then_some(Self { field, literals })
    }

    /// The digest of every value that equals a literal. For a number, promotion allows an integer, a
    /// float and a double.
    fn digests(&self) -> impl Iterator<Item = u64> {
        self.literals
            .iter()
            .flat_map(|&literal| {
                let (integer, float, double) = match (literal, literal.as_integer()) {
                    (_, Some(n)) => (Some(n), n as f32, n as f64),
                    (Value::Float(n), _) => ((n.fract() == 0.0).then_some(n as i64), n, n.into()),
                    (Value::Double(n), _) => ((n.fract() == 0.0).then_some(n as i64), n as f32, n),
                    _ => return [Some(literal), None, None],
                };
                [integer.map(Value::Long), Some(Value::Float(float)), Some(Value::Double(double))]
            })
            .flatten()
            .map(digest)
    }
}

/// Values that share a digest share a bucket, which only adds candidates.
#[inline]
fn digest(value: Value<'_>) -> u64 {
    // Adding zero turns -0.0 into 0.0, which it equals.
    match value {
        Value::String(text) => FxBuildHasher.hash_one(text),
        Value::Boolean(truth) => FxBuildHasher.hash_one((b'b', truth)),
        Value::Float(n) => FxBuildHasher.hash_one((b'f', (n + 0.0).to_bits())),
        Value::Double(n) => FxBuildHasher.hash_one((b'd', (n + 0.0).to_bits())),
        _ => FxBuildHasher.hash_one((b'i', value.as_integer())),
    }
}
