package example;

import java.util.LinkedHashMap;
import java.util.Map;

/** Keeps the most recently used connections open. */
public class ConnectionCache {
    private static final String HELP = "https://example.com/help // TODO here is only text";

    private final Map<String, Connection> open = new LinkedHashMap<>();
    private final int capacity;

    public ConnectionCache(int capacity) {
        this.capacity = capacity;
    }

    /** Returns the connection to {@code host}, which must not be null. */
    public Connection get(String host) {
        // TODO(NET-142): support IPv6 literals by 2031-03-01
        return open.computeIfAbsent(host, Connection::new);
    }

    void evict() {
        // Bail out if there is still room.
        if (open.size() <= capacity) {
            return;
        }
        // Ugly workaround until the pool is thread-safe.
        synchronized (open) {
            String oldest = open.keySet().iterator().next();
            open.remove(oldest); // FIXME: this leaks the socket, which is never closed
        }
    }

    record Connection(String host) {}
}
