//! The client against servers that are old, faulty or not Kafka at all.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::FutureExt;
use kafka_protocol::messages::list_offsets_response::{
    ListOffsetsPartitionResponse, ListOffsetsTopicResponse,
};
use kafka_protocol::messages::metadata_response::{
    MetadataResponseBroker, MetadataResponsePartition, MetadataResponseTopic,
};
use kafka_protocol::messages::offset_fetch_response::{
    OffsetFetchResponsePartition, OffsetFetchResponseTopic,
};
use kafka_protocol::messages::{
    ApiKey, FindCoordinatorResponse, ListOffsetsResponse, MetadataRequest, MetadataResponse,
    OffsetFetchResponse, SaslAuthenticateRequest, SaslAuthenticateResponse, SaslHandshakeRequest,
    SaslHandshakeResponse, TopicName,
};

use super::mock::{Asked, serve};
use super::offsets::Bound;
use super::wire::{MAX_RESPONSE_BYTES, string};
use super::{Access, AwsKeys, Cluster, Clusters, Error, Login, Password};
use crate::api::PasswordMechanism;
use crate::lag::PartitionId;

const HOST: &str = "127.0.0.1";

fn access(port: i32, login: Option<Login>) -> Result<Access, Error> {
    Ok(Access {
        origin: "spec.kafka".into(),
        bootstrap: vec![format!("{HOST}:{port}")],
        login,
        ..Access::default()
    })
}

fn client(port: i32, login: Option<Login>) -> Arc<Cluster> {
    Clusters::default().connect(&access(port, login))
}

fn scram(password: &str) -> Option<Login> {
    Some(Login::Password(Password {
        mechanism: PasswordMechanism::ScramSha256,
        username: "evenkeel".into(),
        password: password.into(),
    }))
}

fn orders(index: i32) -> PartitionId {
    let topic = "orders".into();
    PartitionId { topic, index }
}

async fn failure(cluster: &Cluster) -> Error {
    cluster.layout(&["orders".into()]).await.err().unwrap()
}

/// A broker that gives `reply` only when it is asked about a topic.
async fn with_metadata(reply: impl Fn(&Asked) -> Vec<u8> + Send + Sync + 'static) -> Arc<Cluster> {
    let port = serve(move |asked| match asked.api {
        ApiKey::Metadata if asked.request::<MetadataRequest>().topics != Some(vec![]) => {
            reply(asked)
        }
        _ => asked.greeting(),
    });
    client(port.await, None)
}

/// Each partition of `orders` is led by the broker at that port.
fn metadata(leaders: &[i32]) -> MetadataResponse {
    let mut topic = MetadataResponseTopic::default().with_name(Some(TopicName(string("orders"))));
    let mut response = MetadataResponse::default();
    for (index, &port) in (0..).zip(leaders) {
        let partition = MetadataResponsePartition::default().with_partition_index(index);
        topic.partitions.push(partition.with_leader_id(port.into()));
        let broker = MetadataResponseBroker::default().with_node_id(port.into());
        response
            .brokers
            .push(broker.with_host(string(HOST)).with_port(port));
    }
    response.brokers.dedup();
    response.with_topics(vec![topic])
}

#[test]
fn a_client_is_shared_only_between_equal_credentials() {
    let clusters = Clusters::default();
    let [first, same, other] =
        ["a", "a", "b"].map(|password| clusters.connect(&access(1, scram(password))));

    assert!(Arc::ptr_eq(&first, &same) && !Arc::ptr_eq(&first, &other));
}

#[tokio::test]
async fn a_server_that_is_not_kafka_is_named() {
    let replies: [&[u8]; 3] = [
        b"HTTP/1.1 400 Bad Request\r\n\r\n",
        b"\0\0\0\x0a\0\0\0\0\0\0\x7f\xff\xff\xff",
        b"\0\0\0\0",
    ];
    for reply in replies {
        let port = serve(move |_| reply.to_vec()).await;

        let error = failure(&client(port, None)).await;

        let expected = format!(
            "spec.kafka.bootstrapServers: {HOST}:{port}: the answer is not Kafka's protocol"
        );
        assert_eq!(error, Error::Unreachable(expected));
    }
}

