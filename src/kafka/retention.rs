//! How long topics keep their messages.

use std::sync::Arc;

use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::DescribeConfigsRequest;
use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;
use kafka_protocol::messages::describe_configs_response::DescribeConfigsResult;

use super::wire::string;
use super::{Cluster, Error};
use crate::lag::Retention;

const TOPIC_RESOURCE: i8 = 2;
const POLICY: &str = "cleanup.policy";
const MILLIS: &str = "retention.ms";
const BYTES: &str = "retention.bytes";

impl Cluster {
    /// `None` for a topic whose configs the operator may not read.
    pub(super) async fn retention(
        &self,
        topics: &[Arc<str>],
    ) -> Result<Vec<(String, Option<Retention>)>, Error> {
        if topics.is_empty() {
            return Ok(vec![]);
        }
        let resource = |topic: &Arc<str>| {
            DescribeConfigsResource::default()
                .with_resource_type(TOPIC_RESOURCE)
                .with_resource_name(string(topic))
                .with_configuration_keys(Some([POLICY, MILLIS, BYTES].map(string).into()))
        };
        let resources = topics.iter().map(resource).collect();
        let request = DescribeConfigsRequest::default().with_resources(resources);
        let results = self.brokers.ask_any(&request, 4).await?.results;
        let outcome = |result: &DescribeConfigsResult| {
            let retention = match result.error_code.err() {
                None => Some(retention_in(result)),
                Some(ResponseError::TopicAuthorizationFailed) => None,
                Some(_) => return None,
            };
            Some((result.resource_name.to_string(), retention))
        };
        Ok(results.iter().filter_map(outcome).collect())
    }
}

fn retention_in(result: &DescribeConfigsResult) -> Retention {
    let value = |name: &str| {
        let config = result.configs.iter().find(|it| it.name.as_str() == name);
        config
            .and_then(|it| it.value.as_deref())
            .unwrap_or_default()
    };
    // No limit is written as -1.
    let deletes = value(POLICY).contains("delete");
    let limit = |name| value(name).parse::<u64>().ok().filter(|_| deletes);
    Retention {
        seconds: limit(MILLIS).map(|millis| millis as f64 / 1000.0),
        bytes: limit(BYTES),
        compacted: value(POLICY).contains("compact"),
    }
}
