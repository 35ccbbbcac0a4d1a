#![no_main]

use arbitrary::Unstructured;
use postern_fuzz::samples::Scalar;
use postern_protocol::{Destination, Draft, Message};
use postern_selector::{Index, Selector, Subject};

// The input is a selector, a zero byte, and the values of the properties a, b and c and of JMSCorrelationID.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, values) = bytes.split_at(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
    let Ok(Some(selector)) = Selector::parse(&String::from_utf8_lossy(text)) else { return };
    let Ok(values) = Unstructured::new(values.get(1..).unwrap_or_default()).arbitrary::<[Scalar<'_>; 4]>() else {
        return;
    };
    let [a, b, c, correlation_id] = values.map(|it| it.value());
    let properties = vec![("a", a), ("b", b), ("c", c)];
    let encoded = Draft { properties, correlation_id, ..Draft::new(Destination::queue("q"), b"") }.encode();
    let subject = Subject { message: &Message::parse(&encoded).unwrap(), added: &[] };

    let (mut index, mut candidates) = (Index::default(), Vec::new());
    index.insert(1u32, Some(&selector));
    index.candidates(&subject, &mut candidates);
    assert!(!selector.matches(&subject) || candidates == [1], "the index hides a match");
    index.remove(1, Some(&selector));
    assert!(index.is_empty());
    _ = (selector.required_correlation_id(), selector.required_message_id());
});
