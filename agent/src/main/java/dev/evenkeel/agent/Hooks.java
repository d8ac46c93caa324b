package dev.evenkeel.agent;

import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.Map;

/** What {@link Transformer} makes Kafka's classes call. */
public final class Hooks {
  /** Both are set before the application starts. The gate is null where no pod hands off. */
  static Members members;

  static Gate gate;

  private static final ThreadLocal<Member> CLOSING = new ThreadLocal<>();

  private Hooks() {}

  /** A consumer is about to be made. Returns the configuration to make it from. */
  public static Map<String, Object> constructing(Map<String, Object> config) {
    try {
      return members.configure(config);
    } catch (RuntimeException error) {
      Agent.log("a consumer is left as it is: " + error);
      return config;
    }
  }

  /** A consumer has been made, from what {@link #constructing} returned. */
  public static void constructed(Object consumer, Map<String, Object> config) {
    members.add(consumer, config);
  }

  /** A consumer is about to subscribe. */
  public static void subscribing(Object consumer, Object topicsOrPattern) {
    try {
      members.subscribe(consumer, topicsOrPattern);
    } catch (ReflectiveOperationException | RuntimeException error) {
      Agent.log("a consumer keeps an instance id that follows the order of creation: " + error);
    }
  }

  /** Whether a poll is to return nothing. It has then waited for its timeout. */
  public static boolean holdsPoll(Object consumer, Duration timeout)
      throws ReflectiveOperationException {
    Member member = gate == null ? null : members.of(consumer);
    // A consumer that assigns itself partitions joins no group, and may be part of start-up.
    return member != null && member.topics != null && gate.holds(member, consumer, timeout);
  }

  /** The same for the poll of clients before 4.0 that takes milliseconds. */
  public static boolean holdsPoll(Object consumer, long timeout)
      throws ReflectiveOperationException {
    return holdsPoll(consumer, Duration.ofMillis(timeout));
  }

  /** Whether the gate answers this wakeup, in place of the consumer. */
  public static boolean takesWakeup(Object consumer) {
    Member member = gate == null ? null : members.of(consumer);
    return member != null && gate.wake(member);
  }

  /** A consumer is about to close. */
  public static void closing(Object consumer) {
    CLOSING.set(members.of(consumer));
  }

  /** The consumer that this thread is closing is done with its group. */
  public static void leftGroup() {
    Member member = CLOSING.get();
    if (gate != null && member != null) {
      gate.leave(member);
    }
  }

  /** A call of close has ended, with this failure or null. */
  public static void closed(Throwable failure, Object consumer) {
    // Only these two are thrown before closing has begun.
    if (!(failure instanceof ConcurrentModificationException
        || failure instanceof IllegalArgumentException)) {
      leftGroup();
      members.remove(consumer);
    }
    CLOSING.remove();
  }
}
