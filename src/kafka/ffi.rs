//! The admin calls that librdkafka has and the `rdkafka` crate does not wrap. The only unsafe code.
//!
//! Each call is queued without blocking. One thread per client takes the results off the queue and
//! hands each to the future that waits for it. librdkafka copies every argument during the call,
//! and everything reached from a result lives as long as its event.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{ptr, slice, thread};

use parking_lot::Mutex;
use rdkafka::bindings::*;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::{Offset, TopicPartitionList};
use tokio::sync::oneshot;

use super::REQUEST_TIMEOUT;
use crate::lag::PartitionId;

pub type Outcome<T> = Result<T, RDKafkaErrorCode>;

pub struct TopicDescription {
    pub name: Arc<str>,
    /// Each partition's index, and whether it has a leader.
    pub partitions: Outcome<Vec<(i32, bool)>>,
}

/// Negative where there is none.
pub type PartitionOffsets = HashMap<PartitionId, Outcome<i64>>;

struct Event(*mut rd_kafka_event_t);

// SAFETY: an event taken off its queue has one owner, and librdkafka ties it to no thread.
unsafe impl Send for Event {}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and every holder also holds the client.
        unsafe { rd_kafka_event_destroy(self.0) }
    }
}

struct Native<C: ConsumerContext> {
    /// With no `group.id` it joins nothing. It is a consumer because those can be polled for errors.
    client: BaseConsumer<C>,
    queue: *mut rd_kafka_queue_t,
    waiting: Mutex<HashMap<usize, oneshot::Sender<Event>>>,
}

// SAFETY: librdkafka's queues are safe to use from any thread.
unsafe impl<C: ConsumerContext> Send for Native<C> {}
// SAFETY: as above.
unsafe impl<C: ConsumerContext> Sync for Native<C> {}

impl<C: ConsumerContext> Drop for Native<C> {
    fn drop(&mut self) {
        // SAFETY: nobody else holds the queue, and the client, dropped after this, is still alive.
        unsafe { rd_kafka_queue_destroy(self.queue) }
    }
}

impl<C: ConsumerContext> Native<C> {
    /// Runs until the `Admin` is gone. The client is then destroyed here, since that blocks.
    fn deliver_results(self: Arc<Self>, admin: &Weak<AtomicUsize>) {
        while admin.strong_count() > 0 || Arc::strong_count(&self) > 1 {
            // SAFETY: the queue is alive.
            let event = unsafe { rd_kafka_queue_poll(self.queue, 250) };
            if !event.is_null() {
                let event = Event(event);
                // SAFETY: the event is alive. Its opaque value is a number, never dereferenced.
                let call = unsafe { rd_kafka_event_opaque(event.0) }.addr();
                if let Some(caller) = self.waiting.lock().remove(&call) {
                    // A caller that has gone away no longer wants it.
                    let _ = caller.send(event);
                }
            }
            while self.client.poll(Duration::ZERO).is_some() {}
        }
    }
}

pub struct Admin<C: ConsumerContext> {
    native: Arc<Native<C>>,
    calls: Arc<AtomicUsize>,
}

