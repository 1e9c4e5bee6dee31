//! The Helm chart renders what the kustomizations do, and each of its options takes effect.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Output, Run, kustomize, objects, repository, tool};

fn template(namespace: &str, values: &str) -> Output {
    let mut helm = Command::new(tool("helm"));
    helm.args([
        "template",
        "release",
        "--namespace",
        namespace,
        "--set",
        values,
    ]);
    helm.arg(repository("manifests/chart")).run()
}

/// By `Kind/name`, less what only one of the two tools adds.
fn by_name(objects: Vec<Value>) -> BTreeMap<String, Value> {
    let objects = objects
        .into_iter()
        .filter(|object| object["kind"] != "Namespace");
    let named = objects.map(|object| {
        let (kind, name) = (&object["kind"], &object["metadata"]["name"]);
        (
            format!("{}/{}", kind.as_str().unwrap(), name.as_str().unwrap()),
            object,
        )
    });
    named.collect()
}

fn chart(namespace: &str, values: &str) -> BTreeMap<String, Value> {
    by_name(objects(&template(namespace, values).ok()))
}

fn webhooks(rendered: &BTreeMap<String, Value>) -> impl Iterator<Item = &Value> {
    let lists = rendered
        .values()
        .filter_map(|object| object["webhooks"].as_array());
    lists.flatten()
}

#[test]
fn the_chart_equals_the_kustomizations() {
    for (folder, values) in [
        ("manifests", ""),
        ("manifests/overlays/warn", "mode=warn"),
        ("manifests/overlays/audit", "mode=audit"),
        ("manifests/overlays/fail-open", "failurePolicy=Ignore"),
        ("certs/cert-manager", "certificate.source=cert-manager"),
        (
            "tests/e2e/install/composed",
            "mode=audit,certificate.source=cert-manager,networkPolicy.enabled=true,\
             serviceMonitor.enabled=true,alerts.enabled=true",
        ),
    ] {
        let (mut chart, mut base) = (chart("upgrade-guard", values), by_name(kustomize(folder)));
        base.remove("ConfigMap/upgrade-guard-dashboard");
        if let Some(alerts) = base.get_mut("PrometheusRule/upgrade-guard") {
            alerts["metadata"]["labels"] = json!({"app.kubernetes.io/name": "upgrade-guard"});
        }
        assert!(chart.keys().eq(base.keys()), "{folder}: {:?}", chart.keys());
        for (name, object) in &mut chart {
            let base = base.get_mut(name).unwrap();
            // A strategic merge moves the entry that it patches to the front.
            for object in [&mut *object, &mut *base] {
                if let Some(Value::Array(webhooks)) = object.get_mut("webhooks") {
                    webhooks.sort_by_key(|webhook| webhook["name"].to_string());
                }
            }
            assert_eq!(object, base, "{folder}: {name}");
        }
    }
}

#[test]
fn only_enforce_mode_fails_closed() {
    for (values, closed) in [
        ("", 1),
        ("mode=warn", 0),
        ("mode=audit", 0),
        ("failurePolicy=Ignore", 0),
    ] {
        let rendered = chart("upgrade-guard", values);
        let failing = webhooks(&rendered).filter(|webhook| webhook["failurePolicy"] != "Ignore");
        assert_eq!(failing.count(), closed, "{values}");
    }
}

#[test]
fn the_service_leads_to_the_ports_that_the_guard_opens() {
    let rendered = chart("upgrade-guard", "hostNetwork=true,port=9443,probePort=9444");
    let service = &rendered["Service/upgrade-guard"]["spec"];
    let template = &rendered["Deployment/upgrade-guard"]["spec"]["template"];
    let container = &template["spec"]["containers"][0];
    let target = |port: &Value| {
        let find = |list: &Value, key, value| {
            let mut entries = list.as_array().unwrap().iter();
            entries.find(|entry| entry[key] == value).unwrap().clone()
        };
        let name = find(&service["ports"], "port", port.clone())["targetPort"].take();
        find(&container["ports"], "name", name)["containerPort"].take()
    };
    assert_eq!(service["selector"], template["metadata"]["labels"]);
    assert_eq!(template["spec"]["hostNetwork"], true);
    for webhook in webhooks(&rendered) {
        assert_eq!(target(&webhook["clientConfig"]["service"]["port"]), 9443);
    }
    assert_eq!(target(&json!(8080)), 9444);
    let arguments = container["args"].as_array().unwrap();
    assert!(arguments.contains(&json!("--listen=0.0.0.0:9443")));
    assert!(arguments.contains(&json!("--probe-listen=0.0.0.0:9444")));
}

