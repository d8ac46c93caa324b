package dev.evenkeel.agent;

import java.util.Collection;
import java.util.Map;

/** One open consumer of the group. */
final class Member {
  final Map<String, Object> config;
  final int number;

  /** Null until it subscribes, and empty if it does so by a pattern. */
  volatile Collection<String> topics;

  /** The instance id that it took when it subscribed. Guarded by {@link Members}. */
  String instanceId;

  /** Whether a poll has been held back, and none let through since. Guarded by {@link Gate}. */
  boolean held;

  /** Whether a wakeup has yet to be answered. Guarded by {@link Gate}. */
  boolean woken;

  Member(Map<String, Object> config, int number) {
    this.config = config;
    this.number = number;
  }
}