/// Unbounded, the first would reserve over a gigabyte, and the second fill some 400 MB.
#[tokio::test]
async fn an_answer_that_would_exhaust_memory_is_refused() {
    const FULL: usize = MAX_RESPONSE_BYTES as usize - 100;
    /// A varint for 100,000 elements.
    const MANY: &[u8] = b"\xa1\x8d\x06";
    let false_count = [&b"\0\0\0\0\xff\xff\xff\x07"[..], &vec![0xff; FULL]].concat();
    let tagged_partition = [&[0; 14][..], b"\x01\x01\x01\x01\x00\x00"].concat();
    let topic = [
        b"\0\0\x02t\0",
        MANY,
        &tagged_partition.repeat(100_000),
        &[0; 5],
    ]
    .concat();
    let dense = [
        &b"\0\0\0\0\x01\0\0\0\0\0\x09"[..],
        &topic.repeat(8),
        &[0; 5],
    ]
    .concat();

    for (body, cause) in [
        (false_count, "garbled"),
        (dense, "too large"),
        (vec![0; FULL + 200], "too large"),
    ] {
        let error = failure(&*with_metadata(move |asked| asked.answer_bytes(&body)).await).await;

        assert!(error.to_string().ends_with(cause), "{error}");
    }
}

#[tokio::test]
async fn a_group_has_at_most_so_many_partitions() {
    let with = |count| with_metadata(move |asked| asked.answer(metadata(&vec![asked.port; count])));

    let layout = with(20_000).await.layout(&["orders".into()]).await.unwrap();
    let error = failure(&*with(20_001).await).await;

    assert_eq!(layout.partitions.len(), 20_000);
    assert!(
        error.to_string().contains("over 20000 partitions"),
        "{error}"
    );
}

#[tokio::test]
async fn a_silent_leader_hides_only_its_own_partitions_and_is_waited_for_once() {
    let silent = serve(|_| vec![]).await;
    let port = serve(move |asked| match asked.api {
        ApiKey::Metadata => {
            let request: MetadataRequest = asked.request();
            assert!(!request.allow_auto_topic_creation || request.topics == Some(vec![]));
            asked.answer(metadata(&[asked.port, silent]))
        }
        ApiKey::ListOffsets => {
            let partition = ListOffsetsPartitionResponse::default().with_offset(7);
            let topic = ListOffsetsTopicResponse::default().with_name(TopicName(string("orders")));
            asked.answer(
                ListOffsetsResponse::default()
                    .with_topics(vec![topic.with_partitions(vec![partition])]),
            )
        }
        _ => asked.greeting(),
    });
    let cluster = client(port.await, None);
    let layout = cluster.layout(&["orders".into()]).await.unwrap();
    let read = || cluster.log_offsets(&layout, Bound::Start);

    let first = read().await.unwrap();
    let again = tokio::time::timeout(super::REQUEST_TIMEOUT / 2, read())
        .map(Result::unwrap)
        .await;

    for offsets in [first, again.unwrap()] {
        assert_eq!(Vec::from_iter(offsets.known), [(orders(0), 7)]);
        assert_eq!(
            offsets.fault,
            Some(Error::no_answer().at(&format!("{HOST}:{silent}")))
        );
    }
}

#[tokio::test]
async fn commits_are_read_from_a_broker_that_takes_one_group_a_request() {
    let port = serve(|asked| match asked.api {
        ApiKey::FindCoordinator => asked.answer(
            FindCoordinatorResponse::default()
                .with_host(string(HOST))
                .with_port(asked.port),
        ),
        ApiKey::OffsetFetch => {
            let partition = OffsetFetchResponsePartition::default().with_committed_offset(42);
            let topic = OffsetFetchResponseTopic::default().with_name(TopicName(string("orders")));
            asked.answer(
                OffsetFetchResponse::default()
                    .with_topics(vec![topic.with_partitions(vec![partition])]),
            )
        }
        _ => asked.greeting(),
    });

    let commits = client(port.await, None).commits("shop").await.unwrap();

    assert_eq!(commits[&orders(0)].0, 42);
}

