package dev.evenkeel.agent;

import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * The group's open consumers, and their names.
 *
 * <p>A static member inherits the partitions of whoever last had its instance id, so the id must
 * go with what the consumer reads. The order in which consumers are made says little about that:
 * it follows threads, reflection and the build. So the id is settled at the first subscription.
 */
final class Members {
  private final Settings settings;
  private final Renamer renamer;
  private final ThreadLocal<Integer> underConstruction = new ThreadLocal<>();
  private final Map<Object, Member> byConsumer = new IdentityHashMap<>();
  private final BitSet numbers = new BitSet();
  private final Set<String> instanceIds = new HashSet<>();

  Members(Settings settings, Renamer renamer) {
    this.settings = settings;
    this.renamer = renamer;
  }

  /** The configuration to make a consumer from. */
  Map<String, Object> configure(Map<String, Object> given) {
    if (given == null || !settings.concern(given)) {
      return given;
    }
    Config config = new Config(given, takeNumber());
    settings.apply(config, config.number);
    return config;
  }

  private synchronized int takeNumber() {
    // The last constructor on this thread has thrown, and the application is trying again.
    if (underConstruction.get() != null) {
      numbers.clear(underConstruction.get());
    }
    int number = numbers.nextClearBit(0);
    numbers.set(number);
    underConstruction.set(number);
    return number;
  }

  void add(Object consumer, Map<String, Object> config) {
    if (config instanceof Config) {
      underConstruction.remove();
      synchronized (this) {
        byConsumer.put(consumer, new Member(config, ((Config) config).number));
      }
    }
  }

  /** Null for a consumer of another group. */
  synchronized Member of(Object consumer) {
    return byConsumer.get(consumer);
  }

  /** A later subscription changes nothing, since the broker may know the member by then. */
  void subscribe(Object consumer, Object topicsOrPattern) throws ReflectiveOperationException {
    Member member = of(consumer);
    if (member == null || member.topics != null || topicsOrPattern == null) {
      return;
    }
    String subscription = topicsOrPattern.toString();
    Set<String> topics = Collections.emptySet();
    if (topicsOrPattern instanceof Collection) {
      topics = new TreeSet<>();
      for (Object topic : (Collection<?>) topicsOrPattern) {
        topics.add(String.valueOf(topic));
      }
      if (topics.isEmpty()) {
        return;
      }
      subscription = String.join(",", topics);
    }
    member.topics = topics;
    if (settings.instanceIdPrefix() != null) {
      String instanceId = takeInstanceId(member, subscription);
      renamer.rename(new Client(consumer), instanceId);
      Agent.log(instanceId + " reads " + subscription);
    }
  }

  /** Consumers of one subscription are interchangeable, so each takes the first free id. */
  private synchronized String takeInstanceId(Member member, String subscription) {
    // The Java specification fixes a String's hash, and a collision only shares the count.
    String stem = settings.instanceIdPrefix() + "-" + Integer.toHexString(subscription.hashCode());
    int index = 0;
    while (!instanceIds.add(stem + "-" + index)) {
      index++;
    }
    member.instanceId = stem + "-" + index;
    return member.instanceId;
  }

  synchronized void remove(Object consumer) {
    Member member = byConsumer.remove(consumer);
    if (member != null) {
      numbers.clear(member.number);
      instanceIds.remove(member.instanceId);
    }
  }

  /** Carries a consumer's number through its constructor. */
  private static final class Config extends HashMap<String, Object> {
    private static final long serialVersionUID = 1;
    private final int number;

    Config(Map<String, Object> given, int number) {
      super(given);
      this.number = number;
    }
  }
}
