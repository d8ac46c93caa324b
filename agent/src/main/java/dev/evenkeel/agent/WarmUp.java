package dev.evenkeel.agent;

import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Does ahead of a hand-off whatever a first poll needs and the group does not notice. */
final class WarmUp {
  private static final Duration TIMEOUT = Duration.ofSeconds(1);
  private static final int MOST_TOPICS = 20;
  private static final String BYTES = "org.apache.kafka.common.serialization.ByteArrayDeserializer";
  private static final String[] GROUP_REQUESTS = {
    "JoinGroup", "SyncGroup", "Heartbeat", "ConsumerGroupHeartbeat", "OffsetCommit",
    "OffsetsForLeaderEpoch",
  };
  private static final String[] GROUP_CLASSES = {
    "clients.consumer.ConsumerPartitionAssignor",
    "clients.consumer.internals.AbstractCoordinator",
    "clients.consumer.internals.ConsumerCoordinator",
    "clients.consumer.internals.ConsumerProtocol",
    "common.message.ConsumerProtocolAssignment",
    "common.message.ConsumerProtocolSubscription",
  };

  private final AtomicBoolean codeIsCold = new AtomicBoolean(true);

  /** Requests are short and repeated, so that a release or a wakeup never waits long. */
  void run(Member member, Client client, BooleanSupplier wanted) {
    try {
      Map<?, ?> ends = null;
      while (ends == null && wanted.getAsBoolean()) {
        ends = connect(member, client);
      }
      if (ends == null) {
        Agent.log("not fully warm: Kafka did not answer in time");
      } else if (wanted.getAsBoolean() && codeIsCold.getAndSet(false)) {
        loadGroupClasses(client);
        fetchOneRecord(member, client, ends);
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError error) {
      Agent.log("not fully warm: " + (error.getCause() == null ? error : error.getCause()));
    }
  }

  /** Connects to the coordinator and the leaders. Returns the partitions' ends, or null if late. */
  private static Map<?, ?> connect(Member member, Client client)
      throws ReflectiveOperationException {
    try {
      Set<Object> partitions = new HashSet<>();
      for (Object topic : member.topics.stream().limit(MOST_TOPICS).toArray()) {
        partitions.addAll(client.partitionsOf((String) topic, TIMEOUT));
      }
      client.committed(partitions, TIMEOUT);
      return client.endOffsets(partitions, TIMEOUT);
    } catch (InvocationTargetException failure) {
      if (client.load("common.errors.TimeoutException").isInstance(failure.getCause())) {
        return null;
      }
      throw failure;
    }
  }

  private static void loadGroupClasses(Client client) {
    for (String request : GROUP_REQUESTS) {
      for (String way : new String[] {"Request", "Response"}) {
        loadWithNested(client, "common.requests." + request + way);
        loadWithNested(client, "common.message." + request + way + "Data");
      }
    }
    for (String name : GROUP_CLASSES) {
      loadWithNested(client, name);
    }
  }

  private static void loadWithNested(Client client, String name) {
    try {
      for (Class<?> nested : client.load(name).getDeclaredClasses()) {
        Class.forName(nested.getName(), true, nested.getClassLoader());
      }
    } catch (ClassNotFoundException absent) {
      // Each version of the client has only some of them.
    }
  }

  /** With a consumer that has no group and none of the application's code, and drops the record. */
  private static void fetchOneRecord(Member member, Client client, Map<?, ?> ends)
      throws ReflectiveOperationException {
    Object partition = ends.keySet().stream().filter(it -> (Long) ends.get(it) > 0)
        .findAny().orElse(null);
    if (partition == null) {
      return;
    }
    Map<String, Object> config = new HashMap<>(member.config);
    for (String key : new String[] {
        "group.id", Settings.INSTANCE_ID, "group.remote.assignor", "partition.assignment.strategy",
        "enable.auto.commit", "interceptor.classes", "metric.reporters"}) {
      config.remove(key);
    }
    config.put(Settings.CLIENT_ID, "evenkeel-warm-up");
    config.put("key.deserializer", BYTES);
    config.put("value.deserializer", BYTES);
    config.put("auto.offset.reset", "latest");
    config.put("fetch.max.wait.ms", "10");
    Client scratch = client.another(config);
    try {
      scratch.assign(Collections.singleton(partition));
      // The last offset may be a transaction's marker.
      scratch.seek(partition, Math.max(0, (Long) ends.get(partition) - 2));
      scratch.poll(TIMEOUT);
    } finally {
      scratch.close();
    }
  }
}
