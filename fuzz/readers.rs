//! One program for every reader; `scripts/fuzz` says which, and where its scratch file goes.
#![no_main]

use std::sync::LazyLock;

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("READER").unwrap());
static FILE: LazyLock<String> = LazyLock::new(|| std::env::var("READER_FILE").unwrap());

libfuzzer_sys::fuzz_target!(|data: &[u8]| upgrade_guard::fuzz::read(&READER, data, FILE.as_ref()));
