//! Templates and their YAML, against Helm, whose engine is Go's with Sprig.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use data_encoding::BASE64;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::super::functions::BY_NAME;
use super::{Budget, Fault, output, yaml};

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
html .s .any | js .s .n | urlquery .any .any | hello | len .any | index .s 0 | index (split "." .s) "_9" | le .s .t
lt (add 1 2) 4 | eq .any .any | call .any | fail .s | typeOf .any | typeOf (add 1) | typeIs "float64" .any
typeIsLike "semver.Version" (semver .version) | typeOf (keys .map) | typeOf (chunk 2 .list) | deepCopy .any
printf "%s %d %v" .any .any .any | printf "%-6.2f|%+d|%08.3f|%e|%g|%.2g" .n (int .i) .n .n .n .n | printf .format .any
printf "%[2]v %[1]q %T" .s .any | printf "%5.2s|%X|%c|%o|%b|%4.3d" .s .s 65 (int .i) 5 (int .i) | printf "%v" .s .any nil
quote .odd | upper .odd | lower .odd | title .odd | toJson .odd | trim .odd | toJson (divf .n 1e9) | toJson (mulf .n 1e16)
toJson (rest .list) | toJson (concat .list) | toJson (regexFindAll "a" .s -1) | mustToPrettyJson .list
mustFromJson (toJson .any) | mustFromJson .s | int .number | float64 .number | atoi .number | toDecimal .number
until (add 1 1) | indent (add 1 1) .s | trunc 2.0 .s | trunc .n .s | get (split "." .s) "_0" | add1f .n | addf .n 0.1 0.2
subf .n .i 0.1 | mulf .n 0.7 .i | divf .n .i | maxf .n .any | minf .n .any | ceil .n | floor .any | round .n (int .i)
round (divf .n 3) 2 0.9 | untilStep (int .i) 3 2 | untilStep 5 (int .i) -2 | seq (int .i) | seq 2 (int .i)
seq 0 (int .i) 6 | seq 6 (int .i) 0 | duration (int64 .n) | duration .number | splitn .t (int .i) .s | plural .s .t (int .i)
title .words | untitle .words | swapcase .words | nospace .words | initials .words | snakecase .words | kebabcase .words
camelcase .words | abbrev (int (add .i 3)) .words | abbrevboth (int (mul .i 2)) (int (add .i 5)) (repeat 2 .words)
wrap (int .i) .words | wrapWith (int .i) .t .words | b32enc .s | b32dec (b32enc .s) | sha1sum .s | sha512sum .s | adler32sum .s
regexMatch .pattern .odd | mustRegexMatch .pattern .s | regexSplit .pattern .s (int .i) | regexFindAll .pattern .words -1
regexReplaceAll .pattern .odd "<$0>" | regexQuoteMeta .words | base .path | dir .path | clean .path | ext .path | isAbs .path
urlParse .url | urlJoin (urlParse .url) | urlJoin (dict "scheme" .t "host" .t "path" .path "fragment" .words) | urlJoin .map
chunk (int (max .i 1)) .list | set .map .t .any | unset .map .t | pluck "a" .map .tree | sortAlpha (keys .map .tree)
merge .tree .branches .map | mergeOverwrite .tree .branches | (semver .version).IncMinor | (semver .version).IncPatch
(semver .version).IncMajor.Major | (semver .version).Compare (semver "1.1.0") | (semver .version).LessThan (semver "1.1")
(semver .version).Original | (semver .version).Metadata | (semver .version).Other | toJson (semver .version)
semverCompare .range .version | semverCompare .s .version
"#;

