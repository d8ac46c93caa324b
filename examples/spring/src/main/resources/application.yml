spring:
  kafka:
    bootstrap-servers: ${BROKERS:localhost:9092}
    consumer:
      group-id: ${GROUP:orders}
      auto-offset-reset: earliest
    listener:
      concurrency: 3
      # Otherwise Spring gives up on a long batch after 30 s, and commits none of it.
      immediate-stop: true
topic: ${TOPICS:orders}
