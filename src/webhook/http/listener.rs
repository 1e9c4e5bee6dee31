//! Accepting connections, and letting them go without failing a call.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use http::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use nix::errno::Errno;
use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tracing::warn;

use super::connections::{ConnectionSlot, Connections};
use super::limits;

/// Connections that the kernel may queue, so that a burst delays a newcomer and does not drop it.
const BACKLOG: u32 = 4096;
const ACCEPT_RETRY: Duration = Duration::from_millis(10);
const COMPLAINT_INTERVAL: Duration = Duration::from_secs(10);

/// How far the process is on its way out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Serving,
    /// Unready, but serving. Each answer closes its connection, which moves the API server's
    /// kept-alive connections to other replicas.
    Leaving,
    /// No new connections; the requests under way are finished.
    Draining,
}

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    connections: Arc<Connections>,
}

impl Listener {
    pub fn webhook(
        address: SocketAddr,
        tls: ServerConfig,
        metrics: &mut Registry,
    ) -> anyhow::Result<Self> {
        let count = Gauge::default();
        metrics.register(
            "connections",
            "Open connections on the TLS port",
            count.clone(),
        );
        let connections = Connections::new(limits::WEBHOOK_CONNECTIONS, count);
        Self::bind(address, Some(Arc::new(tls).into()), connections)
            .with_context(|| format!("cannot listen on {address} (--listen)"))
    }

    pub fn probes(address: SocketAddr) -> anyhow::Result<Self> {
        Self::bind(
            address,
            None,
            Connections::new(limits::PROBE_CONNECTIONS, Gauge::default()),
        )
        .with_context(|| format!("cannot listen on {address} (--probe-listen)"))
    }

    fn bind(
        address: SocketAddr,
        tls: Option<TlsAcceptor>,
        connections: Arc<Connections>,
    ) -> std::io::Result<Self> {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let socket = socket.listen(BACKLOG)?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            tls,
            connections,
        })
    }

    /// The address that was bound, with the real port where 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until [`Stage::Draining`], and returns once the last connection has closed.
    pub async fn serve(self, routes: Router, stage: watch::Receiver<Stage>) {
        let site = Arc::new(Site {
            tls: self.tls,
            routes: TowerToHyperService::new(routes),
            stage,
            last_complaint: Mutex::default(),
        });
        let mut draining = pin!(site.draining());
        let mut tasks = JoinSet::new();
        loop {
            let accepted = tokio::select! {
                () = &mut draining => break,
                Some(_) = tasks.join_next() => continue,
                accepted = self.socket.accept() => accepted,
            };
            match accepted {
                Ok((stream, peer)) => {
                    let (site, slot) = (site.clone(), self.connections.admit());
                    tasks.spawn(async move {
                        tokio::select! {
                            () = site.connect(stream, peer, &slot) => {}
                            () = slot.evicted() => {}
                        }
                    });
                }
                Err(error) => {
                    site.complain(|| warn!(%error, "cannot accept a connection"));
                    if error.raw_os_error() == Some(Errno::EMFILE as i32) {
                        self.connections.make_room();
                    }
                    sleep(ACCEPT_RETRY).await;
                }
            }
        }
        drop(self.socket);
        while tasks.join_next().await.is_some() {}
    }
}

/// What the connections of one port share.
struct Site {
    tls: Option<TlsAcceptor>,
    routes: TowerToHyperService<Router>,
    stage: watch::Receiver<Stage>,
    last_complaint: Mutex<Option<Instant>>,
}

impl Site {
    async fn connect(&self, stream: TcpStream, peer: SocketAddr, slot: &ConnectionSlot) {
        // It fails only on a socket that is closed already, which the first read will find.
        let _ = stream.set_nodelay(true);
        let Some(tls) = &self.tls else {
            return self.answer(stream, slot).await;
        };
        let handshake = tokio::select! {
            handshake = timeout(limits::HANDSHAKE, tls.accept(stream)) => handshake,
            () = self.draining() => return,
        };
        match handshake {
            Ok(Ok(stream)) => self.answer(stream, slot).await,
            // A TLS alert points to a wrong caBundle or client certificate. A hang-up is a TCP probe.
            Ok(Err(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                self.complain(|| warn!(%peer, %error, "a TLS handshake failed"));
            }
            Ok(Err(_)) | Err(_) => {}
        }
    }

    async fn answer(&self, stream: impl AsyncRead + AsyncWrite + Unpin, slot: &ConnectionSlot) {
        let service = service_fn(|request| async move {
            let Ok(mut response) = self.routes.call(request).await;
            if response.status().is_success() {
                slot.answered();
            }
            if *self.stage.borrow() != Stage::Serving {
                response
                    .headers_mut()
                    .insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(limits::IDLE)
                .max_buf_size(limits::READ_BUFFER)
                .serve_connection(TokioIo::new(stream), service)
        );
        // A connection's error is its client's: a hang-up, a timeout, or HTTP that hyper has answered.
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            () = self.draining() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    }

    async fn draining(&self) {
        // With the sender gone the process is ending, which comes to the same.
        let _ = self
            .stage
            .clone()
            .wait_for(|stage| *stage == Stage::Draining)
            .await;
    }

    /// Logs now and then, so that a client in a loop cannot fill the log.
    fn complain(&self, log: impl FnOnce()) {
        let mut last = self.last_complaint.lock();
        if last.is_none_or(|last| last.elapsed() >= COMPLAINT_INTERVAL) {
            *last = Some(Instant::now());
            log();
        }
    }
}