const BLOCKS: [&str; 13] = [
    "{{ range $i, $e := .list }}{{ if $i }}, {{ end }}{{ $e }}{{ else }}none{{ end }}",
    "{{- range $k, $v := .map }} {{ $k }}={{ $v }}{{ $.t }}\n {{- end -}} ",
    "{{ with .any }}{{ . }}{{ else }}{{ .s }}{{ end }}{{\" {{ quoted }} \"}}",
    "{{ $x := 0 }}{{ range .list }}{{ $x = add1 $x }}{{ if eq $x 2 }}{{ break }}{{ end }}{{ end }}{{ $x }}",
    "{{ .list | uniq | sortAlpha | join \",\" | quote }}",
    "{{ $d := dict }}{{ $same := $d }}{{ range $k, $v := .map }}{{ $_ := set $d (upper $k) $v }}{{ end }}{{ $same }}",
    "{{ $copy := deepCopy .tree }}{{ $_ := mergeOverwrite $copy .branches }}{{ $copy }} {{ .tree }}",
    "{{ range .any }}{{ if . }}{{ continue }}{{ end }}-{{ end }}{{ range $n := (int .i) }}{{ $n }}{{ end }}",
    "{{ with $x := .t }}{{ $x }}{{ else with .any }}{{ . }}{{ else }}-{{ end }}{{ if .b }}a{{ else if .t }}b{{ end }}",
    "{{ .s.length }}",
    "{{ .s | .t }}",
    "{{ if .b }}{{ $x := 1 }}{{ end }}{{ $x }}",
    "{{ if false }}{{ uper .s }}{{ end }}",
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
    let map = move || {
        prop::collection::btree_map("[ab<]", scalar(), 0..3).prop_map(|fields| json!(fields))
    };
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
    let tree = move || {
        prop::collection::btree_map(
            "[abc]",
            prop_oneof![scalar(), list(), map(), Just(Value::Null)],
            0..4,
        )
        .prop_map(|tree| json!(tree))
    };
    let more = (
        "[aabAB12 _.$-]{0,12}",
        "[aé߷ßİ \u{a0}\u{2028}\u{301}\t\x07\x7f1_]{0,6}",
        "-?((0x|0b)[0189]{1,3}|[0189]{1,3}(\\.0)?)",
        "(/|/|\\.|\\.\\.|a|b\\.c| ){0,6}",
        "(https?://(me(:pw)?@)?(a\\.example|\\[::1\\])(:80|:x)?|mailto:|)(/x|/a%20b|/%zz|y)?(\\?q=1)?(#f%21)?",
        prop::sample::select(vec![
            "",
            "a*",
            "\\w+",
            "\\b",
            "[^\\s.]",
            "(?i)A",
            "[[:upper:]&]",
            "a{2}|{",
            "\\d*$",
            "(",
            "[a",
            "(?=a)",
        ]),
        "a?%[-+0]?5?(\\.1)?[vsdtfz]?",
        (tree(), tree()),
    );
    (texts, version, range, rest, more).prop_map(|((s, t), version, range, (n, i, b, list, other, map, any), more)| {
        let (words, odd, number, path, url, pattern, format, (tree, branches)) = more;
        json!({"words": words, "odd": odd, "number": number, "path": path, "url": url, "pattern": pattern, "format": format,
            "tree": tree, "branches": branches, "s": s, "t": t, "version": version, "range": range, "n": n, "i": i, "b": b, "list": list, "other": other, "map": map, "any": any})
    })
}

/// What Helm, whose engine is Go's with Sprig, prints for each case. Otherwise the first that fails.
fn helm(cases: &[(&str, &Value)]) -> Result<Vec<String>, String> {
    static PROGRAM: LazyLock<String> = LazyLock::new(|| {
        let found = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/tool"))
            .arg("helm")
            .output();
        String::from_utf8(found.unwrap().stdout).unwrap()
    });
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
    let run = Command::new(PROGRAM.trim())
        .arg("template")
        .arg(chart.path())
        .output()
        .unwrap();
    let printed = String::from_utf8(run.stdout).unwrap();
    let decode = |line: &str| {
        String::from_utf8(BASE64.decode(line.strip_prefix("- x")?.as_bytes()).unwrap()).ok()
    };
    match run.status.success() {
        true => Ok(printed.lines().filter_map(decode).collect()),
        false => Err(String::from_utf8_lossy(&run.stderr).into()),
    }
}

/// The expressions, each also under its function's other names, and each function on any values.
fn sources() -> Vec<String> {
    let written = || {
        EXPRESSIONS
            .trim()
            .lines()
            .flat_map(|line| line.split(" | "))
    };
    let mut expressions: BTreeSet<_> = written().map(String::from).collect();
    for (name, entry) in BY_NAME.iter() {
        let Some((names, count, _)) = entry.function else {
            continue;
        };
        let calls = written().filter_map(|call| {
            let (first, arguments) = call
                .trim_start_matches('(')
                .split_once(' ')
                .unwrap_or((call, ""));
            let opened = if call.starts_with('(') { "(" } else { "" };
            names
                .split(' ')
                .any(|known| known == first)
                .then(|| format!("{opened}{name} {arguments}"))
        });
        let calls: Vec<_> = calls.collect();
        assert!(
            !calls.is_empty() || ["keys", "values"].contains(name),
            "no expression calls {name}"
        );
        expressions.extend(calls);
        // Helm has its own `fromJson`, and Go gives a map's keys and values in any order.
        if names.starts_with(name) && !["fromJson", "keys", "values"].contains(name) {
            expressions.insert(format!(
                "{name} {}",
                [".any", ".second", ".any"][..count.unwrap_or(2)].join(" ")
            ));
        }
    }
    let actions = expressions
        .into_iter()
        .map(|call| format!("{{{{ {call} }}}}"));
    actions.chain(BLOCKS.map(String::from)).collect()
}

