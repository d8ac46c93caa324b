//! Somebody at a shell, with kubectl, the plugin, and rights in one namespace only.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::cluster::Kind;
use crate::harness::command;
use crate::harness::scenario::{NAME, Scenario};

const ROLE_BINDING: Kind = ("rbac.authorization.k8s.io", "v1", "RoleBinding");

pub struct User(TempDir);

impl User {
    /// Bound to one of Kubernetes' own roles. The context `elsewhere` has another namespace.
    pub fn with_role(it: &Scenario, role: &str) -> Self {
        it.objects(("", "v1", "ServiceAccount"))
            .apply(role, json!({}));
        let subjects = json!([{"kind": "ServiceAccount", "name": role}]);
        let binding =
            json!({"roleRef": {"kind": "ClusterRole", "name": role}, "subjects": subjects});
        it.objects(ROLE_BINDING).apply(role, binding);

        let config = it.kubectl("config view --flatten --minify -o json");
        let mut config: Value = serde_json::from_str(&config).unwrap();
        let cluster = &config["clusters"][0]["name"];
        let context = |name, namespace: &str| json!({"name": name, "context": {"cluster": cluster, "user": role, "namespace": namespace}});
        config["contexts"] = json!([context("mine", &it.id), context("elsewhere", "default")]);
        config["current-context"] = "mine".into();
        config["users"] =
            json!([{"name": role, "user": {"token": it.kubectl(&format!("create token {role}"))}}]);

        let user = Self(TempDir::new().unwrap());
        std::fs::write(user.path("kubeconfig"), config.to_string()).unwrap();
        for name in ["kubectl-evenkeel", "kubectl_complete-evenkeel"] {
            symlink(env!("CARGO_BIN_EXE_kubectl-evenkeel"), user.path(name)).unwrap();
        }
        user
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn shell(&self, script: &str) -> Command {
        let path = format!(
            "{}:{}",
            self.0.path().display(),
            std::env::var("PATH").unwrap()
        );
        let mut bash = Command::new("bash");
        bash.args(["-euo", "pipefail", "-c", script])
            .current_dir(&self.0)
            .env("KUBECONFIG", self.path("kubeconfig"))
            .env("PATH", path)
            .env("TERM", "xterm");
        for colour in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
            bash.env_remove(colour);
        }
        bash
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        command::run(&mut self.shell(script))
    }

    /// What it complained of.
    #[track_caller]
    pub fn fail(&self, script: &str) -> String {
        let output = self.shell(script).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{script}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

/// The first shell block under a heading of a page, about the scenario's group in place of `orders`.
pub fn documented(page: &str, heading: &str) -> String {
    let (_, section) = page.split_once(&format!("# {heading}\n")).expect(heading);
    let (_, block) = section.split_once("```sh\n").expect(heading);
    block.split_once("```").unwrap().0.replace("orders", NAME)
}
