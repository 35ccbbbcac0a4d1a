//! What selectors mean.

use postern_protocol::Value::{self, Boolean, Byte, Double, Float, Int, Long, Short};
use postern_protocol::{Draft, MessageId};
use postern_selector::Selector;

use crate::{Properties, draft, matches, selector, truth, with_subject};

#[track_caller]
fn assert_all(expected: Option<bool>, properties: &Properties<'_>, selectors: &[&str]) {
    for text in selectors {
        assert_eq!(truth(text, &draft(properties)), expected, "{text}");
    }
}

fn like(value: &str, pattern: &str) -> bool {
    matches(&format!("s LIKE {pattern}"), &draft(&[("s", Value::string(value))]))
}

#[test]
fn blank_text_is_no_selector_and_other_text_is_kept() {
    assert!(Selector::parse("").unwrap().is_none() && Selector::parse(" \t\x0c\r\n").unwrap().is_none());
    assert_eq!(selector(" a\x0c=\n1 ").text(), " a\x0c=\n1 ");
}

#[test]
fn numbers_are_written_as_in_java() {
    let spellings = [
        "29", "+29", "035", "0_35", "0x1d", "0X1DL", "0b11101", "2__9l", "29.", "29f", "029D", ".29e2", "2900E-2",
        "0x1.dp4", "0x1dP0f",
    ];
    for number in spellings {
        assert_all(Some(true), &[("n", Int(29))], &[&format!("n={number}")]);
    }
    let ends = [("min", Long(i64::MIN)), ("max", Long(i64::MAX))];
    assert_all(
        Some(true),
        &ends,
        &["min = -9223372036854775808L", "min = - 9223372036854775808", "max = 9223372036854775807"],
    );
    assert_all(
        Some(true),
        &[],
        &["0xFFFFFFFF = -1", "0xFFFFFFFFL = 4294967295", "0xFFFFFFFFFFFFFFFF = -1", "0e999 = 0", "0x1e+1 = 31"],
    );
}

#[test]
fn arithmetic_follows_javas_promotion() {
    let properties =
        [("b", Byte(127)), ("s", Short(i16::MIN)), ("i", Int(i32::MAX)), ("f", Float(0.1)), ("d", Double(0.1))];
    let selectors = [
        "b + b = 254 AND -s = 32768",
        "i + 1 = -2147483648 AND i + 1L = 2147483648 AND i + 2147483648 = 4294967295",
        "-2147483648 / -1 = -2147483648 AND -(-9223372036854775808) / -1 < 0",
        "7 / 2 = 3 AND -7 / 2 = -3 AND 7 / 2. = 3.5",
        "f = 0.1f AND f <> 0.1 AND d = 0.1 AND f <> d",
        "16777217 = 16777216f AND 16777217 <> 16777216d AND 9007199254740993 <> 9007199254740992",
        "1.0 / 0 > 1e308 AND 1 / -(0.0) < 0 AND 0.0 / 0 <> 0.0 / 0 AND 0.0 = -0.0",
    ];
    assert_all(Some(true), &properties, &selectors);
    assert_all(None, &properties, &["i / 0 = 0", "1L / (b - b) <> 0"]);
}

#[test]
fn operators_bind_in_the_order_of_the_specification() {
    let selectors = [
        "1 + 2 * 3 - 4 / 2 = 5",
        "10 - 3 - 2 = 5 AND 10 - (3 - 2) = 9 AND -(1 + 2) * 2 = -6 AND - -1 = +(1)",
        "TRUE OR TRUE AND FALSE",
        "not 1 = 2 aNd NoT (NOT false AND false)",
        "2 BETWEEN 1 + 1 AND 2 AND 3 NOT BETWEEN 1 AND 2",
        "(1 < 2) = TRUE",
    ];
    assert_all(Some(true), &[], &selectors);
}

#[test]
fn logic_has_three_values() {
    let properties = [("t", Boolean(true)), ("f", Boolean(false)), ("null_", Value::Null)];
    assert_all(Some(true), &properties, &["t", "u OR t", "t OR u", "u IS NULL", "null_ IS NULL", "f IS NOT NULL"]);
    assert_all(Some(false), &properties, &["f", "u AND f", "f AND u", "1 BETWEEN u AND 0"]);
    let unknown =
        ["u", "u AND t", "u OR f", "u = u", "u + 1 > 0", "u NOT IN ('a')", "u NOT LIKE '%'", "u NOT BETWEEN 1 AND 2"];
    assert_all(None, &properties, &unknown);
}

#[test]
fn values_of_unlike_types_fail_a_test_and_its_opposite() {
    let properties = [("s", Value::string("2")), ("z", Value::string("3")), ("n", Int(2)), ("t", Boolean(true))];
    let selectors = [
        "s = 2",
        "s <> 2",
        "s > 1",
        "s < z",
        "s = n",
        "t = 1",
        "t <> 'true'",
        "s BETWEEN 1 AND 3",
        "s NOT BETWEEN 5 AND 6",
        "n IN ('2')",
        "n NOT IN ('3')",
        "n LIKE '%'",
        "n NOT LIKE 'x'",
    ];
    assert_all(Some(false), &properties, &selectors);
    assert_all(None, &properties, &["s + 0 = 2", "+s = 2", "s", "n"]);
}

