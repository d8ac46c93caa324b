package dev.evenkeel.agent;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The file in which the operator says how long to wait, and for whom: {@code SECONDS}, or {@code
 * SECONDS HOST ID}. A blank or missing one means that there is nobody to wait for.
 */
final class Orders {
  private static final int LOOK_EVERY_MILLIS = 50;
  private static final int CONNECT_MILLIS = 500;

  private final Path file;
  private final int port;

  Orders(String file, int port) {
    this.file = Paths.get(file);
    this.port = port;
  }

  static void pause() {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(LOOK_EVERY_MILLIS));
  }

  boolean standing() {
    return !read().isEmpty();
  }

  /** Returns why the wait is over. */
  String awaitRelease() {
    long began = System.nanoTime();
    for (String orders = read(); !orders.isEmpty(); orders = read()) {
      if (expired(orders, began)) {
        return "the time to wait is over";
      }
      if (hearsRelease(orders, began)) {
        return "the predecessor has left";
      }
      pause();
    }
    return "the operator says so";
  }

  private String read() {
    try {
      return new String(Files.readAllBytes(file), US_ASCII).trim();
    } catch (NoSuchFileException missing) {
      return "";
    } catch (IOException unreadable) {
      return "unknown";
    }
  }

  private static boolean expired(String orders, long began) {
    long waited = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began);
    try {
      return waited >= Long.parseLong(orders.split("\\s+")[0]);
    } catch (NumberFormatException unknown) {
      return false;
    }
  }

  /** Only the words count: a connection can break while the predecessor reads on. */
  private boolean hearsRelease(String orders, long began) {
    String[] words = orders.split("\\s+");
    if (words.length != 3) {
      return false;
    }
    String release = words[2] + "\nreleased\n";
    try (Socket predecessor = new Socket(Proxy.NO_PROXY)) {
      predecessor.connect(new InetSocketAddress(words[1], port), CONNECT_MILLIS);
      predecessor.setSoTimeout(LOOK_EVERY_MILLIS);
      StringBuilder heard = new StringBuilder();
      while (heard.length() < release.length()) {
        try {
          int next = predecessor.getInputStream().read();
          if (next < 0) {
            return false;
          }
          heard.append((char) next);
        } catch (SocketTimeoutException silent) {
          if (!read().equals(orders) || expired(orders, began)) {
            return false;
          }
        }
      }
      return release.contentEquals(heard);
    } catch (IOException unreachable) {
      return false;
    }
  }
}
