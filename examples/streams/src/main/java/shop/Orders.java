package shop;

import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** An ordinary Kafka Streams application, which counts orders in a store on a volume. */
public class Orders extends ContextualProcessor<String, String, Void, Void> {
  /** Runs until SIGTERM. */
  public static void main(String[] arguments) {
    var text = Serdes.String();
    var counts = Stores.persistentKeyValueStore("counts");
    var topology = new Topology()
        .addSource("orders", text.deserializer(), text.deserializer(), System.getenv("TOPICS"))
        .addProcessor("count", Orders::new, "orders")
        .addStateStore(Stores.keyValueStoreBuilder(counts, text, Serdes.Long()), "count");

    var config = new Properties();
    config.put("bootstrap.servers", System.getenv("BROKERS"));
    config.put("application.id", System.getenv("GROUP"));
    config.put("state.dir", "/state/streams");
    config.put("num.stream.threads", 2);
    config.put("commit.interval.ms", 1000);
    var streams = new KafkaStreams(topology, config);
    streams.setStateListener((state, before) -> {
      if (state == KafkaStreams.State.ERROR) {
        Runtime.getRuntime().halt(1);
      }
    });
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }

  /** Your work goes here. */
  @Override
  public void process(Record<String, String> order) {
    KeyValueStore<String, Long> counts = context().getStateStore("counts");
    Long before = counts.get(order.value());
    counts.put(order.value(), before == null ? 1 : before + 1);
    var source = context().recordMetadata().orElseThrow();
    System.out.println("processed " + source.topic() + " " + source.partition() + " "
        + source.offset() + " " + order.timestamp());
  }
}
