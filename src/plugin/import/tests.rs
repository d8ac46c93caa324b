use anyhow::Result;
use clap::Parser;
use serde_json::{Value, json};

use super::source::Source;
use super::{Args, convert, documents, subject};
use crate::plugin::output::{Format, encode};

const DEPLOYMENT: &str = include_str!("../../../tests/import/deployment.yaml");
const STATEFUL_SET: &str = include_str!("../../../tests/import/statefulset.json");
const RUN: &str = "--mode run --profile librdkafka";
const GROUP_FROM_ENV: &str = "consumerGroupFromEnv: KAFKA_GROUP_ID";
const CPU_TRIGGER: &str = "    - type: cpu\n";

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    args: Args,
}

/// The first manifest, and its notes a line each.
fn import(input: impl AsRef<[u8]>, line: &str) -> Result<(Value, String)> {
    let args = Line::try_parse_from(["import"].into_iter().chain(line.split_whitespace()))?.args;
    let source = Source::of(documents::read(input.as_ref())?, None);
    let subjects = subject::select(&source, args.selector.as_ref(), &mut vec![])?;
    let (manifest, notes) = convert::convert(&source, &subjects[0], &args.options)?;
    Ok((manifest, notes.join("\n")))
}

fn edited(from: &str, to: &str) -> String {
    assert!(DEPLOYMENT.contains(from), "{from}");
    DEPLOYMENT.replace(from, to)
}

fn without(kind: &str) -> String {
    let documents = DEPLOYMENT.split("---\n");
    documents
        .filter(|it| !it.contains(&format!("\nkind: {kind}\n")))
        .collect::<Vec<_>>()
        .join("---\n")
}

fn with_trigger(metadata: &str) -> String {
    edited(
        CPU_TRIGGER,
        &format!("    - {{type: kafka, metadata: {{{metadata}}}}}\n{CPU_TRIGGER}"),
    )
}

#[track_caller]
fn assert_refused(input: &str, line: &str, phrase: &str) {
    let error = format!("{:#}", import(input, line).unwrap_err());
    assert!(
        error.contains(phrase) && !error.contains("hunter"),
        "{error}"
    );
}

fn printed(input: &str, line: &str) -> String {
    let (manifest, notes) = import(input, line).unwrap();
    format!("{}\n{notes}", encode(Format::Yaml, &manifest).unwrap())
}

#[test]
fn a_deployment_is_run_with_its_settings_and_all_else_is_named() {
    insta::assert_snapshot!(printed(DEPLOYMENT, RUN));
}

#[test]
fn a_stateful_set_is_run_under_another_name_with_its_claims() {
    insta::assert_snapshot!(printed(
        STATEFUL_SET,
        "sts/ledger --mode run --profile Java"
    ));
}

#[test]
fn the_agent_is_given_the_applications_timeout_and_its_variables_stay() {
    let (manifest, _) = import(DEPLOYMENT, "--mode run --profile Jvm").unwrap();

    let spec = &manifest["spec"];
    assert_eq!(
        spec["client"],
        json!({"profile": "Jvm", "sessionTimeout": "20s"})
    );
    let env = &spec["template"]["spec"]["containers"][0]["env"];
    assert_eq!(
        [&env[0]["name"], &env[1]["name"]],
        ["KAFKA_GROUP_ID", "KAFKA_SESSION_TIMEOUT_MS"]
    );
}

