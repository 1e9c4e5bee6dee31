//! Certificates that come from files: the guard's own, and the one it asks of its clients.

use super::client::{Ca, Client, Offline, Pair, fails_to_start, harmful_review, logged};
use crate::support::{eventually, until};

const EXPIRY: &str = "upgrade_guard_certificate_expiry_timestamp_seconds";

#[test]
fn a_new_pair_is_served_with_no_restart_and_a_bad_one_keeps_the_last_good() {
    let offline = Offline::new();
    let guard = offline.start(&[]);
    let mut opened_before = offline.connect(&guard);

    let second = Ca::new("second");
    let mismatched = Pair {
        key: second.issue().key,
        ..second.issue()
    };
    let cut_short = Pair {
        cert: second.issue().cert[..200].to_owned(),
        ..second.issue()
    };
    for (bad, cause) in [
        (mismatched, "does not fit"),
        (cut_short, "cut short"),
        (second.issue_until(2001), "expired"),
    ] {
        offline.mount(&bad);
        until(cause, || {
            let complaints = logged(&guard, "cannot keep the certificate up to date; retrying");
            complaints
                .iter()
                .any(|line| line["error"].as_str().unwrap().contains(cause))
        });
        offline.connect(&guard).assert_answers();
    }

    offline.mount(&second.issue_until(2090));
    let client = Client::trusting(&second.pem());
    eventually("the new certificate", || client.connect(guard.port)).assert_answers();
    opened_before.assert_answers();
    assert_eq!(
        guard.metric(EXPIRY, &[]),
        rcgen::date_time_ymd(2090, 1, 1).unix_timestamp() as f64
    );
}

#[test]
fn a_bad_pair_at_the_start_names_the_files_and_shows_no_key() {
    let offline = Offline::new();
    let key = offline.ca.issue().key;
    offline.mount(&Pair {
        key: key.clone(),
        ..offline.ca.issue()
    });
    let error = fails_to_start(offline.command().arg("--listen=127.0.0.1:0"));
    assert!(
        error.contains("cannot use tls.crt with tls.key: the key does not fit"),
        "{error}"
    );
    assert!(!error.contains(key.lines().nth(1).unwrap()));
}

#[test]
fn with_a_client_ca_only_its_clients_are_answered() {
    let (offline, clients) = (Offline::new(), Ca::new("clients"));
    offline.files.write("clients.crt", clients.pem());
    let guard = offline.start(&["--client-ca=clients.crt"]);
    let call = |own: Option<Pair>| {
        let mut connection = Client::with(&offline.ca.pem(), own.as_ref()).connect(guard.port)?;
        connection.post("/validate", &harmful_review("").to_string())
    };
    assert!(call(None).is_err());
    assert!(call(Some(Ca::new("strangers").issue())).is_err());
    call(Some(clients.issue())).unwrap().assert_denied();
    until("the log to say why", || {
        !logged(&guard, "a TLS handshake failed").is_empty()
    });
}
