//! The init containers that run the operator's own image.

use serde_json::{Value, json};

use super::{Release, keys};
use crate::api::PodTemplate;

/// The user of the operator's image.
const USER: u32 = 65532;

pub fn is_helper(container: &str) -> bool {
    [keys::RACK_CONTAINER, keys::AGENT_CONTAINER].contains(&container)
}

impl Release {
    pub fn helper_image(&self) -> Option<String> {
        let spec = self.template.spec.unpack();
        let containers = spec.other.get("initContainers")?.as_array()?;
        let ours = |it: &&Value| it["name"].as_str().is_some_and(is_helper);
        containers.iter().find(ours)?["image"]
            .as_str()
            .map(String::from)
    }
}

/// Adds a container that meets the restricted Pod Security Standard, with a volume of its name.
pub(super) fn add(
    template: &mut PodTemplate,
    (name, image): (&str, &str),
    arguments: [&str; 2],
    (mut volume, mount_path): (Value, &str),
    resources: Value,
) {
    let mut security = json!({
        "runAsNonRoot": true,
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let pod_security = template.spec.other.get("securityContext");
    if pod_security.is_some_and(|context| context["runAsUser"] == 0) {
        security["runAsUser"] = USER.into();
    }
    volume["name"] = name.into();
    template.spec.append("volumes", volume);
    template.spec.append(
        "initContainers",
        json!({
            "name": name,
            "image": image,
            "args": arguments,
            "volumeMounts": [{"name": name, "mountPath": mount_path}],
            "resources": resources,
            "securityContext": security,
        }),
    );
}

/// A container's variables are fixed when it starts, and the zone is known only after scheduling,
/// so an init container holds the pod until the operator has written it.
pub(super) fn await_rack(template: &mut PodTemplate, image: &str) {
    let annotations =
        json!({"path": "annotations", "fieldRef": {"fieldPath": "metadata.annotations"}});
    let resources = json!({"cpu": "50m", "memory": "32Mi"});
    add(
        template,
        (keys::RACK_CONTAINER, image),
        ["await-rack", "/pod/annotations"],
        (json!({"downwardAPI": {"items": [annotations]}}), "/pod"),
        json!({"requests": resources, "limits": resources}),
    );
}
