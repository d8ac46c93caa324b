//! Granting and withdrawing Kafka's ACLs.

use kafka_protocol::messages::create_acls_request::AclCreation;
use kafka_protocol::messages::delete_acls_request::DeleteAclsFilter;
use kafka_protocol::messages::{
    ApiKey, CreateAclsRequest, CreateAclsResponse, DeleteAclsRequest, DeleteAclsResponse,
};

use super::broker::{Broker, text};

const LITERAL: i8 = 3;
const ALLOW: i8 = 3;

#[derive(Clone, Copy)]
pub enum Operation {
    Read = 3,
    Describe = 8,
    AlterConfigs = 11,
}

#[derive(Clone, Copy)]
pub enum Resource {
    Topic = 2,
    Group = 3,
}

impl Broker {
    pub fn grant(&self, user: &str, operation: Operation, resource: Resource, name: &str) {
        let acl = AclCreation::default()
            .with_resource_type(resource as i8)
            .with_resource_name(text(name))
            .with_resource_pattern_type(LITERAL)
            .with_principal(text(&format!("User:{user}")))
            .with_host(text("*"))
            .with_operation(operation as i8)
            .with_permission_type(ALLOW);
        let request = CreateAclsRequest::default().with_creations(vec![acl]);
        let reply: CreateAclsResponse = self.ask(ApiKey::CreateAcls, 2, request).unwrap();
        assert_eq!(reply.results[0].error_code, 0, "{reply:?}");
    }

    /// From everybody.
    pub fn withdraw(&self, operation: Operation, resource: Resource, name: &str) {
        let filter = DeleteAclsFilter::default()
            .with_resource_type_filter(resource as i8)
            .with_resource_name_filter(Some(text(name)))
            .with_pattern_type_filter(LITERAL)
            .with_principal_filter(None)
            .with_host_filter(None)
            .with_operation(operation as i8)
            .with_permission_type(ALLOW);
        let request = DeleteAclsRequest::default().with_filters(vec![filter]);
        let reply: DeleteAclsResponse = self.ask(ApiKey::DeleteAcls, 2, request).unwrap();
        assert!(
            !reply.filter_results[0].matching_acls.is_empty(),
            "{reply:?}"
        );
    }
}
