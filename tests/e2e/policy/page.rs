//! The board in a real browser. A script added to its end uses it as a person would.

use std::process::Command;

use super::*;

const MARKUP: &str = "</script><img src=x onerror=document.title='run'><!--";
const NOW: &str = "2031-01-01T12:00:00Z";

/// 1,000 clusters of one pool each. The first 100 are in a stage whose name is markup, and ten of
/// them have stalled. The last is queued, and has markup wherever text can be.
fn fleet() -> String {
    let templates =
        ["4.18.1", "4.18.3"].map(|runs| objects(&fixtures::hosted("4.18.3", "4.18.3", runs)));
    let mut items = Vec::new();
    for index in 1..=1000 {
        let mut pair = templates[usize::from(index > 100 || index % 10 != 0)].clone();
        let name = match index {
            1000 => MARKUP.replace('/', ""),
            _ => format!("edge-{index}"),
        };
        let namespace = if index <= 100 { "early" } else { "late" };
        pair[1]["spec"]["clusterName"] = json!(name);
        for object in &mut pair {
            object["metadata"] = json!({"name": name, "namespace": namespace});
        }
        items.extend(pair);
    }
    let freeze = json!({"until": "2031-02-01T00:00:00Z", "reason": MARKUP});
    let policies = [
        policy(
            MARKUP,
            json!({"scope": {"namespaces": ["early"]}, "limits": {"clustersAtOnce": 12}}),
        ),
        policy(
            "a-late",
            json!({"scope": {"namespaces": ["late"]}, "after": {"policy": MARKUP, "soak": "36h"}, "freezes": [freeze]}),
        ),
    ];
    items.extend(policies.map(|policy| serde_json::from_str::<Value>(&policy).unwrap()));
    let queued = json!({"asks": MARKUP, "since": "2031-01-01T10:30:00Z", "rule": MARKUP, "waitsFor": MARKUP});
    let row = json!({"cluster": format!("HostedCluster late/{}", MARKUP.replace('/', "")), "time": NOW, "queued": queued});
    items.push(json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "upgrade-guard-queue"},
        "data": {"queue.json": json!({"format": 1, "rows": [row]}).to_string()},
    }));
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

#[test]
fn the_page_is_written_through_a_link() {
    let scratch = Scratch::new();
    let (served, link) = (scratch.write("www/index.html", ""), scratch.path("link"));
    std::os::unix::fs::symlink(&served, &link).unwrap();
    let mut status = binary();
    status.args(["status", "--state=examples/state", "--page"]);
    status.arg(link).run().ok();
    assert_holds(
        &std::fs::read_to_string(served).unwrap(),
        &["Fleet rollouts"],
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_board_shows_a_thousand_clusters_keeps_its_filter_over_a_reload_and_runs_no_markup() {
    let (scratch, fleet) = (Scratch::new(), fleet());
    let file = scratch.path("fleet.html");
    let mut status = binary();
    status.args(["status", "--state=-", "--now", NOW, "--page"]);
    status.arg(&file).run_with(&fleet).ok();
    let page = std::fs::read_to_string(&file).unwrap();
    let mut audit = binary();
    audit.args(["audit", "--state=-", "--now", NOW, "-o", "html"]);
    assert!(
        audit.run_with(&fleet).stdout == page,
        "the two commands give different pages"
    );

    let driver = include_str!("page_driver.js");
    scratch.write("fleet.html", format!("{page}<script>{driver}</script>"));
    let mut chromium = Command::new("timeout");
    chromium.args(["180", "chromium"]);
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
    ]);
    chromium.args(["--virtual-time-budget=25000", "--dump-dom"]);
    chromium.arg(format!(
        "--user-data-dir={}",
        scratch.path("profile").display()
    ));
    let dom = chromium
        .arg(format!("file://{}", file.display()))
        .run()
        .ok();

    let (_, seen) = (dom.split_once("<body>SEEN "))
        .unwrap_or_else(|| panic!("the script failed, or the page never reloaded: {dom:.2000}"));
    let (seen, name) = (
        seen.split_once("</body>").unwrap().0,
        MARKUP.replace('/', ""),
    );
    assert_eq!(
        serde_json::from_str::<Value>(&seen.replace("&lt;", "<").replace("&gt;", ">")).unwrap(),
        json!({
            "totals": ["1000", "10", "0", "0", "1", "989"],
            "sections": ["Stalled", "Stages", "Slots, windows and freezes", "Queue", "Findings"],
            "stages": [format!("{MARKUP}goes first"), format!("a-lateafter {MARKUP} · soak 1d12h")],
            "firstOfEachStage": ["edge-10", name],
            "stalledFor": "NodePool edge-10: no progress for over 1h",
            "slots": [10, 12],
            "isFreezeShown": true,
            "queue": [name, MARKUP, "1h30m", format!("{MARKUP} {MARKUP}")],
            "rows": [16, 108],
            "byState": "10 of 1000",
            "byText": "1 of 1000",
            "images": 0,
            "requests": 0,
            "afterReload": {"count": "1 of 1000", "unfolded": 1, "title": "Fleet rollouts · upgrade-guard"},
        })
    );
}
