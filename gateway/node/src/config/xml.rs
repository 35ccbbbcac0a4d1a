//! An XML file as a tree of elements that know their line, and that refuse what they do not expect.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use postern_protocol::{Code, Error, Result, spelling};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::values::Checked;

/// Far more than the format needs. It bounds the stack that dropping the tree takes.
const NESTING_LIMIT: usize = 32;

pub struct Source<'a> {
    file: &'a Path,
    text: &'a str,
}

pub struct Element<'a> {
    source: &'a Source<'a>,
    /// The offset in the text, in bytes.
    at: usize,
    name: String,
    attributes: Vec<Written>,
    children: Vec<Element<'a>>,
}

struct Written {
    at: usize,
    name: String,
    value: String,
}

/// An attribute that an element allows, and may or may not have.
pub struct Attribute<'a> {
    element: &'a Element<'a>,
    name: &'static str,
    written: Option<&'a Written>,
}

/// The child elements of one name, in the order of the file.
pub type Children<'a> = Vec<&'a Element<'a>>;

impl<'a> Source<'a> {
    pub fn new(file: &'a Path, text: &'a str) -> Self {
        // The reader would skip a byte order mark too, but leave it out of its offsets.
        Self { file, text: text.trim_start_matches('\u{feff}') }
    }

    fn line(&self, at: usize) -> usize {
        1 + self.text.bytes().take(at).filter(|byte| *byte == b'\n').count()
    }

    fn error(&self, at: usize, cause: impl Display) -> Error {
        Code::Configuration.because(format!("{}, line {}: {cause}", self.file.display(), self.line(at)))
    }

    /// Parses the file, which must be one element of this name.
    pub fn root(&'a self, name: &'static str) -> Result<Element<'a>> {
        let mut reader = Reader::from_str(self.text);
        reader.config_mut().expand_empty_elements = true;
        let (mut open, mut root) = (Vec::<Element<'a>>::new(), None);
        loop {
            let at = reader.buffer_position() as usize;
            let malformed = |error| format!("this is not well-formed XML: {error}");
            match reader.read_event().map_err(|error| self.error(reader.error_position() as usize, malformed(error)))? {
                Event::Start(_) if open.len() == NESTING_LIMIT => return Err(self.error(at, "elements nest too deep")),
                Event::Start(_) if root.is_some() => {
                    return Err(self.error(at, format!("nothing can follow </{name}>")));
                }
                Event::Start(tag) => open.push(self.element(&tag, at)?),
                Event::End(_) => match (open.pop(), open.last_mut()) {
                    (closed, Some(parent)) => parent.children.extend(closed),
                    (closed, None) => root = closed,
                },
                Event::Text(text) if text.trim_ascii().is_empty() => {}
                Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) => {
                    let at = self.text.len() - self.text[at..].trim_ascii_start().len();
                    return Err(self.error(at, "text is not allowed here; values go in attributes"));
                }
                Event::Eof => break,
                _ => {}
            }
        }
        match (root, open.last()) {
            (_, Some(unclosed)) => Err(unclosed.error(format!("<{}> is never closed", unclosed.name))),
            (Some(root), _) if root.name == name => Ok(root),
            (Some(root), _) => Err(root.error(format!("the outermost element must be <{name}>, not <{}>", root.name))),
            (None, _) => Err(self.error(0, format!("the file has no <{name}> element"))),
        }
    }

    fn element(&'a self, tag: &BytesStart<'_>, at: usize) -> Result<Element<'a>> {
        let name = String::from_utf8_lossy(tag.name().as_ref()).into_owned();
        let mut attributes = Vec::<Written>::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute
                .map_err(|_| self.error(at, format!("each attribute of <{name}> must be written name=\"value\"")))?;
            // The name is a slice of the tag, and the tag starts after the `<`.
            let at = at + 1 + (attribute.key.as_ref().as_ptr().addr() - tag.as_ptr().addr());
            let key = String::from_utf8_lossy(attribute.key.as_ref()).into_owned();
            if attributes.iter().any(|earlier| earlier.name == key) {
                return Err(self.error(at, format!("<{name}> has the attribute '{key}' twice")));
            }
            let value = (attribute.unescape_value())
                .map_err(|_| self.error(at, format!("in the value of '{key}', write & as &amp;")))?;
            attributes.push(Written { at, name: key, value: value.trim().to_owned() });
        }
        Ok(Element { source: self, at, name, attributes, children: Vec::new() })
    }
}

impl<'a> Element<'a> {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.source.error(self.at, cause)
    }

    /// Gives the attributes and children of these names, in the same order. Any other is an error.
    pub fn open<const A: usize, const C: usize>(
        &'a self,
        attributes: [&'static str; A],
        children: [&'static str; C],
    ) -> Result<([Attribute<'a>; A], [Children<'a>; C])> {
        if let Some(Written { at, name, .. }) = self.attributes.iter().find(|found| !attributes.contains(&&*found.name))
        {
            let suggestion = spelling::suggestion(name, &attributes);
            return Err(self.source.error(*at, format!("unknown attribute '{name}' on <{}>; {suggestion}", self.name)));
        }
        if let Some(child) = self.children.iter().find(|found| !children.contains(&&*found.name)) {
            let suggestion = spelling::suggestion(&child.name, &children);
            return Err(child.error(format!("unknown element <{}> in <{}>; {suggestion}", child.name, self.name)));
        }
        let written = |name| self.attributes.iter().find(|found| found.name == name);
        Ok((
            attributes.map(|name| Attribute { element: self, name, written: written(name) }),
            children.map(|name| self.children.iter().filter(|child| child.name == name).collect()),
        ))
    }
}

impl Attribute<'_> {
    /// An error on the attribute's line, or the element's if the attribute is absent.
    pub fn error(&self, cause: impl Display) -> Error {
        self.element.source.error(self.written.map_or(self.element.at, |written| written.at), cause)
    }

    pub fn read<T>(&self, check: impl FnOnce(&str) -> Checked<T>) -> Result<Option<T>> {
        let value = self.written.map(|written| check(&written.value)).transpose();
        value.map_err(|cause| self.error(format!("bad '{}' on <{}>: {cause}", self.name, self.element.name)))
    }

    pub fn require<T>(&self, check: impl FnOnce(&str) -> Checked<T>) -> Result<T> {
        self.read(check)?
            .ok_or_else(|| self.error(format!("<{}> needs the attribute '{}'", self.element.name, self.name)))
    }
}

/// Reads each element, in the order of the file, and refuses two that `describe` gives the same words for.
pub fn distinct<'a, T>(
    elements: &[&'a Element<'a>],
    read: impl Fn(&'a Element<'a>) -> Result<T>,
    describe: impl Fn(&T) -> String,
) -> Result<Vec<T>> {
    let mut in_order = elements.to_vec();
    in_order.sort_by_key(|element| element.at);
    let mut places = HashMap::new();
    let read_new = |element: &'a Element<'a>| {
        let item = read(element)?;
        let Some(first) = places.insert(describe(&item), element.at) else { return Ok(item) };
        Err(element.error(format!("{} is already given on line {}", describe(&item), element.source.line(first))))
    };
    in_order.into_iter().map(read_new).collect()
}
