use std::process::Command;

use data_encoding::BASE64;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::*;

fn output(source: &str, data: &Value) -> Result<String, Fault> {
    Program::parse(source).output(&format::from_json(data))
}

/// Every function, and the syntax round it, over the fields of [`inputs`].
const EXPRESSIONS: &str = r#"
.n | .list | .map | .any | print .s .n .i .any | println .s .any | toString .any | cat .s .any nil .t
printf "%s-%v %5s|%-4v|%q %%" .s .any .t .n .s | printf "%d %s" .n .n | printf "%03d %x %.1f" (int .i) (int .i) .n
quote .s .any | squote .s .n | html .s | js .t | urlquery .s | toJson .map | toRawJson .list | mustToJson .any
toPrettyJson .map | (fromJson (toJson .map)) | default "d" .any | empty .any | coalesce .any .s .n | all .any .s
any .any .t | ternary .s .t .b | ternary 1 2 .any | deepEqual .list .other | kindOf .any | kindIs "string" .any
int .any | int64 .n | atoi .t | float64 .any | add1 .i | add .i .n 2 | sub .i .any | div 100 .i | mod 100 .i
mul .i .i 3 | max .i .n | min .i .any | eq .s .t "" | eq .i 3 | ne .n .i | lt .n .i | gt (len .list) 1
and .any .s | or .any .t | not .any | index .map "a" | index .list 1 | trim .s | trim .any | trimAll "a " .s
trimPrefix .t .s | trimSuffix .t .s | upper .s | lower .s | contains .t .s | hasPrefix .t .s | hasSuffix .t .s
replace .t "__" .s | repeat (int .i) .t | repeat .i .t | indent 2 .s | nindent 3 .s | trunc (int .i) .s
substr (int .i) 4 .s | splitList .t .s | split "." .s | b64enc .s | b64dec (b64enc .s) | sha256sum .s
regexMatch "^[a-b]+\\d?" .s | regexFind "[0-9.]+" .s | regexFindAll "[a-z]" .s (int .i)
regexReplaceAll "(a+)(.)" .s "${2}$1" | regexReplaceAllLiteral "a*" .s "$1" | list .s .any | first .list
last .list | rest .list | initial .list | reverse .list | append .list .any | prepend .list .s | compact .list
without .list .any "a" | has .any .list | concat .list .other | concat .list .any | uniq .list | slice .list 1
until (int .i) | toStrings .list | sortAlpha .list | sortAlpha .any | join "," .list | join .t .any
dict "k" .any .t | get .map .t | hasKey .map .t | sortAlpha (keys .map) | sortAlpha (values .map)
pick .map "a" .t | omit .map "b" | dig "map" "a" "none" . | dig "any" "a" "none" . | semver .version
(semver .version).Minor | ge (semver .version).Patch 1 | (semver .version).Prerelease | semver .s
"#;

const BLOCKS: [&str; 5] = [
    "{{ range $i, $e := .list }}{{ if $i }}, {{ end }}{{ $e }}{{ else }}none{{ end }}",
    "{{- range $k, $v := .map }} {{ $k }}={{ $v }}{{ $.t }}\n {{- end -}} ",
    "{{ with .any }}{{ . }}{{ else }}{{ .s }}{{ end }}{{\" {{ quoted }} \"}}",
    "{{ $x := 0 }}{{ range .list }}{{ $x = add1 $x }}{{ if eq $x 2 }}{{ break }}{{ end }}{{ end }}{{ $x }}",
    "{{ .list | uniq | sortAlpha | join \",\" | quote }}",
];

fn inputs() -> impl Strategy<Value = Value> {
    let number = || {
        prop::sample::select(vec![
            0.0,
            1.0,
            3.0,
            -2.0,
            2.5,
            999_999.0,
            1e6,
            12_345_678.0,
            0.000_01,
        ])
    };
    let scalar = move || {
        prop_oneof![
            "[ab1]{0,2}".prop_map(Value::from),
            number().prop_map(Value::from),
            any::<bool>().prop_map(Value::from)
        ]
    };
    let list = move || prop::collection::vec(scalar(), 0..5).prop_map(Value::from);
    let map = move || prop::collection::btree_map("[ab<]", scalar(), 0..3).prop_map(|it| json!(it));
    let texts = ("[aab1A .<'\"\\n]{0,8}", "[ab1.]{0,1}");
    let version = "v?[01]\\.[0-2](\\.[0-2])?(-(0|eks\\.1|rc\\.2))?(\\+vmware\\.1)?";
    let bound = "(|=|!=|>|<|>=|<=|~|\\^) ?v?[01](\\.[0-2](\\.[0-2x])?|\\.x)?(-0|-rc\\.1)?";
    let range = prop::string::string_regex(&format!(
        "{bound}((, | | \\|\\| ){bound})?|0\\.[0-2] - 1\\.[0-2]|\\*"
    ))
    .unwrap();
    let rest = (
        number(),
        -2..5,
        any::<bool>(),
        list(),
        list(),
        map(),
        prop_oneof![scalar(), list(), map()],
    );
    (texts, version, range, rest).prop_map(|((s, t), version, range, (n, i, b, list, other, map, any))| {
        json!({"s": s, "t": t, "version": version, "range": range, "n": n, "i": i, "b": b, "list": list, "other": other, "map": map, "any": any})
    })
}

