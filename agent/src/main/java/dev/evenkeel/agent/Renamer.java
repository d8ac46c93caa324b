package dev.evenkeel.agent;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Changes the instance id of a consumer that has yet to join.
 *
 * <p>Kafka has no call for that. But every part of a consumer reads the id from one Optional, which
 * {@code groupMetadata()} hands out, so its content is replaced. Where a JVM refuses, the consumer
 * keeps the id that it was made with, which is as unique and only less stable.
 */
final class Renamer {
  private final Instrumentation instrumentation;
  private Field content;

  Renamer(Instrumentation instrumentation) {
    this.instrumentation = instrumentation;
  }

  void rename(Client client, String instanceId) throws ReflectiveOperationException {
    Optional<?> shared = client.instanceId();
    if (!shared.isPresent()) {
      throw new IllegalStateException("the consumer has no instance id to replace");
    }
    content().set(shared, instanceId);
  }

  private synchronized Field content() throws ReflectiveOperationException {
    if (content == null) {
      Field field = Optional.class.getDeclaredField("value");
      unlocker().accept(field);
      content = field;
    }
    return content;
  }

  /** It gets a class loader of its own, so that java.util stays closed to the application. */
  @SuppressWarnings("unchecked")
  private Consumer<Field> unlocker() throws ReflectiveOperationException {
    if (System.getProperty("java.specification.version").equals("1.8")) {
      return new Unlocker();
    }
    URL jar = Renamer.class.getProtectionDomain().getCodeSource().getLocation();
    Class<?> apart = new URLClassLoader(new URL[] {jar}, null).loadClass(Unlocker.class.getName());
    Object base = Class.class.getMethod("getModule").invoke(Optional.class);
    Object module = Class.class.getMethod("getModule").invoke(apart);
    Set<?> none = Collections.emptySet();
    Map<?, ?> nothing = Collections.emptyMap();
    Map<?, ?> opens = Collections.singletonMap("java.util", Collections.singleton(module));
    Class<?>[] types = {base.getClass(), Set.class, Map.class, Map.class, Set.class, Map.class};
    Instrumentation.class.getMethod("redefineModule", types)
        .invoke(instrumentation, base, none, nothing, opens, none, nothing);
    return (Consumer<Field>) apart.getConstructor().newInstance();
  }

  /** Makes a field accessible with the rights of its own module. */
  public static final class Unlocker implements Consumer<Field> {
    @Override
    public void accept(Field field) {
      field.setAccessible(true);
    }
  }
}
