package dev.evenkeel.agent;

import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A KafkaConsumer's public methods. Its class is the application's, so only reflection sees it. */
final class Client {
  private static final String KAFKA = "org.apache.kafka.";

  private final Object consumer;
  private final Class<?> type;

  Client(Object consumer) {
    Class<?> type = consumer.getClass();
    while (!type.getName().equals(KAFKA + "clients.consumer.KafkaConsumer")) {
      type = type.getSuperclass();
    }
    this.consumer = consumer;
    this.type = type;
  }

  /** One of Kafka's classes, by its name below org.apache.kafka. */
  Class<?> load(String name) throws ClassNotFoundException {
    return Class.forName(KAFKA + name, true, type.getClassLoader());
  }

  Client another(Map<String, Object> config) throws ReflectiveOperationException {
    return new Client(type.getConstructor(Map.class).newInstance(config));
  }

  Optional<?> instanceId() throws ReflectiveOperationException {
    return (Optional<?>) get(get(consumer, "groupMetadata"), "groupInstanceId");
  }

  Set<Object> partitionsOf(String topic, Duration timeout) throws ReflectiveOperationException {
    Object described = call("partitionsFor", String.class, topic, timeout);
    Set<Object> partitions = new HashSet<>();
    for (Object partition : (Collection<?>) described) {
      partitions.add(load("common.TopicPartition").getConstructor(String.class, int.class)
          .newInstance(topic, get(partition, "partition")));
    }
    return partitions;
  }

  void committed(Set<Object> partitions, Duration timeout) throws ReflectiveOperationException {
    call("committed", Set.class, partitions, timeout);
  }

  Map<?, ?> endOffsets(Set<Object> partitions, Duration timeout)
      throws ReflectiveOperationException {
    return (Map<?, ?>) call("endOffsets", Collection.class, partitions, timeout);
  }

  void assign(Collection<?> partitions) throws ReflectiveOperationException {
    type.getMethod("assign", Collection.class).invoke(consumer, partitions);
  }

  void seek(Object partition, long offset) throws ReflectiveOperationException {
    type.getMethod("seek", partition.getClass(), long.class).invoke(consumer, partition, offset);
  }

  void poll(Duration timeout) throws ReflectiveOperationException {
    type.getMethod("poll", Duration.class).invoke(consumer, timeout);
  }

  void close() throws ReflectiveOperationException {
    get(consumer, "close");
  }

  RuntimeException wakeupException() throws ReflectiveOperationException {
    return (RuntimeException) load("common.errors.WakeupException").getConstructor().newInstance();
  }

  RuntimeException interruptException(InterruptedException cause)
      throws ReflectiveOperationException {
    return (RuntimeException) load("common.errors.InterruptException")
        .getConstructor(InterruptedException.class).newInstance(cause);
  }

  private Object call(String method, Class<?> parameter, Object argument, Duration timeout)
      throws ReflectiveOperationException {
    return type.getMethod(method, parameter, Duration.class).invoke(consumer, argument, timeout);
  }

  private static Object get(Object target, String method) throws ReflectiveOperationException {
    Class<?> type = target.getClass();
    // A framework's subclass may be private, and then so are its methods to reflection.
    while (!type.getName().startsWith(KAFKA)) {
      type = type.getSuperclass();
    }
    return type.getMethod(method).invoke(target);
  }
}
