//! The two ports of a guard with no cluster: bad requests, limits, and the way out.

use std::io::ErrorKind::{BrokenPipe, ConnectionReset};
use std::io::Read;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::client::{Client, Offline, fails_to_start, harmful_review, logged, update_review};
use super::flood::peak_memory;
use crate::support::{Process, binary, eventually, http_get, objects, repository, until};

const REJECTED: &str = "upgrade_guard_requests_rejected_total";

#[test]
fn state_alone_is_enough_to_serve_and_port_zero_is_logged() {
    let offline = Offline::new();
    let mut serve = binary();
    serve.args([
        "serve",
        "--listen=127.0.0.1:0",
        "--probe-listen=127.0.0.1:0",
        "--state",
    ]);
    let process = Process::start(
        serve.arg(offline.files.path("state.yaml")),
        &offline.files.path("log"),
    );
    let listening = eventually("the addresses", || {
        let log = process.log();
        let mut lines = log.lines().flat_map(serde_json::from_str::<Value>);
        lines
            .find(|line| line["message"] == "listening")
            .ok_or(log.clone())
    });
    let address = |key: &str| {
        listening[key]
            .as_str()
            .unwrap()
            .parse::<SocketAddr>()
            .unwrap()
    };
    until("readiness", || {
        http_get(address("probes").port(), "/readyz").unwrap().0 == 200
    });
    // The handshake gets as far as a certificate, which this client has no reason to trust.
    let client = Client::trusting(&offline.ca.pem());
    let refused = client.connect(address("webhook").port()).err().unwrap();
    assert!(refused.to_string().contains("UnknownIssuer"), "{refused}");
}

