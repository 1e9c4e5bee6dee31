//! The guard's Service, with no kube-proxy: a TCP balancer over the replicas that are ready.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Weak};
use std::thread;

use parking_lot::Mutex;

use super::{free_port, http_get};

#[derive(Clone, Copy)]
struct Endpoint {
    port: u16,
    probe_port: u16,
}

pub struct Service {
    pub port: u16,
    /// The next to get a connection is first.
    endpoints: Mutex<Vec<Endpoint>>,
}

impl Service {
    pub fn start() -> Arc<Self> {
        let port = free_port();
        let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let endpoints = Mutex::default();
        let service = Arc::new(Self { port, endpoints });
        let weak = Arc::downgrade(&service);
        thread::spawn(move || accept(&listener, &weak));
        service
    }

    pub fn add(&self, port: u16, probe_port: u16) {
        self.endpoints.lock().push(Endpoint { port, probe_port });
    }

    fn connect(&self) -> Option<TcpStream> {
        let endpoints = self.endpoints.lock().clone();
        let ready =
            |endpoint: &Endpoint| matches!(http_get(endpoint.probe_port, "/readyz"), Ok((200, _)));
        let chosen = endpoints.into_iter().find(ready)?;
        self.endpoints
            .lock()
            .sort_by_key(|endpoint| endpoint.port == chosen.port);
        TcpStream::connect(("127.0.0.1", chosen.port)).ok()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        // Wakes the accepting thread, which then ends.
        TcpStream::connect(("127.0.0.1", self.port)).ok();
    }
}

fn accept(listener: &TcpListener, service: &Weak<Service>) {
    for client in listener.incoming().flatten() {
        let Some(service) = service.upgrade() else {
            return;
        };
        thread::spawn(move || {
            let Some(replica) = service.connect() else {
                return;
            };
            drop(service);
            thread::scope(|scope| {
                scope.spawn(|| relay(&client, &replica));
                relay(&replica, &client);
            });
        });
    }
}

fn relay(mut from: &TcpStream, mut to: &TcpStream) {
    to.set_nodelay(true).ok();
    io::copy(&mut from, &mut to).ok();
    to.shutdown(Shutdown::Write).ok();
}
