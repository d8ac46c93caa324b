package dev.evenkeel.agent;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Chooses the methods that call {@link Hooks}, as their classes are loaded. */
final class Transformer implements ClassFileTransformer {
  private static final String PACKAGE = "org/apache/kafka/clients/consumer/";
  private static final String CONSUMER = PACKAGE + "KafkaConsumer";
  private static final String DESERIALIZER = "Lorg/apache/kafka/common/serialization/Deserializer;";

  /** The constructor that the other public ones call. */
  private static final String CONSTRUCTOR = "(Ljava/util/Map;" + DESERIALIZER + DESERIALIZER + ")V";

  // A closing consumer leaves its group and then waits out its last fetch, for up to half a second.
  // These two internal classes tell when the first part is over. Without them the agent is slower.
  private static final String CLASSIC = PACKAGE + "internals/ConsumerCoordinator";
  private static final String KIP_848 = PACKAGE + "internals/AsyncKafkaConsumer";

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (!CONSUMER.equals(name) && !CLASSIC.equals(name) && !KIP_848.equals(name)) {
      return null;
    }
    try {
      // Module systems such as OSGi hide the class path, and patched code would then fail.
      if (Class.forName(Hooks.class.getName(), false, loader) != Hooks.class) {
        throw new ClassNotFoundException("another copy of the agent is in the way");
      }
      ClassReader reader = new ClassReader(bytes);
      ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
      reader.accept(new Patcher(name, writer), 0);
      return writer.toByteArray();
    } catch (ClassNotFoundException | RuntimeException | LinkageError error) {
      Agent.log("not attached to " + name + ": " + error);
      return null;
    }
  }

  private static final class Patcher extends ClassVisitor {
    private final String owner;

    Patcher(String owner, ClassVisitor next) {
      super(Opcodes.ASM9, next);
      this.owner = owner;
    }

    @Override
    public MethodVisitor visitMethod(
        int access, String name, String descriptor, String signature, String[] exceptions) {
      MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
      if (!owner.equals(CONSUMER)) {
        boolean leaves = name.equals(owner.equals(CLASSIC) ? "close" : "leaveGroupOnClose");
        return leaves ? new Patch.Leave(next) : next;
      }
      if ((access & Opcodes.ACC_PUBLIC) == 0) {
        return next;
      }
      switch (name) {
        case "<init>":
          return descriptor.equals(CONSTRUCTOR) ? new Patch.Construct(next) : next;
        case "subscribe":
          return descriptor.startsWith("(L") ? new Patch.Subscribe(next) : next;
        case "poll":
          boolean millis = descriptor.startsWith("(J)");
          boolean known = millis || descriptor.startsWith("(Ljava/time/Duration;)");
          return known ? new Patch.Poll(next, millis) : next;
        case "wakeup":
          return new Patch.Wakeup(next);
        case "close":
          return new Patch.Close(next);
        default:
          return next;
      }
    }
  }
}
