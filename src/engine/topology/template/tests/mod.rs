mod helm;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::*;

fn output(source: &str, data: &Json) -> Result<String> {
    let budget = Budget::for_review();
    let program = Program::parse(source, &budget)?;
    program.output(
        &[(&[], data)],
        &Patterns::default(),
        &budget.capped(MOST_STEPS, MOST_BYTES),
    )
}

fn run(source: &str, data: &Json) -> Result<Json> {
    let budget = Budget::for_review();
    Program::parse(source, &budget)?.run(&[(&[], data)], &Patterns::default(), &budget)
}

#[test]
fn what_helm_cannot_show_is_as_in_go() {
    let data = json!({"a": 1});
    for (source, expected) in [
        (
            "{{ .missing }} {{ .missing.deeper }}",
            "<no value> <no value>",
        ),
        ("{{ .missing | default \"d\" }}{{ .missing | quote }}", "d"),
        (
            "{{ define \"t\" }}{{ . }}{{ end }}{{ template \"t\" }} {{ template \"t\" .a }}",
            "<no value> 1",
        ),
    ] {
        assert_eq!(output(source, &data).as_deref(), Ok(expected));
    }
}

#[test]
fn output_is_read_as_yaml_1_1() {
    for (text, expected) in [
        (" \n", json!(null)),
        ("yes", json!(true)),
        (
            "\n  - 0644\n  - 1e+06\n  - v1.30\n  - '1'",
            json!([420, 1_000_000, "v1.30", "1"]),
        ),
        ("a: 1\na: <no value>", json!({"a": "<no value>"})),
        ("# only a comment", json!(null)),
    ] {
        assert_eq!(
            yaml::output(text, &Budget::for_review()),
            Ok(Some(expected)),
            "{text}"
        );
    }
    assert!(matches!(run("a: [b", &json!({})), Err(Fault::Fails(_))));
}

#[test]
fn a_runaway_template_is_stopped_and_is_no_failure() {
    for source in [
        "{{ range 1000000000 }}{{ end }}",
        "{{ range until 400 }}{{ range until 400 }}{{ range until 400 }}{{ end }}{{ end }}{{ end }}",
        "{{ repeat 1000000000000 \"ab\" }}",
        "{{ indent 1000000000000 \"ab\" }}",
        "{{ $s := \"ab\" }}{{ range 64 }}{{ $s = printf \"%s%s\" $s $s }}{{ end }}",
        "{{ $l := list 1 }}{{ range 64 }}{{ $l = list $l $l }}{{ end }}",
        "{{ $l := list }}{{ range 5000 }}{{ $l = list $l }}{{ end }}",
        "{{ define \"t\" }}{{ template \"t\" . }}{{ end }}{{ template \"t\" . }}",
        "{{ define \"t\" }}{{ with . }}{{ template \"t\" (sub . 1) }}{{ template \"t\" (sub . 1) }}{{ end }}{{ end }}{{ template \"t\" 60 }}",
        "{{ $d := dict }}{{ $_ := set $d \"self\" $d }}{{ $d }}",
        "{{ $d := dict }}{{ range 100000 }}{{ $next := dict }}{{ $_ := set $d \"next\" $next }}{{ $d = $next }}{{ end }}",
        "{{ regexFindAll \".*b|a\" (repeat 100000 \"a\") -1 }}",
        "[1, {{ repeat 50000 \"{a: 1},\" }}]",
        "- &a [{a: 1}, {a: 1}]\n- &b [{{ repeat 200 \"*a,\" }}]\n- [{{ repeat 200 \"*b,\" }}]",
        "{{ fromJson (printf \"[%s1]\" (repeat 50000 \"{\\\"a\\\":1},\")) | len }}",
        "{{ printf (repeat 10000 \"%[1]v\") (repeat 10000 \"a\") }}",
    ] {
        let result = run(source, &json!({}));
        assert!(
            matches!(&result, Err(Fault::Unknown(why)) if why.contains("limits")),
            "{source}: {result:?}"
        );
    }
}

#[test]
fn a_template_knows_which_variables_it_reads() {
    for (source, expected) in [
        (
            "{{ if .a }}{{ .b.c | default .d }}{{ end }}",
            &["a", "b.c", "d"][..],
        ),
        (
            "{{ range .a }}{{ .inner }}{{ $.b }}{{ else }}{{ .c }}{{ end }}",
            &["a", "b", "c"],
        ),
        (
            "{{ define \"t\" }}{{ .inner }}{{ $ }}{{ end }}{{ template \"t\" (index .a 0).b }}",
            &["a"],
        ),
        ("{{ index . \"a\" }}", &[""]),
        ("{{ with .a }}{{ $all := $ }}{{ end }}", &[""]),
    ] {
        let program = Program::parse(source, &Budget::for_review()).unwrap();
        let reads: Vec<_> = program.reads().iter().map(|path| path.join(".")).collect();
        assert_eq!(reads, expected, "{source}");
    }
}

