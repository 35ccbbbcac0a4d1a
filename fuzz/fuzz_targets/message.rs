#![no_main]

use postern_protocol::{Directions, Message, MessageId, Tag};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = MessageId::from_text(bytes);
    let Ok(message) = Message::parse(bytes) else { return };
    assert!(bytes.ends_with(message.body));
    _ = (message.destination.to_string(), message.destination.options().count(), message.timestamp_ms());
    if let Some(id) = message.id() {
        assert_eq!(MessageId::from_text(&id.text()), Some(id));
    }
    let mut properties = message.properties();
    properties.by_ref().take(64).for_each(|(name, _)| _ = message.property(name));
    properties.by_ref().for_each(drop);
    if let Ok(directions) = Directions::of(&message) {
        assert!(properties.ended_cleanly() && directions.rank <= Tag::TOP_RANK);
    }
});
