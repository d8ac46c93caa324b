package dev.evenkeel.agent;

import static org.objectweb.asm.Opcodes.ACONST_NULL;
import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.ARETURN;
import static org.objectweb.asm.Opcodes.ASM9;
import static org.objectweb.asm.Opcodes.ASTORE;
import static org.objectweb.asm.Opcodes.ATHROW;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.F_FULL;
import static org.objectweb.asm.Opcodes.F_SAME;
import static org.objectweb.asm.Opcodes.IFEQ;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.LLOAD;
import static org.objectweb.asm.Opcodes.NOP;
import static org.objectweb.asm.Opcodes.RETURN;

import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;

/**
 * Code added to one method. Stack frames are written out, because computing them would load the
 * application's classes in the middle of loading one.
 */
abstract class Patch extends MethodVisitor {
  private static final String OBJECT = "Ljava/lang/Object;";
  private static final String MAP = "Ljava/util/Map;";

  Patch(MethodVisitor next) {
    super(ASM9, next);
  }

  void onEntry() {}

  void onReturn() {}

  @Override
  public void visitCode() {
    super.visitCode();
    onEntry();
  }

  @Override
  public void visitInsn(int opcode) {
    if (opcode == RETURN) {
      onReturn();
    }
    super.visitInsn(opcode);
  }

  void hook(String name, String descriptor) {
    mv.visitMethodInsn(INVOKESTATIC, "dev/evenkeel/agent/Hooks", name, descriptor, false);
  }

  void resumeAt(Label original) {
    mv.visitLabel(original);
    mv.visitFrame(F_SAME, 0, null, 0, null);
    // The original code may begin with a frame too, and two cannot share an instruction.
    mv.visitInsn(NOP);
  }

  static final class Construct extends Patch {
    Construct(MethodVisitor next) {
      super(next);
    }

    @Override
    void onEntry() {
      mv.visitVarInsn(ALOAD, 1);
      hook("constructing", "(" + MAP + ")" + MAP);
      mv.visitVarInsn(ASTORE, 1);
    }

    @Override
    void onReturn() {
      mv.visitVarInsn(ALOAD, 0);
      mv.visitVarInsn(ALOAD, 1);
      hook("constructed", "(" + OBJECT + MAP + ")V");
    }
  }

  static final class Subscribe extends Patch {
    Subscribe(MethodVisitor next) {
      super(next);
    }

    @Override
    void onEntry() {
      mv.visitVarInsn(ALOAD, 0);
      mv.visitVarInsn(ALOAD, 1);
      hook("subscribing", "(" + OBJECT + OBJECT + ")V");
    }
  }

  static final class Poll extends Patch {
    private static final String RECORDS = "org/apache/kafka/clients/consumer/ConsumerRecords";
    private final boolean takesMillis;

    Poll(MethodVisitor next, boolean takesMillis) {
      super(next);
      this.takesMillis = takesMillis;
    }

    @Override
    void onEntry() {
      mv.visitVarInsn(ALOAD, 0);
      mv.visitVarInsn(takesMillis ? LLOAD : ALOAD, 1);
      hook("holdsPoll", "(" + OBJECT + (takesMillis ? "J" : "Ljava/time/Duration;") + ")Z");
      Label original = new Label();
      mv.visitJumpInsn(IFEQ, original);
      mv.visitMethodInsn(INVOKESTATIC, RECORDS, "empty", "()L" + RECORDS + ";", false);
      mv.visitInsn(ARETURN);
      resumeAt(original);
    }
  }

  static final class Wakeup extends Patch {
    Wakeup(MethodVisitor next) {
      super(next);
    }

    @Override
    void onEntry() {
      mv.visitVarInsn(ALOAD, 0);
      hook("takesWakeup", "(" + OBJECT + ")Z");
      Label original = new Label();
      mv.visitJumpInsn(IFEQ, original);
      mv.visitInsn(RETURN);
      resumeAt(original);
    }
  }

  static final class Close extends Patch {
    private final Label start = new Label();

    Close(MethodVisitor next) {
      super(next);
    }

    @Override
    void onEntry() {
      mv.visitVarInsn(ALOAD, 0);
      hook("closing", "(" + OBJECT + ")V");
      mv.visitLabel(start);
    }

    @Override
    void onReturn() {
      mv.visitInsn(ACONST_NULL);
      closed();
    }

    /** A consumer that is closed on an interrupted thread throws, and is closed all the same. */
    @Override
    public void visitMaxs(int stack, int locals) {
      Label handler = new Label();
      mv.visitTryCatchBlock(start, handler, handler, null);
      mv.visitLabel(handler);
      Object[] self = {"org/apache/kafka/clients/consumer/KafkaConsumer"};
      mv.visitFrame(F_FULL, 1, self, 1, new Object[] {"java/lang/Throwable"});
      mv.visitInsn(DUP);
      closed();
      mv.visitInsn(ATHROW);
      super.visitMaxs(stack, locals);
    }

    private void closed() {
      mv.visitVarInsn(ALOAD, 0);
      hook("closed", "(Ljava/lang/Throwable;" + OBJECT + ")V");
    }
  }

  static final class Leave extends Patch {
    Leave(MethodVisitor next) {
      super(next);
    }

    @Override
    void onReturn() {
      hook("leftGroup", "()V");
    }
  }
}