/// What Helm, whose engine is Go's with Sprig, prints for each case. `None` if any of them fails.
fn helm(program: &str, cases: &[(&str, &Value)]) -> Option<Vec<String>> {
    let chart = tempfile::tempdir().unwrap();
    let mut file = String::from("outputs:\n");
    for (at, (source, data)) in cases.iter().enumerate() {
        let data = BASE64.encode(data.to_string().as_bytes());
        file += &format!(
            "{{{{ define \"{at}\" }}}}{source}{{{{ end }}}}- x{{{{ include \"{at}\" (fromJson (b64dec \"{data}\")) | b64enc }}}}\n"
        );
    }
    std::fs::create_dir(chart.path().join("templates")).unwrap();
    std::fs::write(chart.path().join("templates/cases.yaml"), file).unwrap();
    std::fs::write(
        chart.path().join("Chart.yaml"),
        "{apiVersion: v2, name: cases, version: 1.0.0}",
    )
    .unwrap();
    let run = Command::new(program)
        .arg("template")
        .arg(chart.path())
        .output()
        .unwrap();
    let printed = String::from_utf8(run.stdout).unwrap();
    let decode = |line: &str| {
        String::from_utf8(BASE64.decode(line.strip_prefix("- x")?.as_bytes()).unwrap()).ok()
    };
    run.status
        .success()
        .then(|| printed.lines().filter_map(decode).collect())
}

#[test]
#[ignore = "needs helm"]
fn templates_give_what_helm_gives_and_fail_where_it_fails() {
    let found = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/tool"))
        .arg("helm")
        .output();
    let program = String::from_utf8(found.unwrap().stdout).unwrap();
    let expressions = EXPRESSIONS
        .trim()
        .lines()
        .flat_map(|line| line.split(" | "));
    let mut sources: Vec<_> = expressions.map(|it| format!("{{{{ {it} }}}}")).collect();
    sources.extend(BLOCKS.map(String::from));
    let (mut runner, strategy) = (TestRunner::deterministic(), inputs());
    let data: Vec<_> = (0..1500)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect();
    let cases = sources
        .iter()
        .flat_map(|source| data[..30].iter().map(move |it| (source.as_str(), it)));
    let ranges = data
        .iter()
        .map(|it| ("{{ semverCompare .range .version }}", it));

    let (mut working, mut ours, mut failing) = (Vec::new(), Vec::new(), Vec::new());
    for case in cases.chain(ranges) {
        match output(case.0, case.1) {
            Ok(text) => {
                working.push(case);
                ours.push(text);
            }
            Err(Fault::Fails(_)) => failing.push(case),
            Err(Fault::Unknown(cause)) => panic!("{case:?}: {cause}"),
        }
    }
    let Some(theirs) = helm(program.trim(), &working) else {
        let first = (0..working.len())
            .collect::<Vec<_>>()
            .partition_point(|end| helm(program.trim(), &working[..=*end]).is_some());
        panic!("only Helm fails on {:?}", working[first]);
    };
    assert_eq!(theirs.len(), ours.len());
    let differing = (0..ours.len()).filter(|at| ours[*at] != theirs[*at]);
    let differing: Vec<_> = differing
        .map(|at| {
            format!(
                "{} on {}: {:?}, not {:?}",
                working[at].0, working[at].1, ours[at], theirs[at]
            )
        })
        .collect();
    assert!(differing.is_empty(), "{}", differing.join("\n"));

    failing.dedup_by_key(|(source, _)| *source);
    assert!(failing.len() >= 10 && working.len() > 4000);
    for case in failing {
        assert_eq!(helm(program.trim(), &[case]), None, "{case:?}");
    }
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
        assert_eq!(format::from_yaml(text), Ok(expected), "{text}");
    }
    assert!(matches!(format::from_yaml("a: [b"), Err(Fault::Fails(_))));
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
    ] {
        let result = output(source, &json!({}));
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
        ("{{ with .a }}{{ $all := $ }}{{ end }}", &["", "a"]),
    ] {
        assert_eq!(Program::parse(source).reads(), expected, "{source}");
    }
}
