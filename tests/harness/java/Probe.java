package probe;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * A consumer for each argument GROUP:TOPIC, for the agent's tests. A line of input closes them all
 * and makes them again in the opposite order. It builds for Java 8 and kafka-clients 3.0.
 */
public class Probe extends Thread {
  private static final List<Probe> OPEN = new ArrayList<>();

  private final KafkaConsumer<String, String> consumer;

  private Probe(String group, String topic) {
    Properties config = new Properties();
    config.put("bootstrap.servers", System.getenv("BROKERS"));
    config.put("group.id", group);
    config.put("auto.offset.reset", "earliest");
    config.put("partition.assignment.strategy", "org.apache.kafka.clients.consumer.RangeAssignor");
    config.put("heartbeat.interval.ms", "500");
    consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(Collections.singleton(topic));
  }

  /** Runs until SIGTERM. */
  public static void main(String[] arguments) throws Exception {
    Runtime.getRuntime().addShutdownHook(new Thread(Probe::closeAll));
    List<String> wanted = new ArrayList<>();
    Collections.addAll(wanted, arguments);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    do {
      closeAll();
      for (String names : wanted) {
        Probe probe = new Probe(names.split(":")[0], names.split(":")[1]);
        OPEN.add(probe);
        probe.start();
      }
      System.out.println("consumers made");
      Collections.reverse(wanted);
    } while (input.readLine() != null);
    System.exit(0);
  }

  private static synchronized void closeAll() {
    OPEN.forEach(probe -> probe.consumer.wakeup());
    try {
      for (Probe probe : OPEN) {
        probe.join();
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    OPEN.clear();
  }

  /** Only a wakeup ends a poll this long. */
  @Override
  public void run() {
    try {
      while (true) {
        for (ConsumerRecord<String, String> it : consumer.poll(Duration.ofHours(1))) {
          System.out.println("processed " + it.topic() + " " + it.partition() + " " + it.offset());
        }
      }
    } catch (WakeupException stopping) {
      consumer.close();
    }
  }
}
