package dev.evenkeel.agent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Keeps the group's consumers from joining until the predecessor has ended, and tells the successor
 * when they have all left. A consumer joins only in {@code poll}, so that is where it is held.
 */
final class Gate {
  /** A framework starts its consumers one after the other. */
  private static final long NO_MORE_CONSUMERS = MILLISECONDS.toNanos(500);

  private static final long LONGEST_WARM_UP = SECONDS.toNanos(10);
  private static final Duration LONGEST_POLL = Duration.ofDays(1);

  private enum State { UNASKED, WAITING, OPEN, SHUT }

  private final Orders orders;
  private final Successors successors;
  private final WarmUp warmUp = new WarmUp();
  private final Set<Member> inGroup = new HashSet<>();
  private State state = State.UNASKED;
  private int warming;
  private long lastWarmed;
  private boolean ending;

  private Gate(Orders orders, Successors successors) {
    this.orders = orders;
    this.successors = successors;
  }

  /** Null where pods do not hand off. */
  static Gate of(Map<String, String> environment) {
    String file = environment.get("EVENKEEL_HAND_OFF_FILE");
    if (file == null) {
      return null;
    }
    int port = Integer.parseInt(environment.get("EVENKEEL_HAND_OFF_PORT"));
    String host = environment.get("EVENKEEL_HAND_OFF_HOST");
    String id = environment.get("EVENKEEL_HAND_OFF_ID");
    return new Gate(new Orders(file, port), new Successors(host, port, id));
  }

  /** Whether the poll has waited out its timeout. If not, the consumer may go on. */
  boolean holds(Member member, Object consumer, Duration timeout)
      throws ReflectiveOperationException {
    long began = System.nanoTime();
    boolean cold;
    synchronized (this) {
      if (state == State.UNASKED) {
        begin();
      }
      if (state == State.OPEN && !member.held) {
        inGroup.add(member);
        return false;
      }
      cold = !member.held && state == State.WAITING;
      warming += cold ? 1 : 0;
      member.held = true;
    }
    Client client = new Client(consumer);
    if (cold) {
      warmUp.run(member, client, () -> hasTimeToWarm(member, began));
      warmed();
    }
    try {
      Duration bounded = timeout.compareTo(LONGEST_POLL) < 0 ? timeout : LONGEST_POLL;
      return await(member, client, began + bounded.toNanos());
    } catch (InterruptedException interrupted) {
      throw client.interruptException(interrupted);
    }
  }

  private synchronized boolean await(Member member, Client client, long deadline)
      throws InterruptedException, ReflectiveOperationException {
    while (!member.woken) {
      if (state == State.OPEN) {
        member.held = false;
        inGroup.add(member);
        return false;
      }
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        return true;
      }
      NANOSECONDS.timedWait(this, left);
    }
    member.woken = false;
    throw client.wakeupException();
  }

  /**
   * Whether the gate will answer the wakeup. The consumer itself would only in a real poll, which
   * under KIP-848 joins first.
   */
  synchronized boolean wake(Member member) {
    member.woken = !inGroup.contains(member) || state == State.SHUT;
    notifyAll();
    return member.held;
  }

  synchronized void leave(Member member) {
    inGroup.remove(member);
    releaseIfDone();
  }

  private void begin() {
    try {
      Runtime.getRuntime().addShutdownHook(new Thread(this::end, "evenkeel-release"));
    } catch (IllegalStateException alreadyEnding) {
      ending = true;
    }
    if (orders.standing()) {
      state = State.WAITING;
      Agent.log("waiting for the hand-off");
      Agent.inBackground("predecessor", this::openOnRelease);
      Agent.inBackground("successors", this::listenOnceWarm);
    } else {
      state = State.OPEN;
      Agent.inBackground("successors", successors::listen);
    }
  }

  private void openOnRelease() {
    String why = orders.awaitRelease();
    synchronized (this) {
      state = State.OPEN;
      notifyAll();
    }
    Agent.log("joining, since " + why);
  }

  private synchronized boolean hasTimeToWarm(Member member, long began) {
    return state == State.WAITING && !member.woken && System.nanoTime() - began < LONGEST_WARM_UP;
  }

  private synchronized void warmed() {
    warming--;
    lastWarmed = System.nanoTime();
  }

  /** An answer on the port tells the operator that the predecessor can be stopped. */
  private void listenOnceWarm() {
    long began = System.nanoTime();
    while (!isWarm() && System.nanoTime() - began < LONGEST_WARM_UP) {
      Orders.pause();
    }
    successors.listen();
  }

  private synchronized boolean isWarm() {
    return state != State.WAITING
        || warming == 0 && System.nanoTime() - lastWarmed > NO_MORE_CONSUMERS;
  }

  private synchronized void end() {
    ending = true;
    releaseIfDone();
  }

  /** Without standing orders, this container's next run would not wait for the successor. */
  private void releaseIfDone() {
    if (ending && state == State.OPEN && inGroup.isEmpty() && orders.standing()) {
      state = State.SHUT;
      successors.release();
    }
  }
}
