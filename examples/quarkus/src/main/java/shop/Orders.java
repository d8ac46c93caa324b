package shop;

import jakarta.enterprise.context.ApplicationScoped;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.eclipse.microprofile.reactive.messaging.Incoming;

/** An ordinary Quarkus application, with two channels in one group. */
@ApplicationScoped
public class Orders {
  @Incoming("orders")
  void onOrder(ConsumerRecord<String, String> order) {
    process(order);
  }

  @Incoming("payments")
  void onPayment(ConsumerRecord<String, String> payment) {
    process(payment);
  }

  /** Your work goes here. */
  private static void process(ConsumerRecord<String, String> message) {
    System.out.println("processed " + message.topic() + " " + message.partition() + " "
        + message.offset() + " " + message.timestamp());
  }
}
