//! Each `console` block is run, and what it prints is compared with the page.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regex::Regex;

use super::{blocks, fenced, pages, shell};
use crate::support::*;

/// Each command of a block, with what it is said to print.
fn transcripts(block: &str) -> Vec<(String, String)> {
    let block = format!("\n{}", block.replace("\\\n", ""));
    let split = |transcript: &str| {
        let (command, expected) = transcript.split_once('\n').unwrap_or((transcript, ""));
        (command.to_owned(), expected.to_owned())
    };
    block.split("\n$ ").skip(1).map(split).collect()
}

/// A line of `...` stands for any lines, and `...` within a line for any text.
fn fits(expected: &str, printed: &str) -> bool {
    let pattern = |line: &str| match line.trim() {
        "..." => "(?:.*\n)*".to_owned(),
        _ => regex::escape(line).replace(r"\.\.\.", ".*") + "\n",
    };
    let pattern: String = expected.trim_end().lines().map(pattern).collect();
    let lines = printed.trim_end().lines();
    let printed: String = lines.flat_map(|line| [line, "\n"]).collect();
    Regex::new(&format!("^{pattern}$"))
        .unwrap()
        .is_match(&printed)
}

#[test]
fn only_dots_are_wild() {
    assert!(
        fits("a ... d\n...\nz", "a b c d\nx\ny\nz\n") && fits("...\na\n...", "a") && fits("", "")
    );
    assert!(
        !fits("a ... d", "a b\nc d") && !fits("a", "a\nb") && !fits("a.c", "abc") && !fits("", "a")
    );
}

#[test]
fn transcripts_on_the_examples_are_true() {
    // Some of the commands write files, which must not land in the checkout.
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(repository("examples"), scratch.path("examples")).unwrap();
    let rosa = repository("tests/e2e/preflight/rosa");
    fs::copy(rosa.join("pool.json"), scratch.path("pool.json")).unwrap();
    let run = |command: &str| {
        let command = command.replace("cargo run -q --", "upgrade-guard");
        let script = format!("exec 2>&1; PATH=$ROSA/stand-in:$PATH; {command}");
        let mut shell = shell(&script, &scratch.path(""), Path::new("/dev/null"));
        shell.env_remove("KUBECONFIG").env("HOME", scratch.path(""));
        shell.env("ROSA", &rosa).run()
    };
    let (mut compared, mut untrue) = (0, Vec::new());
    for (file, page) in pages() {
        let name = file.display();
        for (language, block) in fenced(&page) {
            let has_prompt = block.lines().any(|line| line.starts_with("$ "));
            assert_eq!(has_prompt, language == "console", "{name}: {block}");
        }
        if file.ends_with("tutorial.md") {
            continue;
        }
        for (command, expected) in blocks(&page, "console").into_iter().flat_map(transcripts) {
            let printed = run(&command).stdout;
            compared += 1;
            if !fits(&expected, &printed) {
                untrue.push(format!("{name}: `{command}` now prints:\n{printed}"));
            }
        }
        let lines = blocks(&page, "sh").into_iter().flat_map(str::lines);
        for line in lines.filter(|line| line.contains(" examples/")) {
            let output = run(line);
            assert!(matches!(output.code, Some(0 | 1)), "{name}: {output:#?}");
        }
    }
    assert!(untrue.is_empty(), "{}", untrue.join("\n"));
    assert!(compared >= 10, "only {compared} transcripts were found");
}

/// The text without its times and lengths of time, or the width of the columns that hold them.
fn timeless(text: &str) -> String {
    let time = Regex::new(r"\d{4}-\d\d-\d\dT[\d:]+Z|\b(\d+[dhms])+\b").unwrap();
    let gap = Regex::new(" {2,}").unwrap();
    gap.replace_all(&time.replace_all(text, "TIME"), "  ")
        .into()
}

#[test]
fn the_tutorial_is_true() {
    let page = fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let mut steps = fenced(&page);
    let mut start = steps.next().unwrap().1.split_whitespace();
    let mut demo = Command::new(repository(start.next().unwrap()));
    demo.args(start)
        .env("UPGRADE_GUARD", env!("CARGO_BIN_EXE_upgrade-guard"));
    // However this test ends, the demo's shell loses its input, and the demo stops its servers.
    demo.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut demo = demo.spawn().unwrap();
    let mut input = demo.stdin.take().unwrap();
    let mut output = BufReader::new(demo.stdout.take().unwrap()).lines();
    let mut run = |command: &str| {
        writeln!(
            input,
            "{{ {command}\n}} </dev/null 2>&1; echo \"ended: $?\""
        )
        .unwrap();
        let mut printed = String::new();
        loop {
            let line = output.next().expect("the demo has ended").unwrap();
            match line.strip_prefix("ended: ") {
                Some(code) => return (code == "0", printed),
                None => printed += &(line + "\n"),
            }
        }
    };
    run("true");
    let folder = PathBuf::from(run("pwd").1.trim_end());

    for (language, block) in steps {
        if language == "sh" {
            let (succeeded, printed) = run(block);
            assert!(succeeded, "{block}\n{printed}");
        }
        for (command, expected) in transcripts(block) {
            let mut attempt = || {
                let (_, printed) = run(&command);
                let is_true = fits(&timeless(&expected), &timeless(&printed));
                is_true.then_some(()).ok_or(printed)
            };
            // The guard writes its records after it has answered.
            if command.contains("refusals") || command.contains("get events") {
                eventually(&command, attempt);
            } else if let Err(printed) = attempt() {
                panic!("`{command}` now prints:\n{printed}");
            }
        }
    }

    writeln!(input, "exit").unwrap();
    assert!(demo.wait().unwrap().success() && !folder.exists());
}
