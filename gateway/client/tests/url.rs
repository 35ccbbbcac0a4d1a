//! Provider URLs and their options.

use postern_client::{Options, Target, Url};
use postern_protocol::Code;

fn parse(url: &str) -> Url {
    Url::parse(url, &[]).unwrap_or_else(|error| panic!("{url}: {error}"))
}

fn refusal(url: &str) -> String {
    let error = Url::parse(url, &[]).expect_err(url);
    assert_eq!(error.code, Code::Configuration);
    error.text
}

fn tcp(hosts: &[&str]) -> Target {
    Target::Tcp { hosts: hosts.iter().map(|host| host.to_string()).collect() }
}

fn pairs(pairs: &[(&str, &str)]) -> Vec<(String, String)> {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

#[test]
fn a_local_broker_is_named_exactly_as_written() {
    for (url, dir) in [
        ("embedded:data", "data"),
        (" Embedded:/var/my data/100%41\r\n", "/var/my data/100%41"),
        ("embedded:///var/data?config=a.xml", "/var/data"),
        (r"embedded:C:\data", r"C:\data"),
    ] {
        assert_eq!(parse(url).target, Target::Embedded { dir: dir.into() });
    }
    for url in ["memory:test", "memory://test", "memory:test?space=a"] {
        assert_eq!(parse(url).target, Target::Memory { name: "test".into() });
    }
}

#[test]
fn every_form_of_host_list_gives_the_hosts_in_order() {
    for url in [
        "tcp://a:1,b",
        "TCP://a:1, b:7670/",
        "tcp://a:1,tcp://b",
        "(tcp://a:1,tcp://b)",
        "failover:(tcp://a:1, tcp://b)",
        "failover://(tcp://a:1,tcp://b)?",
        "failover:tcp://a:1,tcp://b",
        "failover://tcp://a:1,tcp://b",
    ] {
        assert_eq!(parse(url), Url { target: tcp(&["a:1", "b:7670"]), options: Options::default() }, "{url}");
    }
    assert_eq!(parse("tcp://[::1],[::1]:5,127.0.0.1").target, tcp(&["[::1]:7670", "[::1]:5", "127.0.0.1:7670"]));
}

#[test]
fn the_space_comes_from_the_path_or_an_option() {
    assert_eq!(parse("tcp://a").options.space, "default");
    for url in ["tcp://a,b/pay", "tcp://a?space=pay", "memory:x?space=pay", "(tcp://a/pay,tcp://b/pay)"] {
        assert_eq!(parse(url).options.space, "pay");
    }
}

#[test]
fn options_are_read_as_activemq_and_artemis_users_write_them() {
    let url = parse(
        "failover:(tcp://a?jms.userName=me@x&trustedPackages=a.b,c.d,tcp://b?CALLTIMEOUT=9)\
         ?password=p%26%C3%A9+=)?;JMS.useCompression=TRUE&clientId=c&prefetchBytes=0&",
    );
    let expected = Options {
        user: Some("me@x".into()),
        password: Some("p&é+=)?".into()),
        trusted_packages: Some("a.b,c.d".into()),
        client_id: Some("c".into()),
        call_timeout_ms: 9,
        compress: true,
        prefetch_bytes: 0,
        ..Options::default()
    };
    assert_eq!(url, Url { target: tcp(&["a:7670", "b:7670"]), options: expected });
}

#[test]
fn overrides_win_and_are_not_decoded() {
    let overrides = pairs(&[("userName", "100%41"), ("clientID", ""), ("space", "b")]);
    let options = Url::parse("tcp://h/a?user=u&clientID=c", &overrides).unwrap().options;
    assert_eq!((options.user.as_deref(), options.client_id, &*options.space), (Some("100%41"), None, "b"));
    let error = Url::parse("tcp://h", &pairs(&[("usr", "u")])).unwrap_err();
    assert_eq!(error.text, "unknown option 'usr'; did you mean 'user'?");
}

#[test]
fn values_list_the_defaults_and_read_back_as_the_same_options() {
    let defaults = Options::default().values();
    let shown: Vec<_> = defaults.iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(
        shown.join(" "),
        "space=default compress=false prefetchBytes=1048576 callTimeout=60000 connectTimeout=5000 busyPoll=true"
    );
    let url = parse("memory:x?config=a.xml&user=u&password=%25&clientID=c&trustedPackages=*&busyPoll=false");
    let values: Vec<_> = url.options.values().into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    assert_eq!(Url::parse("memory:x", &values).unwrap(), url);
}

#[test]
fn a_wrong_url_is_refused_with_its_cause() {
    for (url, cause) in [
        ("", "tcp://HOST:PORT, embedded:DIR or memory:NAME"),
        ("localhost:7670", "tcp://HOST:PORT"),
        ("amqp://a", "unknown URL scheme 'amqp'"),
        ("embeded:data", "did you mean 'embedded'?"),
        ("vm://localhost?broker.persistent=false", "memory:NAME, or embedded:DIR"),
        ("ssl://a", "no TLS"),
        ("failover:(tcp://a,ssl://b)", "no TLS"),
        ("failover:(memory:x)", "only tcp://"),
        ("failover:(tcp://a", "a list of hosts is written"),
        ("failover:()", "tcp://HOST:PORT"),
        ("embedded:", "embedded:DIR"),
        ("embedded://data", "ambiguous"),
        ("memory:?user=a", "memory:NAME"),
        ("tcp:a", "followed by //"),
        ("tcp://", "a host is written"),
        ("tcp://a,,b", "a host is written"),
        ("tcp://::1", "[::1]:PORT"),
        ("tcp://a:0", "from 1 to 65535"),
        ("tcp://a:65536", "from 1 to 65535"),
        ("tcp://a/b/c", "the name of a space"),
        ("tcp://a/x?space=y", "two different values for 'space'"),
        ("(tcp://a?user=x,tcp://b?userName=y)", "two different values for 'user'"),
        ("failover:(tcp://a?clientDI=x,tcp://b)", "unknown option 'clientDI'; did you mean 'clientID'?"),
        ("tcp://a?password=x&jms.compres=true", "unknown option 'jms.compres'; did you mean 'compress'?"),
        ("failover:(tcp://a)?randomize=false", "unknown option 'randomize'; expected one of: space,"),
        ("tcp://a?compress", "'compress' has no value"),
        ("tcp://a?compress=yes", "'compress' must be true or false"),
        ("tcp://a?callTimeout=0", "milliseconds, above 0"),
        ("tcp://a?prefetchBytes=-1", "number of bytes"),
        ("tcp://a?user=%ff", "UTF-8"),
    ] {
        assert!(refusal(url).contains(cause), "{url}: {}", refusal(url));
    }
}

#[test]
fn a_password_is_never_shown_however_the_url_is_mistyped() {
    for url in [
        "tcp://me:hunter2@a",
        "tcp://me:x?hunter2=@a",
        "tcp://me:x/hunter2@a",
        "me:hunter2@a",
        "tcp://a;password=hunter2",
        "tcp://a:1&password=hunter2",
        "tcp://a/s&password=hunter2",
        "tcp://a?pasword=hunter2",
        "tcp://a?password:hunter2",
        "tcp://a?password:hunter2=",
        "tcp://a?password=x&hunter2",
        "tcp://a?password=x;hunter2=y",
        "tcp://a?password=hunter2%ff",
        "tcp://a?password=hunter2&password=b",
        "tcp://a?compress=true?password=hunter2",
        "(tcp://a?password=hunter2",
        "ssl://a?password=hunter2",
        "embedded:data;password=hunter2",
    ] {
        assert!(!refusal(url).contains("hunter2"), "{url}: {}", refusal(url));
    }
    assert!(!format!("{:?}", parse("tcp://a?password=hunter2")).contains("hunter2"));
}