impl<C: ConsumerContext + 'static> Admin<C> {
    pub fn new(client: BaseConsumer<C>) -> std::io::Result<Self> {
        // SAFETY: the client is alive, and `Native` destroys the queue before it.
        let queue = unsafe { rd_kafka_queue_new(client.client().native_ptr()) };
        let native = Arc::new(Native {
            client,
            queue,
            waiting: Mutex::default(),
        });
        let calls = Arc::new(AtomicUsize::new(1));
        let (deliverer, admin) = (native.clone(), Arc::downgrade(&calls));
        thread::Builder::new()
            .name("kafka-results".into())
            .spawn(move || deliverer.deliver_results(&admin))?;
        Ok(Self { native, calls })
    }

    pub fn context(&self) -> &C {
        self.native.client.context()
    }

    /// `send` must queue exactly one request with the client, options and queue that it is given.
    async fn call(
        &self,
        send: impl FnOnce(*mut rd_kafka_t, *mut rd_kafka_AdminOptions_t, *mut rd_kafka_queue_t),
    ) -> Outcome<Event> {
        let call = self.calls.fetch_add(1, Ordering::Relaxed);
        let (caller, result) = oneshot::channel();
        self.native.waiting.lock().insert(call, caller);
        // SAFETY: the options live from `new` to `destroy`, and the error buffer has the stated size.
        unsafe {
            let client = self.native.client.client().native_ptr();
            let options =
                rd_kafka_AdminOptions_new(client, rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_ANY);
            let mut error = [0; 128];
            let timeout = REQUEST_TIMEOUT.as_millis() as i32;
            rd_kafka_AdminOptions_set_request_timeout(
                options,
                timeout,
                error.as_mut_ptr(),
                error.len(),
            );
            rd_kafka_AdminOptions_set_opaque(options, ptr::without_provenance_mut::<c_void>(call));
            send(client, options, self.native.queue);
            rd_kafka_AdminOptions_destroy(options);
        }
        let Ok(Ok(event)) = tokio::time::timeout(2 * REQUEST_TIMEOUT, result).await else {
            self.native.waiting.lock().remove(&call);
            return Err(RDKafkaErrorCode::OperationTimedOut);
        };
        // SAFETY: the event is alive.
        check(unsafe { rd_kafka_event_error(event.0) })?;
        Ok(event)
    }

    pub async fn describe_topics(&self, topics: &[String]) -> Outcome<Vec<TopicDescription>> {
        let names = topics
            .iter()
            .map(|topic| c_string(topic))
            .collect::<Outcome<Vec<_>>>()?;
        // SAFETY: the names outlive the collection, which lives from `of_topic_names` to `destroy`.
        let request = self.call(|client, options, queue| unsafe {
            let mut names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
            let collection =
                rd_kafka_TopicCollection_of_topic_names(names.as_mut_ptr(), names.len());
            rd_kafka_DescribeTopics(client, collection, options, queue);
            rd_kafka_TopicCollection_destroy(collection);
        });
        let event = request.await?;
        // SAFETY: the event is this call's result, and outlives all that is read from it.
        unsafe {
            let result = rd_kafka_event_DescribeTopics_result(event.0);
            let topics = list(|count| rd_kafka_DescribeTopics_result_topics(result, count));
            let partition = |&info: &*const rd_kafka_TopicPartitionInfo_t| {
                let leader = rd_kafka_TopicPartitionInfo_leader(info);
                (
                    rd_kafka_TopicPartitionInfo_partition(info),
                    !leader.is_null() && rd_kafka_Node_id(leader) >= 0,
                )
            };
            let describe = |&topic: &*const rd_kafka_TopicDescription_t| TopicDescription {
                name: text(rd_kafka_TopicDescription_name(topic)).into(),
                partitions: check_error(rd_kafka_TopicDescription_error(topic)).map(|()| {
                    list(|count| rd_kafka_TopicDescription_partitions(topic, count))
                        .iter()
                        .map(partition)
                        .collect()
                }),
            };
            Ok(topics.iter().map(describe).collect())
        }
    }

    /// `which` is `Offset::Beginning` or `Offset::End`, whose raw values are Kafka's own for those.
    pub async fn log_offsets(
        &self,
        partitions: &[PartitionId],
        which: Offset,
        read_committed: bool,
    ) -> Outcome<PartitionOffsets> {
        use rd_kafka_IsolationLevel_t::*;
        let partitions = partition_list(partitions, which)?;
        let isolation = if read_committed {
            RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED
        } else {
            RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED
        };
        // SAFETY: the list is alive during the call, and destroying a null error does nothing.
        let request = self.call(move |client, options, queue| unsafe {
            rd_kafka_error_destroy(rd_kafka_AdminOptions_set_isolation_level(
                options, isolation,
            ));
            rd_kafka_ListOffsets(client, partitions.ptr(), options, queue);
        });
        let event = request.await?;
        // SAFETY: the event is this call's result, and outlives all that is read from it.
        unsafe {
            let result = rd_kafka_event_ListOffsets_result(event.0);
            let infos = list(|count| rd_kafka_ListOffsets_result_infos(result, count));
            Ok(infos
                .iter()
                .map(|&info| offset(&*rd_kafka_ListOffsetsResultInfo_topic_partition(info)))
                .collect())
        }
    }
}

fn c_string(text: &str) -> Outcome<CString> {
    CString::new(text).map_err(|_| RDKafkaErrorCode::InvalidArgument)
}

fn partition_list(partitions: &[PartitionId], offset: Offset) -> Outcome<TopicPartitionList> {
    let mut list = TopicPartitionList::with_capacity(partitions.len());
    for partition in partitions {
        list.add_partition(&partition.topic, partition.index);
    }
    list.set_all_offsets(offset)
        .map_err(|_| RDKafkaErrorCode::InvalidArgument)?;
    Ok(list)
}

fn check(code: rd_kafka_resp_err_t) -> Outcome<()> {
    match code.into() {
        RDKafkaErrorCode::NoError => Ok(()),
        code => Err(code),
    }
}

// The functions below take pointers that are null or point into a live event.

unsafe fn check_error(error: *const rd_kafka_error_t) -> Outcome<()> {
    if error.is_null() {
        Ok(())
    } else {
        // SAFETY: it is not null.
        check(unsafe { rd_kafka_error_code(error) })
    }
}

unsafe fn text(text: *const c_char) -> String {
    if text.is_null() {
        String::new()
    } else {
        // SAFETY: librdkafka's strings end in a NUL.
        unsafe { CStr::from_ptr(text) }
            .to_string_lossy()
            .into_owned()
    }
}

unsafe fn list<'a, T>(get: impl FnOnce(*mut usize) -> *mut T) -> &'a [T] {
    let mut count = 0;
    let items = get(&raw mut count);
    if items.is_null() {
        &[]
    } else {
        // SAFETY: librdkafka has set `count` to the length of the array.
        unsafe { slice::from_raw_parts(items, count) }
    }
}

unsafe fn offset(element: &rd_kafka_topic_partition_t) -> (PartitionId, Outcome<i64>) {
    // SAFETY: the name lives as long as its element.
    let topic = unsafe { text(element.topic) }.into();
    let id = PartitionId {
        topic,
        index: element.partition,
    };
    (id, check(element.err).map(|()| element.offset))
}
