package dev.evenkeel.agent;

import java.lang.instrument.Instrumentation;

/** The entry point. The agent decides nothing: it applies what the operator hands it. */
public final class Agent {
  private Agent() {}

  /** Never throws, since that would end the JVM. */
  public static void premain(String arguments, Instrumentation instrumentation) {
    try {
      String displaced = System.getenv("EVENKEEL_DISPLACED_OPTIONS");
      if (displaced != null && !displaced.startsWith("$(")) {
        log("_JAVA_OPTIONS from envFrom is not applied;"
            + " to keep it, add {name: _JAVA_OPTIONS, value: $(_JAVA_OPTIONS)} to env");
      }
      Settings settings = Settings.parse(System.getenv("EVENKEEL_AGENT"));
      Hooks.members = new Members(settings, new Renamer(instrumentation));
      Hooks.gate = Gate.of(System.getenv());
      instrumentation.addTransformer(new Transformer());
    } catch (Exception | LinkageError error) {
      log("not attached: " + error);
    }
  }

  /** The application's logging may not be set up yet, and must not be set up from here. */
  static void log(String message) {
    System.err.println("evenkeel agent: " + message);
  }

  static void inBackground(String name, Runnable work) {
    Thread thread = new Thread(work, "evenkeel-" + name);
    thread.setDaemon(true);
    thread.start();
  }
}