#[test]
#[ignore = "needs helm"]
fn every_function_gives_what_helm_gives_and_fails_where_it_fails() {
    let (mut runner, strategy, sources) = (TestRunner::deterministic(), inputs(), sources());
    let mut data: Vec<_> = (0..1500)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect();
    for at in 1..data.len() {
        data[at - 1]["second"] = data[at]["any"].clone();
    }
    // Each expression gets inputs of its own.
    let cases = sources.iter().enumerate().flat_map(|(at, source)| {
        data[at % 20 * 60..][..60]
            .iter()
            .map(move |input| (source.as_str(), input))
    });
    let ranges = data
        .iter()
        .map(|input| ("{{ semverCompare .range .version }}", input));

    let (mut working, mut ours, mut failing, mut unknown) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for case in cases.chain(ranges) {
        match output(case.0, case.1) {
            Ok(text) => {
                working.push(case);
                ours.push(text);
            }
            Err(Fault::Fails(_)) => failing.push(case),
            Err(_) => unknown += 1,
        }
    }
    let mut wrong = Vec::new();
    let by_batch = working.chunks(2000).zip(ours.chunks(2000));
    for (cases, ours) in by_batch {
        match helm(cases) {
            Ok(theirs) => {
                assert_eq!(theirs.len(), ours.len());
                let differing = (0..ours.len()).filter(|at| ours[*at] != theirs[*at]);
                wrong.extend(
                    differing
                        .map(|at| (cases[at], format!("{:?}, not {:?}", ours[at], theirs[at]))),
                );
            }
            Err(error) => {
                let named = error
                    .rsplit("executing \"")
                    .next()
                    .and_then(|rest| rest.split('"').next()?.parse().ok());
                wrong.push((cases[named.unwrap_or(0usize)], error));
            }
        }
    }
    // Helm stops at the first error, so each takes a run of its own.
    failing.dedup_by_key(|(source, _)| *source);
    let accepted = failing
        .iter()
        .filter_map(|case| Some((*case, format!("only Helm gives {:?}", helm(&[*case]).ok()?))));
    wrong.extend(accepted);

    wrong.dedup_by_key(|((source, _), _)| *source);
    let line = |((source, input), fault): &((&str, &Value), String)| {
        let fields = input.as_object().unwrap().iter();
        let read: Vec<_> = fields
            .filter(|(name, _)| source.contains(&format!(".{name} ")))
            .map(|(_, field)| field.to_string())
            .collect();
        format!("{source} on {}: {fault}", read.join(", "))
    };
    assert!(
        wrong.is_empty(),
        "{}",
        wrong.iter().map(line).collect::<Vec<_>>().join("\n")
    );
    assert!(
        failing.len() > 120 && working.len() > 15_000 && unknown < working.len() / 100,
        "{} {} {unknown}",
        failing.len(),
        working.len()
    );
}

#[test]
#[ignore = "needs helm"]
fn output_is_read_as_helm_reads_yaml() {
    let texts = [
        "a: |\n  text",
        "a: |\n  text\n",
        "a: |\n  text\n\n",
        "a: |-\n  text\n",
        "a: >\n  one\n  two",
        "a: |+\n  text\n  ",
        "a: 1\n---\nb: [",
        "---\na: 1\n---\n",
        "y: n\nn: tRUE\non: Off",
        "a: [08, 010, 0x1F, 1_000, 1e3, 1.30, .5, 1:30, 0o7]",
        "a: \"x\"# c\nb: [1]# d",
        "a: [\n1,\n2\n]",
        "a: \"one\ntwo\"",
        "a: 2026-01-02",
        "a: <no value>",
        "a: b: c",
        "a: [b",
        "a:\n\t- 1",
        "a: @b",
        "a: *b",
        "a: &b {c: 1}\nd: {<<: *b, e: 2}",
        "a: 1\na: 2",
        "a: {b:1}",
        "a: map[b:1 c:2]",
        "a: [b c]",
        "a: - b",
        "a:\n- b\n - c",
        "a: 1\n b: 2",
        "a: 'it''s'",
        "a: \"\\q\"",
        "a: !!str 1",
        "a: {{ b }}",
        "a: %b",
    ];
    let data = texts.map(|text| json!({"text": text}));
    let theirs = helm(
        &data
            .each_ref()
            .map(|text| ("{{ fromYaml .text | toJson }}", text)),
    )
    .unwrap();
    let theirs = theirs
        .iter()
        .map(|json| serde_json::from_str::<Value>(json).unwrap());
    let theirs = theirs.map(|value| Some(value).filter(|value| value["Error"].is_null()));
    let ours = texts.map(|text| (text, yaml::output(text, &Budget::for_review()).unwrap()));
    let wrong: Vec<_> = ours
        .into_iter()
        .zip(theirs)
        .filter(|((_, ours), theirs)| ours != theirs)
        .collect();
    assert_eq!(wrong, []);
}
