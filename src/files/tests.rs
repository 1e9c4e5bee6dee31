use std::fs;

use serde_json::json;

use super::*;

const HEAD: &str = "apiVersion: x.io/v1\nkind: Widget\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Object>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("f.yaml");
    fs::write(&path, bytes)?;
    read_all(&[path])
}

fn values(bytes: impl AsRef<[u8]>) -> Vec<Value> {
    read(bytes).unwrap().into_iter().map(|o| o.value).collect()
}

/// The error, from the file's name on.
fn error(bytes: impl AsRef<[u8]>) -> String {
    let error = format!("{:#}", read(bytes).err().expect("it was read"));
    error[error.find("f.yaml").unwrap()..].to_owned()
}

fn widget(name: &str) -> Value {
    json!({"apiVersion": "x.io/v1", "kind": "Widget", "name": name, "size": 3})
}

#[test]
fn every_way_of_saving_gives_the_same_objects() {
    let clean = format!("{HEAD}name: é\nsize: 3\n---\n{HEAD}name: b\nsize: 3\n");
    let (a, b) = (widget("é"), widget("b"));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [a, b]});
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let bare = "[{name: é, size: 3}, {name: b, size: 3}]";
    let saved: Vec<Vec<u8>> = vec![
        clean.clone().into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', "  # note\n\n").into(),
        clean.trim_end().into(),
        format!("\u{feff}{}", clean.replace("---\n", "---\n\u{feff}")).into(),
        format!("%YAML 1.1\n---\n# empty\n---\n{clean}...\n---\n").into(),
        [b"# caf\xe9\n", clean.as_bytes()].concat(),
        utf16(&format!("\u{feff}{clean}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{list}"), u16::to_be_bytes),
        format!("\u{feff}{list:#}").replace("  ", "\t").into(),
        format!("{a}{b}").replace('3', "3.0").into(),
        format!("{a}\n---\n{b}").into(),
        format!("[{a},{b}]").into(),
        format!("kind: List\nitems:\n- {list}").into(),
        format!("kind: List\nitems: &all [{a}, {b}]").into(),
        format!("kind: List\nitems:\n- &a {a}\n- <<: *a\n  name: b").into(),
        format!("apiVersion: x.io/v1\nitems: {bare}\nkind: WidgetList").into(),
    ];
    for bytes in saved {
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!(values(&bytes), [a.clone(), b.clone()], "{text}");
    }
}