#[tokio::test]
async fn a_coordinator_is_remembered_only_while_its_group_is_read() {
    let searches = Arc::new(AtomicUsize::new(0));
    let counted = searches.clone();
    let port = serve(move |asked| match asked.api {
        ApiKey::FindCoordinator => {
            counted.fetch_add(1, Ordering::Relaxed);
            let found = FindCoordinatorResponse::default().with_host(string(HOST));
            asked.answer(found.with_port(asked.port))
        }
        ApiKey::OffsetFetch => asked.answer(OffsetFetchResponse::default()),
        _ => asked.greeting(),
    });
    let cluster = client(port.await, None);

    for expected in [1, 2] {
        let _interest = cluster.coordinators.interest_in("shop");
        cluster.commits("shop").await.unwrap();
        cluster.commits("shop").await.unwrap();

        assert_eq!(searches.load(Ordering::Relaxed), expected);
    }
}

/// A broker that takes `mechanism`, and lets `judge` answer each step of a login.
async fn with_login(
    mechanism: &'static str,
    judge: impl Fn(&str) -> SaslAuthenticateResponse + Send + Sync + 'static,
) -> i32 {
    serve(move |asked| match asked.api {
        ApiKey::SaslHandshake => {
            assert_eq!(
                asked.request::<SaslHandshakeRequest>().mechanism.as_str(),
                mechanism
            );
            asked.answer(SaslHandshakeResponse::default())
        }
        ApiKey::SaslAuthenticate => {
            let message = asked.request::<SaslAuthenticateRequest>().auth_bytes;
            asked.answer(judge(str::from_utf8(&message).unwrap()))
        }
        _ => asked.greeting(),
    })
    .await
}

#[tokio::test]
async fn a_scram_server_can_neither_crash_nor_occupy_the_operator() {
    for challenge in [
        "r=NONCEx,s=c2FsdA==,i=4000000000",
        "r=NONCEx,s",
        "r=NONCEx,,",
        "",
    ] {
        let port = with_login("SCRAM-SHA-256", move |first| {
            let nonce = first.split_once(",r=").unwrap().1;
            SaslAuthenticateResponse::default()
                .with_auth_bytes(challenge.replace("NONCE", nonce).into())
        });

        let error = failure(&client(port.await, scram("secret"))).await;

        assert_eq!(
            error.reason(),
            "AuthenticationFailed",
            "{challenge}: {error}"
        );
    }
}

#[tokio::test]
async fn msk_gets_a_signed_login_and_its_refusal_is_not_quoted() {
    let logins = Arc::new(AtomicUsize::new(0));
    let counted = logins.clone();
    let port = with_login("AWS_MSK_IAM", move |message| {
        counted.fetch_add(1, Ordering::Relaxed);
        let login: serde_json::Value = serde_json::from_str(message).unwrap();
        let is_known =
            login["host"] == HOST && login["x-amz-credential"].to_string().contains("GOOD/");
        let response =
            SaslAuthenticateResponse::default().with_error_code(if is_known { 0 } else { 58 });
        response.with_error_message(Some(string(message)))
    })
    .await;
    let signed_by = |id: &str| {
        let keys = Some(AwsKeys {
            id: id.into(),
            secret: "secret".into(),
            session_token: Some("session-token".into()),
        });
        let region = "eu-west-1".into();
        client(port, Some(Login::AwsMskIam { region, keys }))
    };

    let accepted = signed_by("GOOD").layout(&[]).await;
    let error = failure(&signed_by("OTHER")).await;

    assert!(accepted.is_ok());
    assert_eq!(
        (error.reason(), logins.load(Ordering::Relaxed)),
        ("AuthenticationFailed", 2)
    );
    assert!(!error.to_string().contains("session-token"), "{error}");
}
