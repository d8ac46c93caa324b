package shop;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.scheduling.annotation.EnableScheduling;

/** More listeners, each of a kind that one instance id in a variable would break or miss. */
@Configuration
@EnableScheduling
@Profile("!orders-only")
class BackOffice {
  /** Three consumers of the group: for this topic, its retries and its dead letters. */
  @RetryableTopic(attempts = "2")
  @KafkaListener(topics = "${topic}-payments", concurrency = "1")
  void onPayment(ConsumerRecord<String, String> payment) {
    Orders.process(payment);
  }

  @KafkaListener(topics = "${topic}-refunds", containerFactory = "ownFactory")
  void onRefund(ConsumerRecord<String, String> refund) {
    Orders.process(refund);
  }

  /** Of another group, which evenkeel leaves alone. */
  @KafkaListener(topics = "${topic}-audit", groupId = "${audit-group:audit}", concurrency = "1")
  void onAudit(ConsumerRecord<String, String> entry) {
    Orders.process(entry);
  }

  /** Built from a map of its own, so no variable of Spring Boot's reaches it. */
  @Bean
  static ConcurrentKafkaListenerContainerFactory<String, String> ownFactory(
      @Value("${spring.kafka.bootstrap-servers}") String brokers,
      @Value("${spring.kafka.consumer.group-id}") String group) {
    Map<String, Object> config = Map.of(
        "bootstrap.servers", brokers,
        "group.id", group,
        "auto.offset.reset", "earliest",
        "session.timeout.ms", 30_000);
    var text = new StringDeserializer();
    var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
    factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(config, text, text));
    return factory;
  }
}