#[test]
fn what_go_cannot_parse_fails_even_where_it_does_not_run() {
    for source in [
        "{{ if .a }}",
        "a{{ end }}b",
        "{{ if .a }}{{ now }}{{ end }}",
        "{{ if .a }}{{ break }}{{ end }}",
    ] {
        assert!(
            matches!(run(source, &json!({})), Err(Fault::Fails(_))),
            "{source}"
        );
    }
    assert_eq!(
        run("{{ if .a }}{{ bcrypt .a }}{{ end -}} \n", &json!({})),
        Ok(json!(null))
    );
    assert!(matches!(
        run("{{ bcrypt .a }}", &json!({"a": "b"})),
        Err(Fault::Unknown(_))
    ));
}

/// A function that did not pay for quadratic work or memory would keep this running for hours.
#[test]
fn every_function_ends_within_the_limits_on_the_largest_arguments() {
    const SIZE: usize = 400_000;
    let texts = || (0..SIZE / 40).map(|number| format!("{number:09}"));
    let repeated = |part: &str| json!(part.repeat(SIZE / part.len()));
    let mut large_texts = [
        "a", "a b,", "<\n\u{1}", "%[1]v", "${1", "../é", ">=1 ", "(a|b)",
    ]
    .map(repeated)
    .to_vec();
    large_texts.extend([
        json!("b".repeat(SIZE) + "a"),
        json!(".*b|a"),
        json!(""),
        json!(format!("1.0.0-{}a", "1.".repeat(SIZE / 2))),
    ]);
    // Each kind of argument: how it is written, a small one, and the large ones.
    let kinds = [
        (".@", json!("1"), large_texts),
        (
            "(int .@)",
            json!(1),
            vec![json!(1), json!(-1), json!(SIZE), json!(9e18), json!(-9e18)],
        ),
        (
            ".@",
            json!(["a"]),
            vec![
                texts().collect(),
                vec![json!("a".repeat(SIZE / 100)); 100].into(),
            ],
        ),
        (
            ".@",
            json!({"a": "b"}),
            vec![texts().map(|key| (key, json!({}))).collect()],
        ),
        (".@", json!(true), vec![json!(true)]),
    ];
    let mut functions: Vec<_> = functions::BY_NAME
        .values()
        .filter_map(|entry| entry.function)
        .collect();
    functions.sort_by_key(|function| function.0);
    functions.dedup_by_key(|function| function.0);
    let (mut runner, mut stopped, mut ended) = (TestRunner::deterministic(), 0, 0);
    for (names, count, _) in functions {
        let name = names.split(' ').next().unwrap();
        let call = |signature: &[usize], value: &mut dyn FnMut(usize) -> Json| {
            let places = || signature.iter().zip(["a", "b", "c"]);
            let written: Vec<_> = places()
                .map(|(kind, place)| kinds[*kind].0.replace('@', place))
                .collect();
            let data = places()
                .map(|(kind, place)| (place, value(*kind)))
                .collect();
            output(&format!("{{{{ {name} {} }}}}", written.join(" ")), &data)
        };
        let signatures = count
            .map_or(1..=3, |count| count..=count)
            .flat_map(|count| {
                (0..5usize.pow(count as u32)).map(move |code| {
                    Vec::from_iter((0..count).map(|at| code / 5usize.pow(at as u32) % 5))
                })
            });
        let fits = |signature: &Vec<_>| {
            !matches!(
                call(signature, &mut |kind| kinds[kind].1.clone()),
                Err(Fault::Fails(_))
            )
        };
        let signatures: Vec<_> = signatures.filter(fits).collect();
        assert!(
            !signatures.is_empty() || name == "fail",
            "nothing suits {name}"
        );
        for _ in 0..if signatures.is_empty() { 0 } else { 6 } {
            let mut pick = |among: usize| runner.rng().random_range(0..among);
            let signature = &signatures[pick(signatures.len())];
            match call(signature, &mut |kind| {
                kinds[kind].2[pick(kinds[kind].2.len())].clone()
            }) {
                Ok(text) => {
                    assert!(text.len() < MOST_BYTES / 2, "{name}");
                    ended += 1;
                }
                Err(Fault::Unknown(why)) if why.contains("limits") => stopped += 1,
                Err(fault) => assert_ne!(fault, Fault::OverBudget, "{name}"),
            }
        }
    }
    assert!(stopped > 30 && ended > 400, "{stopped} {ended}");
}
