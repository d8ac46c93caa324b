//! The manifests that users copy are ones that the operator accepts.

use evenkeel::api::{ConsumerGroup, KafkaConnection};

#[test]
fn every_consumer_group_in_the_docs_is_valid() {
    let mut manifests = vec![std::fs::read_to_string("examples/orders.yaml").unwrap()];
    for client in ["console", "go", "python", "quarkus", "spring", "streams"] {
        manifests.push(
            std::fs::read_to_string(format!("examples/{client}/consumergroup.yaml")).unwrap(),
        );
    }
    for page in ["README.md", "docs/scaling.md"] {
        let text = std::fs::read_to_string(page).unwrap();
        let blocks = text
            .split("```")
            .filter_map(|block| block.strip_prefix("yaml\n"));
        manifests.extend(
            blocks
                .filter(|block| block.contains("kind: ConsumerGroup"))
                .map(String::from),
        );
    }

    assert_eq!(manifests.len(), 9);
    for manifest in manifests {
        let group: ConsumerGroup = yaml_serde::from_str(&manifest).unwrap();
        assert_eq!(group.validate(), Ok(()), "{manifest}");
    }
}

#[test]
fn the_security_pages_manifests_are_valid() {
    let page = std::fs::read_to_string("docs/security.md").unwrap();
    let mut blocks = page
        .split("```")
        .filter_map(|block| block.strip_prefix("yaml\n"));

    let group: ConsumerGroup = yaml_serde::from_str(blocks.next().unwrap()).unwrap();
    let connection: KafkaConnection = yaml_serde::from_str(blocks.next().unwrap()).unwrap();

    assert_eq!(
        (group.validate(), connection.spec.validate()),
        (Ok(()), Ok(()))
    );
}