/// The expected values are what `kubectl annotate --local -o json` 1.34 prints.
#[test]
fn scalars_and_merges_read_as_in_kubectl() {
    let cases = [
        (
            "[y, No, ON, yEs, 'yes']",
            json!([true, false, true, "yEs", "yes"]),
        ),
        ("[~, NULL, nULL, '']", json!([null, null, "nULL", ""])),
        (
            "[0755, 0o17, 089, -0x1f, 0b11]",
            json!([493, 15, 89, -31, 3]),
        ),
        (
            "[1_000, +1, 1.30, 3.0, 1e3, .5]",
            json!([1000, 1, 1.3, 3, 1000, 0.5]),
        ),
        (
            "[1e400, _1, +, inf, -inf]",
            json!(["1e400", "_1", "+", "inf", "-inf"]),
        ),
        (
            "[2024-01-02, 12:30, 1.2.3]",
            json!(["2024-01-02", "12:30", "1.2.3"]),
        ),
        (
            "[!!str 1, !!int '3', !x 1, !!binary aGk=]",
            json!(["1", 3, "1", "hi"]),
        ),
        (
            "{on: 1, 0x10: 2, a: 3, a: 4}",
            json!({"true": 1, "16": 2, "a": 4}),
        ),
        ("{a: 5, <<: {a: 1}}", json!({"a": 1})),
        (
            "{<<: [{a: 1}, {a: 2, b: 2}], b: 3}",
            json!({"a": 1, "b": 3}),
        ),
        ("{'<<': 1}", json!({"<<": 1})),
        ("|\r\n  x\r\n  y", json!("x\ny\n")),
        ("", json!(null)),
    ];
    for (text, expected) in cases {
        assert_eq!(
            values(format!("{HEAD}v: {text}"))[0]["v"],
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_broken_file_gets_its_place_and_cause() {
    let deep = format!("{}{}", "[".repeat(110), "]".repeat(110));
    let bomb: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    let cases = [
        (format!("{HEAD}a: b: c\n"), "f.yaml:3:5: not valid YAML"),
        (format!("{HEAD}a: *b\n"), "f.yaml:3:4: not valid YAML"),
        (
            format!("{HEAD}a: &a [*a]\n"),
            "f.yaml:3:8: this alias is inside",
        ),
        (
            format!("{HEAD}a: {{{{ .Values.a }}}}\n"),
            "a template yet to be",
        ),
        (
            format!("{HEAD}a: .inf\n"),
            "f.yaml:3:4: .inf has no JSON form",
        ),
        (
            format!("{HEAD}metadata: {{}}\n{HEAD}metadata: {{}}\n"),
            "f.yaml:4:1: apiVersion comes a second time",
        ),
        (
            format!("{HEAD}metadata: {{}}\nspec: {{}}\nkind: B\napiVersion: v1\n"),
            "f.yaml:5:1: kind comes a second time",
        ),
        (format!("{HEAD}<<: 1\n"), "f.yaml:3:1: `<<` takes a mapping"),
        (
            format!("{HEAD}---\nkind: A\n"),
            "f.yaml:4:1: this object has no apiVersion",
        ),
        (format!("{HEAD}a: {deep}"), "more than 100 levels"),
        (format!("{{\"a\": {deep}}}"), "more than 100 levels"),
        (
            format!("{HEAD}a0: &a0 x\n{bomb}"),
            "aliases expand to more than",
        ),
        (
            "{\"a\": 1,\n \"b\" 2".into(),
            "f.yaml:2:6: not valid JSON: expected `:`",
        ),
        ("words".into(), "f.yaml:1:1: expected an object"),
        ("kind:\u{a0}A".into(), "no-break space"),
        ("\0\0\0".into(), "f.yaml: not a text file"),
        ("# nothing\n---\n".into(), "f.yaml: no objects found"),
        ("kind: List\nitems: []".into(), "f.yaml: no objects found"),
    ];
    for (text, expected) in cases {
        assert!(error(&text).contains(expected), "{}", error(&text));
    }
}

#[test]
fn fields_are_found_in_lists_json_and_merges() {
    let yaml = "kind: List\r\nitems:\r\n- &first\r\n  apiVersion: v1\r\n  kind: A\r\n  é: {x: 1}\r\n\
        - apiVersion: v1\r\n  kind: B\r\n  spec:\r\n    <<: *first\r\n    pools:\r\n    - a\r\n\
        \x20   - size: 'two' # note\r\n- {apiVersion: v1, kind: C}\r\n";
    let json =
        "{\"items\": [{\"apiVersion\": \"v1\",\n\t\"kind\": \"A\", \"a\": [1, {\"b\": 2}]}]}";
    let cases = [
        (yaml, 0, "é/x", (6, 7, "x: 1")),
        (yaml, 1, "spec/pools/1/size", (13, 7, "size: 'two'")),
        (yaml, 1, "spec/pools/7", (11, 5, "pools:")),
        (yaml, 1, "spec/kind", (10, 5, "<<: *first")),
        (yaml, 1, "status", (7, 3, "")),
        (yaml, 2, "kind", (14, 20, "kind: C")),
        (json, 0, "a/1/b", (2, 25, "\"b\": 2")),
    ];
    for (text, object, path, expected) in cases {
        let path: Vec<_> = path.split('/').collect();
        let place = read(text).unwrap()[object].origin.locate(&path);
        assert_eq!(
            (place.line, place.column, &*place.text),
            expected,
            "{path:?}"
        );
    }
}

#[test]
fn folders_are_read_by_name_without_hidden_files_or_loops() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir(root.join("b")).unwrap();
    std::os::unix::fs::symlink(root, root.join("b/loop")).unwrap();
    for name in ["c.JSON", "a.yaml", "b/b.yml", ".hidden.yaml", "notes.txt"] {
        fs::write(root.join(name), widget(name).to_string()).unwrap();
    }
    let objects = read_all(&[root.to_owned()]).unwrap();
    let names: Vec<_> = objects.iter().map(|o| &o.value["name"]).collect();
    assert_eq!(names, ["a.yaml", "b/b.yml", "c.JSON"]);
}

proptest::proptest! {
    #[test]
    fn no_text_panics(text in r##"([\[\]{}:,&*!|>'"#?é \n\r\t-]|a|<<|items|---|: |- ){0,40}"##) {
        for object in read(format!("{HEAD}{text}")).into_iter().chain(read(&text)).flatten() {
            assert!(object.origin.locate(&["a", "0", "a"]).line > 0);
        }
    }
}

#[test]
fn a_large_state_is_streamed_to_the_same_objects_and_errors() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f.yaml");
    let streamed = |text: &str| {
        fs::write(&path, text).unwrap();
        let mut all = Vec::new();
        let mut keep = |object: Object| {
            all.push(object.value);
            Ok(())
        };
        stream::each(&path, &mut keep).map(|_| all)
    };
    let (a, b) = (widget("é"), widget("b"));
    for text in [
        format!("\u{feff}kind: List\r\nitems:\r\n- &a {a}\r\n- <<: *a\r\n  name: b"),
        format!("{HEAD}name: é\nsize: 3\n---\n\u{feff}{HEAD}name: b\nsize: 3\n"),
        json!({"items": [a, b], "kind": "List"})
            .to_string()
            .replace('3', "3.0"),
        format!("{a}\n[{b}]\n"),
    ] {
        assert_eq!(streamed(&text).unwrap(), [a.clone(), b.clone()], "{text}");
    }
    assert!(streamed(&format!("{{\"items\": [{a},")).is_err());

    // Each is cut into several pieces.
    let many: Vec<_> = (0..200)
        .map(|n| widget(&format!("{}{n}", "x".repeat(3000))))
        .collect();
    let each = |form: &dyn Fn(&Value) -> String| many.iter().map(form).collect::<String>();
    let entries = each(&|object| format!("- {object}\n"));
    let last = format!("{HEAD}name: b\nsize: 3\n");
    for text in [
        each(&|object| format!("{HEAD}size: 3\nname: {}\n---\n", object["name"])) + &last,
        format!("apiVersion: v1\nitems:\n{entries}kind: List\nmetadata: {{}}\n{last}"),
        format!("apiVersion: v1\nkind: List\nmetadata: {{}}\nitems:\n{entries}{last}"),
        format!(
            "kind: List\r\nitems:\r\n{}---\n{last}",
            each(&|object| format!("  - {object}\r\n"))
        ),
    ] {
        assert!(streamed(&text).unwrap() == [&many[..], std::slice::from_ref(&b)].concat());
    }
    let whole = streamed(&format!("{HEAD}items:\nrules:\n{entries}")).unwrap();
    assert!(whole.len() == 1 && whole[0]["rules"] == json!(many));
    assert!(streamed(&format!("{HEAD}text: '\nitems:\n{entries}'")).is_err());

    let padding = " ".repeat(5 << 20);
    fs::write(&path, format!("[{a},\n{b},\n  oops{padding}")).unwrap();
    let inputs = Inputs::find(std::slice::from_ref(&path)).unwrap();
    let error = inputs.stream(|_| Ok(())).unread[0].error().to_string();
    assert!(error.contains("f.yaml:3:3: not valid JSON"), "{error}");
}

#[test]
fn columns_do_not_depend_on_the_order_of_asking() {
    let file = FileText::new("f".into(), "éa é\né é".into());
    let columns = [4, 2, 6, 10, 7, 3].map(|at| file.place(at..at).column);
    assert_eq!(columns, [4, 2, 5, 3, 1, 3]);
}
