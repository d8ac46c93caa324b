//! The labels, annotations and other names that the operator puts on objects.

/// Label: the name of the ConsumerGroup.
pub const GROUP: &str = "evenkeel.dev/consumer-group";
/// Label: [`MAIN`] or [`RELIEF`].
pub const ROLE: &str = "evenkeel.dev/role";
pub const MAIN: &str = "main";
pub const RELIEF: &str = "relief";
/// Label: a relief pod's number.
pub const RELIEF_INDEX: &str = "evenkeel.dev/relief-index";
/// Label, in its place: the ordinal whose instance ids a relief pod shares.
pub const STANDS_IN_FOR: &str = "evenkeel.dev/stands-in-for";
/// Label from the StatefulSet controller: the pod's ordinal.
pub const POD_INDEX: &str = "apps.kubernetes.io/pod-index";
/// Label from the StatefulSet controller: the revision that the pod was made from.
pub const REVISION: &str = "controller-revision-hash";

/// Pod annotation: the digest of the template.
pub const RELEASE: &str = "evenkeel.dev/release";
/// Pod annotation: how its members share out partitions, as JSON.
pub const BALANCE: &str = "evenkeel.dev/balance";
/// Pod annotation: the containers that consume, separated by commas.
pub const CONSUMERS: &str = "evenkeel.dev/consumers";
/// Pod annotation: the zone of its node.
pub const RACK: &str = "evenkeel.dev/rack";
/// Pod annotation: present if its consumers wait for their cue.
pub const HANDS_OFF: &str = "evenkeel.dev/hands-off";
/// Pod annotation: what its consumers are to wait for.
pub const CUE: &str = "evenkeel.dev/cue";
/// Pod annotation: what a stand-in was made for, as JSON.
pub const ERRAND: &str = "evenkeel.dev/errand";
/// Pod annotation from `kubectl rollout restart`.
pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
/// StatefulSet annotation: the last release that worked, as JSON.
pub const LAST_GOOD: &str = "evenkeel.dev/last-good-release";
/// StatefulSet annotation: the digest of its `volumeClaimTemplates`.
pub const CLAIMS: &str = "evenkeel.dev/claims";
/// Annotation on every child: the digest of what was applied, which shows a dropped field.
pub const APPLIED: &str = "evenkeel.dev/applied";

/// The readiness gate's pod condition.
pub const JOINED: &str = "evenkeel.dev/joined";
/// The init container that waits for [`RACK`].
pub const RACK_CONTAINER: &str = "evenkeel-rack";
/// The init container that brings the Java agent, and the volume that it puts it in.
pub const AGENT_CONTAINER: &str = "evenkeel-agent";