#[test]
fn a_release_stays_in_its_namespace() {
    let values =
        "certificate.source=cert-manager,serviceMonitor.enabled=true,networkPolicy.enabled=true";
    let rendered = chart("platform", values);
    assert!(rendered.contains_key("ServiceMonitor/upgrade-guard"));
    assert!(rendered.contains_key("NetworkPolicy/upgrade-guard"));
    let text = serde_json::to_string(&rendered).unwrap();
    assert!(!text.contains(r#""namespace":"upgrade-guard""#));
    assert!(text.contains("upgrade-guard.platform.svc"));
    assert!(text.contains(r#"inject-ca-from":"platform/upgrade-guard""#));
}

#[test]
fn a_certificate_from_elsewhere_needs_no_secret_rights() {
    let reads_secrets = |rendered: &BTreeMap<_, Value>| {
        let mut rules = rendered.values().map(|object| object["rules"].to_string());
        rules.any(|rules| rules.contains(r#""secrets""#))
    };
    assert!(reads_secrets(&chart("upgrade-guard", "")));

    let openshift = chart("upgrade-guard", "certificate.source=openshift");
    assert!(!reads_secrets(&openshift));
    let annotation = |object: &str, key: &str| {
        openshift[object]["metadata"]["annotations"][format!("service.beta.openshift.io/{key}")]
            .clone()
    };
    assert_eq!(
        annotation("Service/upgrade-guard", "serving-cert-secret-name"),
        "upgrade-guard-serving"
    );
    assert_eq!(
        annotation(
            "MutatingWebhookConfiguration/upgrade-guard",
            "inject-cabundle"
        ),
        "true"
    );

    let own = chart(
        "upgrade-guard",
        "certificate.source=secret,certificate.ca=PEM",
    );
    assert!(!reads_secrets(&own));
    assert!(webhooks(&own).all(|webhook| webhook["clientConfig"]["caBundle"] == "UEVN"));
}

#[test]
fn what_production_adds_reaches_its_place_and_leaves_the_selectors_alone() {
    let digest = format!("sha256:{}", "a".repeat(64));
    let values = format!(
        "image.digest={digest},commonLabels.team=infra,podLabels.tier=admission,\
         podLabels.app\\.kubernetes\\.io/name=other,podAnnotations.note=pod,\
         serviceAccount.annotations.role=guard,affinity.podAntiAffinity.x=y,\
         topologySpreadConstraints[0].topologyKey=rack,podSecurityContext.runAsUser=1234,\
         securityContext.readOnlyRootFilesystem=false,extraArgs[0]=--cert-rotation=24h,\
         extraEnv[0].name=TZ,extraEnv[0].value=UTC,certificate.source=cert-manager,\
         serviceMonitor.enabled=true,serviceMonitor.interval=15s,alerts.enabled=true,\
         alerts.labels.release=prometheus,networkPolicy.enabled=true,\
         networkPolicy.webhookFrom[0].ipBlock.cidr=10.0.0.0/28"
    );
    let rendered = chart("upgrade-guard", &values);
    for (name, object) in &rendered {
        assert_eq!(object["metadata"]["labels"]["team"], "infra", "{name}");
    }
    let selector = json!({"app.kubernetes.io/name": "upgrade-guard"});
    let labels =
        json!({"app.kubernetes.io/name": "upgrade-guard", "team": "infra", "tier": "admission"});
    let (pod, container) = ("/spec/template/spec", "/spec/template/spec/containers/0");
    for (kind, parent, field, expected) in [
        ("Service", "/spec", "selector", selector.clone()),
        ("Deployment", "/spec", "selector/matchLabels", selector),
        ("Deployment", "/spec/template", "metadata/labels", labels),
        (
            "Deployment",
            "/spec/template",
            "metadata/annotations/note",
            json!("pod"),
        ),
        ("Deployment", pod, "affinity/podAntiAffinity/x", json!("y")),
        (
            "Deployment",
            pod,
            "topologySpreadConstraints",
            json!([{"topologyKey": "rack"}]),
        ),
        ("Deployment", pod, "securityContext/runAsUser", json!(1234)),
        (
            "Deployment",
            pod,
            "securityContext/runAsNonRoot",
            json!(true),
        ),
        (
            "Deployment",
            container,
            "securityContext/readOnlyRootFilesystem",
            json!(false),
        ),
        (
            "Deployment",
            container,
            "securityContext/capabilities/drop",
            json!(["ALL"]),
        ),
        (
            "Deployment",
            container,
            "image",
            json!(format!("upgrade-guard@{digest}")),
        ),
        (
            "Deployment",
            container,
            "args/4",
            json!("--cert-rotation=24h"),
        ),
        (
            "Deployment",
            container,
            "env/2",
            json!({"name": "TZ", "value": "UTC"}),
        ),
        (
            "ServiceAccount",
            "/metadata",
            "annotations/role",
            json!("guard"),
        ),
        (
            "ServiceMonitor",
            "/spec",
            "endpoints/0/interval",
            json!("15s"),
        ),
        (
            "PrometheusRule",
            "/metadata",
            "labels/release",
            json!("prometheus"),
        ),
        (
            "NetworkPolicy",
            "/spec/ingress/0",
            "from/0/ipBlock/cidr",
            json!("10.0.0.0/28"),
        ),
        (
            "NetworkPolicy",
            "/spec/ingress/1",
            "from/0/podSelector/matchLabels/app.kubernetes.io~1name",
            json!("prometheus"),
        ),
    ] {
        let found =
            rendered[&format!("{kind}/upgrade-guard")].pointer(&format!("{parent}/{field}"));
        assert_eq!(found, Some(&expected), "{kind} {field}");
    }
    assert!(
        !chart("upgrade-guard", "priorityClassName=high")
            .contains_key("ResourceQuota/upgrade-guard")
    );
}

#[test]
fn bad_values_are_refused_by_name() {
    for (values, cause) in [
        ("mode=enforcing", "mode"),
        ("replica=3", "replica"),
        ("port=443", "port"),
        ("image.digest=latest", "digest"),
        ("hostNetwork=true", "port 10250 is the kubelet's"),
        ("certificate.source=secret", "certificate.ca must hold"),
    ] {
        let output = template("upgrade-guard", values);
        assert!(
            !output.succeeded() && output.stderr.contains(cause),
            "{output:#?}"
        );
    }
}

#[test]
fn the_manifests_name_this_version() {
    let deployment = &chart("upgrade-guard", "")["Deployment/upgrade-guard"];
    let image = &deployment["spec"]["template"]["spec"]["containers"][0]["image"];
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(
        *image,
        format!("upgrade-guard:{version}"),
        "run scripts/generate"
    );
}
