package dev.evenkeel.agent;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.Deque;

/** Those who have called this process to hear when it has left the group. Nothing is read. */
final class Successors {
  private static final int MOST_CALLERS = 16;

  private final String host;
  private final int port;
  private final String id;
  private final Deque<Socket> callers = new ArrayDeque<>();

  Successors(String host, int port, String id) {
    this.host = host;
    this.port = port;
    this.id = id;
  }

  /** Runs for the life of the process. */
  void listen() {
    try (ServerSocket door = new ServerSocket()) {
      door.setReuseAddress(true);
      door.bind(new InetSocketAddress(host, port));
      while (true) {
        greet(door.accept());
      }
    } catch (IOException error) {
      Agent.log("cannot listen on port " + port + ", so hand-offs are slower: " + error);
    }
  }

  private synchronized void greet(Socket caller) throws IOException {
    say(caller, id);
    callers.add(caller);
    if (callers.size() > MOST_CALLERS) {
      callers.remove().close();
    }
  }

  synchronized void release() {
    for (Socket caller : callers) {
      say(caller, "released");
    }
  }

  private static void say(Socket caller, String line) {
    try {
      caller.setTcpNoDelay(true);
      caller.getOutputStream().write((line + "\n").getBytes(US_ASCII));
    } catch (IOException gone) {
      // A caller that still cares is told by the operator.
    }
  }
}