#[test]
fn a_bad_request_gets_its_cause_and_the_next_one_its_verdict() {
    let offline = Offline::new();
    let guard = offline.start(&[]);
    let deep = "[".repeat(500) + &"]".repeat(500);
    let nested = harmful_review("DEEP")
        .to_string()
        .replace(r#""DEEP""#, &deep);
    let crowded = format!("[{}0]", r#"{"a":0},"#.repeat(200_000));
    for (path, body, status, cause) in [
        ("/validate", "{", 400, "EOF"),
        ("/immutable", "{}", 400, "missing field"),
        ("/validate", &nested, 400, "recursion limit"),
        ("/validate", &crowded, 413, "JSON values"),
        ("/mutate", "{}", 404, "/validate"),
    ] {
        let response = offline.connect(&guard).post(path, body).unwrap();
        assert_eq!(response.status, status, "{response:#?}");
        assert!(response.body.contains(cause), "{response:#?}");
    }
    offline.connect(&guard).assert_answers();
    assert_eq!(guard.metric(REJECTED, &[r#"reason="malformed""#]), 3.0);
}

#[test]
fn the_largest_review_that_an_api_server_sends_is_judged_and_a_larger_one_refused_unread() {
    let offline = Offline::new();
    let guard = offline.start(&[]);
    let largest = super::flood::largest_review();
    offline
        .connect(&guard)
        .post("/validate?timeout=30s", largest)
        .unwrap()
        .assert_denied();

    let mut connection = offline.connect(&guard);
    connection.begin("/validate", (32 << 20) + 1).unwrap();
    let response = connection.receive().unwrap();
    assert_eq!(
        (response.status, response.body.contains("32 MiB")),
        (413, true),
        "{response:#?}"
    );
}

#[test]
fn a_body_that_never_ends_is_answered_at_its_deadline() {
    let offline = Offline::new();
    let guard = offline.start(&[]);
    let mut connection = offline.connect(&guard);
    connection.begin("/validate?timeout=1s", 100).unwrap();
    connection.send("{").unwrap();
    assert_eq!(connection.receive().unwrap().status, 408);
    assert_eq!(guard.metric(REJECTED, &[r#"reason="slow_client""#]), 1.0);
}

#[test]
fn a_head_is_read_up_to_its_limit() {
    let offline = Offline::new();
    let guard = offline.start(&[]);
    let review = harmful_review("").to_string();
    let post = |kibibytes: usize| {
        let padding = "x".repeat(kibibytes << 10);
        let path = format!("/validate HTTP/1.1\r\nPadding: {padding}\r\nRest:");
        offline.connect(&guard).post(&path, &review)
    };
    post(31).unwrap().assert_denied();
    match post(65) {
        Ok(response) => assert_eq!(response.status, 431, "{response:#?}"),
        // The guard may hang up while the client is still sending.
        Err(error) => assert!(
            matches!(error.kind(), BrokenPipe | ConnectionReset),
            "{error}"
        ),
    }
    offline.connect(&guard).assert_answers();
}

#[test]
fn a_client_that_never_starts_its_handshake_is_hung_up_on() {
    let offline = Offline::new();
    let guard = offline.start(&[]);
    let mut silent = TcpStream::connect(("127.0.0.1", guard.port)).unwrap();
    // Less than an idle connection is given.
    silent
        .set_read_timeout(Some(Duration::from_secs(100)))
        .unwrap();
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}

#[test]
fn on_sigterm_it_goes_unready_keeps_serving_and_finishes_what_it_began() {
    let offline = Offline::new();
    let mut guard = offline.start(&["--shutdown-delay=1h"]);
    let review = harmful_review("").to_string();
    let mut kept_alive = offline.connect(&guard);
    assert!(
        !kept_alive
            .post("/validate", &review)
            .unwrap()
            .head
            .contains("connection: close")
    );

    guard.process.signal(Signal::SIGTERM);
    until("unreadiness", || {
        http_get(guard.probe_port, "/readyz").unwrap().0 == 503
    });
    assert_eq!(http_get(guard.probe_port, "/healthz").unwrap().0, 200);
    let last = kept_alive.post("/validate", &review).unwrap();
    last.assert_denied();
    assert!(last.head.contains("connection: close"), "{last:#?}");

    // The interim response shows that the request is under way.
    let mut under_way = offline.connect(&guard);
    let head = "POST /validate?timeout=30s HTTP/1.1\r\nHost: guard\r\nExpect: 100-continue";
    under_way
        .send(format!(
            "{head}\r\nContent-Length: {}\r\n\r\n",
            review.len()
        ))
        .unwrap();
    assert_eq!(under_way.receive().unwrap().status, 100);
    guard.process.signal(Signal::SIGTERM);
    until("the port to close", || {
        TcpStream::connect(("127.0.0.1", guard.port)).is_err()
    });
    under_way.send(&review).unwrap();
    under_way.receive().unwrap().assert_denied();

    assert!(guard.process.wait().success());
    assert_eq!(logged(&guard, "stopped").len(), 1);
    assert_eq!(
        guard.process.log().lines().count(),
        guard.log().len(),
        "a line is not JSON"
    );
}

#[test]
fn a_start_that_cannot_work_says_why_and_exits_2() {
    let offline = Offline::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = format!("--listen={}", taken.local_addr().unwrap());
    for (flags, cause) in [
        (&*taken, "(--listen): Address already in use"),
        (
            "--listen=127.0.0.1:0 --client-ca=state.yaml",
            "(--client-ca): no PEM certificate",
        ),
        ("--listen=127.0.0.1:0 --state=absent.yaml", "absent.yaml"),
        ("--listen=127.0.0.1:0 --policy=absent.yaml", "absent.yaml"),
        (
            "--listen=127.0.0.1:0 --shutdown-delay=-1s",
            "expected a length of time",
        ),
    ] {
        let error = fails_to_start(offline.command().args(flags.split(' ')));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn four_clusters_of_over_a_megabyte_at_once_are_answered_within_the_memory_budget() {
    let offline = Offline::new();
    let state = std::fs::read_to_string(repository("examples/class-edit/state.yaml")).unwrap();
    let old = objects(&state)
        .into_iter()
        .find(|object| object["kind"] == "Cluster")
        .unwrap();
    offline.files.write("state.yaml", state);
    let entries = |count| {
        (0..count)
            .map(|at| json!({"name": format!("n{at:06}"), "v": 1}))
            .collect::<Value>()
    };
    for (value, statuses) in [
        (json!("x".repeat(1_300_000)), &[200][..]),
        // These take turns, and on a slow machine some are told to try again.
        (json!(["x".repeat(1_000_000), entries(12_000)]), &[200, 429]),
        (entries(52_000), &[413]),
    ] {
        let guard = offline.start(&[]);
        let mut new = old.clone();
        new["spec"]["topology"]["variables"][0]["value"] = value;
        let review = update_review("clusters", &old, &new);
        let before = peak_memory(&guard).unwrap();
        let send = || {
            offline
                .connect(&guard)
                .post("/validate?timeout=30s", &review)
                .unwrap()
        };
        let answered = std::thread::scope(|scope| {
            let senders = [(); 4].map(|()| scope.spawn(send));
            senders.map(|sender| sender.join().unwrap().status)
        });
        let is_expected = answered.iter().all(|status| statuses.contains(status));
        assert!(
            is_expected && answered.contains(&statuses[0]),
            "{answered:?}"
        );
        let grown = peak_memory(&guard).unwrap() - before;
        assert!(grown <= 64, "{grown} MiB for {statuses:?}");
    }
}
