//! `kubectl evenkeel`, run through kubectl by users who have one namespace.

use std::fs::{File, read_to_string};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::cluster::{CONSUMER_GROUP, condition};
use crate::harness::membership::Protocol;
use crate::harness::scenario::NAME;
use crate::setup::{assert_mentions, group};
use crate::user::User;

fn on_terminal(command: &str) -> String {
    format!("script -qec 'stty rows 40 cols 100; {command}' /dev/null")
}

#[test]
fn an_editor_restarts_pins_and_follows_rollouts() {
    let mut it = group(Protocol::Classic)
        .with(json!({"replicas": 2}))
        .started();
    let user = User::with_role(&it, "edit");
    let live = || it.journal.count(|run| run.is_live());

    let progress = user
        .run("kubectl evenkeel restart app; kubectl evenkeel rollout status app --timeout 100s");
    assert!(
        it.journal.runs()[..2].iter().all(|run| !run.is_live()),
        "{progress}"
    );
    assert_eq!((live(), it.membership().members.len()), (2, 2));
    assert_mentions(&progress, "1 of 2 pods updated");

    assert_mentions(&user.run("kubectl evenkeel pin app"), "pinned at 2");
    user.run("kubectl evenkeel pin kcg/app 0; kubectl evenkeel rollout status app --timeout 100s");
    assert_eq!((live(), it.membership().members.len()), (0, 0));
    assert_mentions(&user.run("kubectl evenkeel status app"), "pinned at 0");
    user.run("kubectl evenkeel unpin app");
    it.wait_settled("v1", 2);

    it.deploy(it.app("v2").crashing());
    assert_mentions(
        &user.fail("kubectl evenkeel rollout status app --timeout 100s"),
        "BadRelease",
    );
    it.assert_each_message_processed_once();
}

#[test]
fn a_viewer_gets_the_status_with_kubectls_habits() {
    let it = group(Protocol::Classic)
        .with(json!({"replicas": 1}))
        .started();
    let user = User::with_role(&it, "view");
    it.wait("the table of pods", || {
        it.status()["pods"][0]["partitions"] == 6
    });

    let screen = user.run("kubectl evenkeel status app");
    for phrase in ["1 of 1 consuming", "6 partitions", "app-0   Reading"] {
        assert_mentions(&screen, phrase);
    }
    assert_mentions(
        &user.run("KUBECONFIG=absent:kubeconfig kubectl evenkeel status"),
        "app    Consuming",
    );
    let elsewhere = format!(
        "KUBECONFIG=/nowhere kubectl evenkeel status app --kubeconfig kubeconfig --context elsewhere -n {}",
        it.id
    );
    for format in ["json", "yaml"] {
        let object: Value =
            yaml_serde::from_str(&user.run(&format!("{elsewhere} -o {format}"))).unwrap();
        assert_eq!(condition(&object, "Ready")["status"], "True");
    }

    let refusals = [
        (
            "status other",
            "Error from server (NotFound): consumergroups.evenkeel.dev \"other\" not found",
        ),
        ("rollout status other", "(NotFound)"),
        ("status -A", "Error from server (Forbidden)"),
        ("status --watch --context elsewhere", "(Forbidden)"),
        ("restart app", "(Forbidden)"),
        ("pin app 0", "(Forbidden)"),
        ("pin app 1001", "1001 is not in"),
    ];
    for (arguments, phrase) in refusals {
        assert_mentions(&user.fail(&format!("kubectl evenkeel {arguments}")), phrase);
    }

    assert!(!screen.contains('\x1b'));
    assert!(
        user.run(&on_terminal("kubectl evenkeel status app"))
            .contains("\x1b[")
    );
    assert!(
        !user
            .run(&on_terminal("NO_COLOR=1 kubectl evenkeel status app"))
            .contains('\x1b')
    );
    let (_, closed) = std::io::pipe().unwrap();
    let unread = user
        .shell("kubectl evenkeel status app")
        .stdout(closed)
        .output()
        .unwrap();
    assert_eq!(
        (unread.status.code(), &*unread.stderr),
        (Some(141), &[][..])
    );

    let completions = [
        ("rollout status ''", "app\n:4"),
        ("status --context elsewhere ''", ":4"),
        ("status --context=e", "elsewhere\n:4"),
        ("unp", "unpin\t"),
    ];
    for (words, offer) in completions {
        let offered = user.run(&format!("kubectl __complete evenkeel {words}"));
        assert!(offered.starts_with(offer), "{words}: {offered}");
    }

    let watch = "exec kubectl evenkeel status app --watch";
    let watches = [("piped", watch.into()), ("drawn", on_terminal(watch))].map(|(name, script)| {
        let mut shell = user.shell(&script);
        shell.stdin(Stdio::piped()).stderr(Stdio::null());
        shell
            .stdout(File::create(user.path(name)).unwrap())
            .spawn()
            .unwrap()
    });
    let frames = || ["piped", "drawn"].map(|name| read_to_string(user.path(name)).unwrap());
    let show = |phrase| frames().iter().all(|frames| frames.contains(phrase));
    it.wait("a first frame", || show("1 of 1 consuming"));
    it.kubectl("scale kcg app --replicas=2");
    it.wait("a frame with the change", || show("2 of 2 consuming"));
    assert_eq!(
        frames().map(|frames| frames.contains("\x1b[2J")),
        [false, true]
    );
    it.objects(CONSUMER_GROUP).delete(NAME);
    for mut watch in watches {
        it.wait("the watch to end with its group", || {
            watch.try_wait().unwrap().is_some()
        });
        assert_eq!(watch.wait().unwrap().code(), Some(1));
    }
}
