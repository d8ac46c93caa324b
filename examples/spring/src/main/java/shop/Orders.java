package shop;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.kafka.annotation.KafkaListener;

/** An ordinary Spring Boot application. Nothing in it knows of evenkeel. */
@SpringBootApplication
public class Orders {
  /** Starts the listeners. */
  public static void main(String[] arguments) throws IOException {
    var settings = SpringApplication.run(Orders.class, arguments).getEnvironment();
    // For a tcpSocket probe, in place of a web server and Actuator.
    Integer port = settings.getProperty("ready-port", Integer.class);
    if (port != null) {
      HttpServer.create(new InetSocketAddress(port), 0).start();
    }
  }

  @KafkaListener(topics = "${topic}")
  void onOrder(ConsumerRecord<String, String> order) {
    process(order);
  }

  /** Your work goes here. */
  static void process(ConsumerRecord<String, String> message) {
    System.out.println("processed " + message.topic() + " " + message.partition() + " "
        + message.offset() + " " + message.timestamp());
  }
}
