"""A consumer to copy. Neither a rebalance nor SIGTERM makes it process a message twice."""

import os
import signal
import sys
from threading import Event

from confluent_kafka import Consumer, KafkaException, Message

from hand_off import hand_off


def process(message: Message) -> None:
    """Your work goes here."""
    _, produced_at = message.timestamp()
    print("processed", message.topic(), message.partition(), message.offset(), produced_at)


def main() -> None:
    stop = Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    settings = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): value
        for name, value in os.environ.items()
        if name.startswith("KAFKA_")
    }
    # Offsets are committed now and then, on a revoke and on close: only those stored below.
    consumer = Consumer(
        {"auto.offset.reset": "earliest", **settings, "enable.auto.offset.store": False}
    )

    with hand_off(stop):
        if not stop.is_set():
            consumer.subscribe(os.environ["TOPICS"].split(","))
        while not stop.is_set():
            if (message := consumer.poll(0.1)) is None:
                continue
            if (error := message.error()) is None:
                process(message)
                consumer.store_offsets(message)
            elif error.fatal():
                raise KafkaException(error)
            else:
                print(error, file=sys.stderr)
        consumer.close()


if __name__ == "__main__":
    main()
