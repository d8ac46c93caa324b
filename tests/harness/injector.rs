//! An admission webhook that puts a container first in a namespace's pods, as a service mesh does.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::cluster::{Kind, Objects};
use super::https;
use super::pki::KeyPair;

const WEBHOOKS: Kind = (
    "admissionregistration.k8s.io",
    "v1",
    "MutatingWebhookConfiguration",
);

pub struct Injector(String);

impl Injector {
    pub fn start(namespace: &str, container: Value) -> Self {
        let authority = KeyPair::authority("injector");
        let patch = json!([{"op": "add", "path": "/spec/containers/0", "value": container}]);
        let patch = BASE64_STANDARD.encode(patch.to_string());
        let url = https::serve(&authority, move |request| {
            let mut review: Value = serde_json::from_slice(&request.body).unwrap();
            let uid = review["request"].take()["uid"].take();
            review["response"] =
                json!({"uid": uid, "allowed": true, "patchType": "JSONPatch", "patch": patch});
            (200, review)
        });
        let webhook = json!({
            "name": "injector.e2e.evenkeel.dev",
            "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(authority.certificate)},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        });
        Objects::new(WEBHOOKS, None).apply(namespace, json!({"webhooks": [webhook]}));
        Self(namespace.to_owned())
    }
}

impl Drop for Injector {
    fn drop(&mut self) {
        Objects::new(WEBHOOKS, None).delete(&self.0);
    }
}
