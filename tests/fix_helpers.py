"""A class `Pool`, before and after a commit that fixes it."""

POOL, POOL_TEST = "src/main/java/Pool.java", "src/test/java/PoolTest.java"
FIX_SUBJECT = "Fix NPE on a closed pool"
GUARD = """\
        if (closed) {
            throw new IllegalStateException("pool is closed");
        }
"""
BEFORE_FIX = """\
class Pool {
    private boolean closed;

    Entry borrow(long timeout) {
        waitForEntry(timeout);
        return idle.removeFirst();
    }

    void release(Entry entry) {
        idle.addLast(entry);
    }
}
"""
FIXED = BEFORE_FIX.replace("        waitFor", f"{GUARD}        waitFor")


def commit_fixed_pool(repo, env=None):
    """Commit `Pool`, then its fix with a test, and return the fix's id."""
    repo.commit_all("Add a pool", {POOL: BEFORE_FIX}, env)
    return repo.commit_all(FIX_SUBJECT, {POOL: FIXED, POOL_TEST: "class PoolTest {}\n"}, env)