#[test]
fn names_are_javas_or_else_quoted() {
    for name in ["$a", "_1", "größe", "价格", "€x", "e\u{301}", "𝒳", "nothing", "xpath", "JMSXGroupID", "ın"]
    {
        assert_all(Some(true), &[(name, Int(1))], &[&format!("{name} = 1")]);
    }
    let properties = [("trace-id.x", Int(1)), ("and", Int(2)), ("a\"b", Int(3)), ("a", Int(4))];
    assert_all(
        Some(true),
        &properties,
        &[r#""trace-id.x" = 1 AND "and" = 2 AND "a""b" = 3 AND "a" = a AND A IS NULL"#],
    );
}

#[test]
fn strings_compare_exactly() {
    let properties = [("s", Value::string("it's \\😀\0")), ("e", Value::string(""))];
    assert_all(
        Some(true),
        &properties,
        &["s = 'it''s \\😀\0'", "s <> 'IT''S \\😀\0'", "e = '' AND e <> ' ' AND e IN ('a', '')"],
    );
}

#[test]
fn like_counts_characters_and_knows_only_its_two_wildcards() {
    assert!(like("a😀é", "'a__'") && like("😀\n😀", "'_%_'") && like("", "'%%'") && like("x.*[", "'_.*['"));
    assert!(
        !like("é", "'__'")
            && !like("é", "'_%_'")
            && !like("aba", "'ab%ba'")
            && !like("A", "'a'")
            && !like("ab", "'.*'")
    );
    assert!(like("aab-c", "'%a_-%'") && like("a\\b", "'a\\_'"));
}

#[test]
fn any_character_can_be_the_escape() {
    assert!(like("_x%", "'A__A%' ESCAPE 'A'") && !like("xx%", "'A__A%' ESCAPE 'A'"));
    assert!(like("é%", "'ééé%' ESCAPE 'é'") && like("%x", "'%%_' ESCAPE '%'") && like("_", "'''_' ESCAPE ''''"));
}

#[test]
fn six_headers_can_be_selected_on() {
    let message = Draft {
        persistent: false,
        priority: 7,
        id: MessageId([0xab; 16]),
        sent_at_ms: 1_700_000_000_000,
        correlation_id: Value::string("c"),
        type_name: Value::string("car"),
        ..draft(&[("JMSType", Value::string("not the header"))])
    };
    let text = format!(
        "JMSDeliveryMode = 'NON_PERSISTENT' AND JMSPriority = 7 AND JMSMessageID = 'ID:{}' \
         AND JMSTimestamp = 1700000000000 AND JMSCorrelationID = 'c' AND JMSType = 'car'",
        "ab".repeat(16)
    );
    assert!(matches(&text, &message));
    assert_all(Some(true), &[], &["JMSDeliveryMode = 'PERSISTENT' AND JMSType IS NULL AND JMSCorrelationID IS NULL"]);
}

#[test]
fn a_correlation_id_set_as_bytes_is_read_as_text() {
    assert!(matches("JMSCorrelationID = 'é'", &Draft { correlation_id: Value::Bytes("é".as_bytes()), ..draft(&[]) }));
}

#[test]
fn the_brokers_properties_hide_the_senders() {
    let message = draft(&[("JMSXDeliveryCount", Int(9)), ("a", Int(1))]);
    let selector = selector("JMSXDeliveryCount = 2 AND a = 1");
    assert!(with_subject(&message, &[("JMSXDeliveryCount", Int(2))], |subject| selector.matches(subject)));
}

#[test]
fn an_id_is_required_only_by_a_top_level_equality() {
    let both = selector("(a AND 'c' = JMSCorrelationID) AND (b AND JMSMessageID = 'ID:1')");
    assert_eq!((both.required_correlation_id(), both.required_message_id()), (Some(&b"c"[..]), Some(&b"ID:1"[..])));
    for text in
        ["JMSCorrelationID = 'c' OR a", "NOT JMSCorrelationID = 'c'", "JMSCorrelationID <> 'c'", "JMSType = 'c'"]
    {
        assert_eq!(selector(text).required_correlation_id(), None, "{text}");
    }
}

#[test]
fn matching_allocates_nothing() {
    let long = "ab".repeat(200);
    let selector = selector(
        "JMSMessageID LIKE 'ID:%0_0%' AND s LIKE '%ba_a%' AND s NOT IN ('x') AND (n * 2 BETWEEN 1 AND 3.0 OR u)",
    );
    with_subject(&draft(&[("s", Value::string(&long)), ("n", Int(1))]), &[], |subject| {
        assert_eq!(allocation_counter::measure(|| assert!(selector.matches(subject))).count_total, 0);
    });
}
