package dev.evenkeel.agent;

import java.io.IOException;
import java.io.StringReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** What the operator wants of the group's consumers. It is written by src/workload/agent.rs. */
final class Settings {
  static final String INSTANCE_ID = "group.instance.id";
  static final String CLIENT_ID = "client.id";
  private static final String SET = "set.";

  private final String group;
  private final Map<String, String> values = new HashMap<>();
  private final List<String> unset;
  private final List<String> leftToStreams;

  private Settings(Properties given) {
    group = given.getProperty("group").trim();
    unset = Arrays.asList(given.getProperty("unset").split(","));
    leftToStreams = Arrays.asList(given.getProperty("leftToStreams").split(","));
    for (String key : given.stringPropertyNames()) {
      if (key.startsWith(SET)) {
        values.put(key.substring(SET.length()), given.getProperty(key));
      }
    }
  }

  static Settings parse(String text) throws IOException {
    if (text == null) {
      throw new IOException("EVENKEEL_AGENT is not set");
    }
    Properties given = new Properties();
    given.load(new StringReader(text));
    return new Settings(given);
  }

  boolean concern(Map<String, Object> config) {
    Object theirs = config.get("group.id");
    return theirs instanceof String && group.equals(((String) theirs).trim());
  }

  /** What the instance ids of this process begin with, or null if its members are dynamic. */
  String instanceIdPrefix() {
    return values.get(INSTANCE_ID);
  }

  /** The number keeps the consumers of one process apart. */
  void apply(Map<String, Object> config, int number) {
    String assignor = String.valueOf(config.get("partition.assignment.strategy"));
    boolean streams = assignor.contains("StreamsPartitionAssignor");
    for (String key : unset) {
      if (!(streams && leftToStreams.contains(key))) {
        config.remove(key);
      }
    }
    for (Map.Entry<String, String> setting : values.entrySet()) {
      String key = setting.getKey();
      if (!(streams && leftToStreams.contains(key))) {
        boolean isName = key.equals(INSTANCE_ID) || key.equals(CLIENT_ID);
        config.put(key, isName ? setting.getValue() + "-" + number : setting.getValue());
      }
    }
  }
}