#[test]
fn the_modes_share_a_name_and_the_default_only_watches() {
    let [watch, scale, run] =
        ["", "--mode scale", RUN].map(|line| import(DEPLOYMENT, line).unwrap().0);

    assert!(watch["metadata"] == scale["metadata"] && scale["metadata"] == run["metadata"]);
    assert_eq!(
        watch["spec"]["client"],
        json!({"autoOffsetReset": "earliest"})
    );
    let mut expected = watch["spec"].clone();
    assert!(expected["template"].is_null() && expected["scaleTargetRef"].is_null());
    expected["scaleTargetRef"] = json!({"kind": "Deployment", "name": "orders"});
    assert_eq!(scale["spec"], expected);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16 = format!("\u{feff}{DEPLOYMENT}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let list = json!({"kind": "List", "items": documents::read(DEPLOYMENT.as_bytes()).unwrap()});
    let texts = [
        format!("\u{feff}{}", DEPLOYMENT.replace('\n', "\r\n")),
        format!("---\n# Source: empty.yaml\n---\n{DEPLOYMENT}---\n{DEPLOYMENT}---\n"),
        edited(
            "      metadata:\n        boot",
            "      metadata:\n        <<: {topic: overridden}\n        boot",
        ),
        list.to_string(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            import(bytes, RUN).unwrap(),
            import(DEPLOYMENT, RUN).unwrap()
        );
    }
}

#[test]
fn a_group_id_is_never_guessed() {
    let other_group = with_trigger("consumerGroup: audit, bootstrapServers: 'k:1'");
    let cases = [
        (without("ScaledObject"), "", "give --group-id"),
        (
            without("ConfigMap"),
            "",
            "no ConfigMap orders in the files; give --group-id",
        ),
        (
            without("Deployment"),
            "",
            "no Deployment orders in the files; give --group-id",
        ),
        (
            edited("$(STAGE).orders", "$(UNSET).orders"),
            "",
            "placeholder",
        ),
        (
            edited(GROUP_FROM_ENV, "consumerGroup: 007"),
            "",
            "put it in quotes",
        ),
        (
            edited(GROUP_FROM_ENV, "consumerGroup: '{{ .Values.group }}'"),
            "",
            "placeholder",
        ),
        (
            edited(GROUP_FROM_ENV, "consumerGroup: orders"),
            RUN,
            "KAFKA_GROUP_ID names another group",
        ),
        (
            DEPLOYMENT.into(),
            "--group-id orders",
            "the trigger has \"prod.orders\"",
        ),
        (other_group.clone(), "", "choose one with --group-id"),
    ];
    for (input, line, phrase) in cases {
        assert_refused(&input, line, phrase);
    }

    let (chosen, notes) = import(other_group, "--group-id audit").unwrap();
    assert_eq!(chosen["spec"]["kafka"], json!({"bootstrapServers": "k:1"}));
    assert!(notes.contains("triggers[0] is not carried over"), "{notes}");
}

#[test]
fn triggers_of_one_group_pool_their_topics_and_one_without_a_topic_stands_for_all() {
    let same = "consumerGroup: prod.orders, bootstrapServers: 'kafka.streams:9093'";
    let topics = |input: String| import(input, "").unwrap().0["spec"]["topics"].take();

    assert_eq!(
        topics(with_trigger(&format!("{same}, topic: a"))),
        json!(["a", "orders"])
    );
    assert_eq!(topics(with_trigger(same)), Value::Null);
    assert_refused(&with_trigger(same), RUN, "give --topic");
}

#[test]
fn a_workload_without_keda_keeps_its_count() {
    let line = format!("{RUN} --group-id prod.orders --topic orders --bootstrap-servers k:1");

    let spec = &import(without("ScaledObject"), &line).unwrap().0["spec"];

    assert_eq!(
        (&spec["replicas"], &spec["autoscaling"]),
        (&json!(3), &Value::Null)
    );
}

#[test]
fn no_secret_is_printed_wherever_it_is_kept() {
    let password = "{name: DB_PASSWORD, value: hunter2}";
    let from_variable = edited(
        "  secretTargetRef:\n",
        "  env: [{parameter: password, name: LOGIN}]\n  secretTargetRef:\n",
    );
    let inputs = [
        DEPLOYMENT.into(),
        edited("tls: enable", "password: hunter4"),
        edited("key: mechanism", "key: password"),
        edited(
            password,
            "{name: DATABASE, value: 'postgres://shop:hunter5@db/shop'}",
        ),
        edited(
            password,
            "{name: OPTIONS, value: 'Module required password=\"hunter6\";'}",
        ),
        from_variable.replace("DB_PASSWORD", "LOGIN"),
    ];
    for input in inputs {
        let text = printed(&input, RUN);
        assert!(!text.contains("hunter"), "{text}");
    }

    let from_secret = "valueFrom: {secretKeyRef: {name: kafka-login, key: user}}";
    assert_refused(
        &edited("value: $(STAGE).orders", from_secret),
        "",
        "nothing in a Secret is printed",
    );
    assert_refused(
        &edited("password: hunter3", "password: hunter3: x"),
        "",
        "line 48",
    );
}

#[test]
fn a_login_that_cannot_be_carried_over_is_named_and_never_weakened() {
    let cases = [
        (without("Secret"), "no Secret kafka-login in the files"),
        (
            without("TriggerAuthentication"),
            "no TriggerAuthentication kafka-login",
        ),
        (
            edited(
                "Ref: {name: kafka-login}",
                "Ref: {name: all, kind: ClusterTriggerAuthentication}",
            ),
            "--connection",
        ),
        (
            edited("tls: enable", "tls: enable\n        sasl: oauthbearer"),
            "--connection",
        ),
        (
            edited("tls: enable", "tls: 'true'\n        sasl: gssapi"),
            "TLS is turned on",
        ),
    ];
    for (input, phrase) in cases {
        let (manifest, notes) = import(&input, "").unwrap();
        let kafka = &manifest["spec"]["kafka"];
        assert!(
            kafka["tls"].is_object() && kafka["sasl"].is_null(),
            "{kafka}"
        );
        assert!(notes.contains(phrase), "{notes}");

        let (manifest, notes) = import(&input, "--connection main").unwrap();
        assert_eq!(manifest["spec"]["kafka"], json!({"connection": "main"}));
        assert!(!notes.contains(phrase), "{notes}");
    }
}

#[test]
fn a_field_that_is_unknown_today_is_named_too() {
    let input = edited("  pollingInterval: 15\n", "  future: {knob: 1}\n");

    assert!(
        import(input, "")
            .unwrap()
            .1
            .contains("spec.future.knob is not carried over")
    );
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let twice = format!("{DEPLOYMENT}---\n{}", edited("STAGE: prod", "STAGE: test"));
    let cases = [
        ("".into(), "", "there is no Deployment"),
        (
            "just words".into(),
            "",
            "document 1: is not a Kubernetes object",
        ),
        (
            DEPLOYMENT.into(),
            "sts/orders",
            "there is no StatefulSet orders",
        ),
        (
            DEPLOYMENT.into(),
            "--name 1st",
            "cannot name a ConsumerGroup",
        ),
        (
            STATEFUL_SET.into(),
            &*format!("{RUN} --name ledger"),
            "StatefulSet ledger has it",
        ),
        (
            edited("maxReplicaCount: 12", "maxReplicaCount: -1"),
            "",
            "spec.maxReplicaCount must be a whole number",
        ),
        (
            edited("cooldownPeriod: 120", "minReplicaCount: 13"),
            "",
            "not below minReplicaCount",
        ),
        (edited("streams:9093", "streams"), "", "is not host:port"),
        (
            edited("topic: orders", "topic: ^orders.*"),
            "",
            "is not a topic's name",
        ),
        (
            edited(
                "    name: orders\n  poll",
                "    {name: orders, kind: Cluster}\n  poll",
            ),
            "",
            "cannot be read",
        ),
        (twice, "", "several of ConfigMap orders"),
    ];
    for (input, line, phrase) in cases {
        assert_refused(&input, line, phrase);
    }
}
