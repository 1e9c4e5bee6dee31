//! The HTML page in a real browser. A script added to its end uses it as a person would.

use std::process::Command;

use super::*;

const MARKUP: &str = "</script><img src=x onerror=document.title='run'><!--";

/// 1,000 clusters of one pool each. Every tenth pool has stalled, and the last is named in markup.
fn fleet() -> String {
    let templates =
        ["4.18.1", "4.18.3"].map(|runs| objects(&fixtures::hosted("4.18.3", "4.18.3", runs)));
    let mut items = Vec::new();
    for index in 1..=1000 {
        let mut pair = templates[usize::from(index % 10 != 0)].clone();
        let cluster = json!(format!("edge-{index}"));
        pair[0]["metadata"]["name"] = cluster.clone();
        pair[1]["spec"]["clusterName"] = cluster;
        pair[1]["metadata"]["name"] = json!(if index == 1000 {
            MARKUP.to_owned()
        } else {
            format!("pool-{index}")
        });
        items.extend(pair);
    }
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

#[test]
#[ignore = "needs Chromium"]
fn a_thousand_clusters_sort_and_filter_and_markup_stays_text() {
    let page = binary()
        .args(["audit", "--state=-", "-o", "html", &audit::later()])
        .run_with(&fleet())
        .stdout;
    let scratch = Scratch::new();
    let file = scratch.write(
        "fleet.html",
        format!("{page}<script>{}</script>", include_str!("page_driver.js")),
    );
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--dump-dom",
    ]);
    chromium.arg(format!(
        "--user-data-dir={}",
        scratch.path("profile").display()
    ));
    let dom = chromium
        .arg(format!("file://{}", file.display()))
        .run()
        .ok();

    let (_, seen) = dom
        .split_once("<body>SEEN ")
        .unwrap_or_else(|| panic!("the script failed: {:.2000}", dom));
    let seen = seen
        .split_once("</body>")
        .unwrap()
        .0
        .replace("&lt;", "<")
        .replace("&gt;", ">");
    assert_eq!(
        serde_json::from_str::<Value>(&seen).unwrap(),
        json!({
            "totals": ["1000", "0", "0", "100", "100", "0"],
            "atFirst": {"count": "2000 of 2000 objects", "rows": 250, "activity": "stalled"},
            "afterMore": 500,
            "ascending": ["edge-1", "edge-1", "edge-2"],
            "descending": "edge-1000",
            "byActivity": "1800 of 2000 objects",
            "byRule": "100 of 2000 objects",
            "byText": "1 of 2000 objects",
            "name": MARKUP,
            "nameIsInMessage": true,
            "images": 0,
            "requests": 0,
            "title": "Fleet audit · upgrade-guard",
        })
    );
}
