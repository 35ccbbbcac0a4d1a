//! A node that listens on loopback.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use postern_client::Options;
use postern_core::{Settings, Statistics};
use postern_node::{Config, Listen, Node, Server, SpaceConfig};

use crate::client::Client;

pub struct Broker {
    node: Arc<Node>,
    server: Server,
}

impl Broker {
    pub fn start(data: &Path, settings: Settings) -> Self {
        let spaces = vec![SpaceConfig { settings, ..SpaceConfig::default() }];
        let config = Config { data: data.to_owned(), busy_poll: false, spaces, ..Config::default() };
        let node = Node::open(config, true, Duration::ZERO).unwrap();
        let server = Server::start(&node, &[Listen { address: "127.0.0.1:0".into(), insecure: false }]).unwrap();
        Self { node, server }
    }

    pub fn address(&self) -> SocketAddr {
        self.server.addresses()[0]
    }

    pub fn connect(&self, options: Options) -> Client {
        Client::connect(self.address(), Options { busy_poll: false, ..options }).unwrap()
    }

    pub fn statistics(&self) -> Vec<Statistics> {
        self.node.statistics("default").unwrap()
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.node.stop();
        let failures = self.node.failures();
        if std::thread::panicking() {
            eprintln!("spaces that stopped: {failures:?}");
        } else {
            assert_eq!(failures, []);
        }
    }
}
