package e2e; // CHECKSTYLE.SUPPRESS: PackageName

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The example consumer's counterpart on Kafka's Java client, with the same output. */
public class Consumer implements ConsumerRebalanceListener {
  private static volatile boolean stopping;

  /** Stands for an assignor of the user's own. */
  public static class HouseAssignor extends RangeAssignor {
    @Override
    public String name() {
      return "house";
    }
  }

  /** Runs until SIGTERM. */
  public static void main(String[] arguments) {
    var closed = new CountDownLatch(1);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stopAndAwait(closed)));
    var text = new StringDeserializer();
    // Between polls everything is processed, so the client's automatic commits are safe.
    try (var consumer = new KafkaConsumer<>(properties(), text, text)) {
      consumer.subscribe(List.of(System.getenv("TOPICS").split(",")), new Consumer());
      while (!stopping) {
        for (var message : consumer.poll(Duration.ofMillis(200))) {
          log("processed", ",\"topic\":\"" + message.topic()
              + "\",\"partition\":" + message.partition()
              + ",\"offset\":" + message.offset() + ",\"producedAt\":" + message.timestamp());
        }
      }
      log("stopping", "");
    } finally {
      closed.countDown();
    }
  }

  private static void stopAndAwait(CountDownLatch closed) {
    stopping = true;
    try {
      closed.await();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private static Properties properties() {
    var properties = new Properties();
    properties.put("auto.offset.reset", "earliest");
    System.getenv().forEach((name, value) -> {
      if (name.startsWith("KAFKA_")) {
        properties.put(name.substring("KAFKA_".length()).toLowerCase().replace('_', '.'), value);
      }
    });
    return properties;
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    logPartitions("assigned", partitions);
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    logPartitions("revoked", partitions);
  }

  private static void logPartitions(String event, Collection<TopicPartition> partitions) {
    var pairs = partitions.stream().map(it -> "[\"" + it.topic() + "\"," + it.partition() + "]");
    log(event, pairs.collect(Collectors.joining(",", ",\"partitions\":[", "]")));
  }

  private static void log(String event, String fields) {
    long now = System.currentTimeMillis();
    System.out.println("{\"event\":\"" + event + "\",\"at\":" + now + fields + "}");
  }
}
