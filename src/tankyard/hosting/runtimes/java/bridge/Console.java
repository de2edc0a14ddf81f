package tankyard;

import java.io.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/** What the robot prints. Many print in every tick, so it goes straight into the mailbox whenever it plainly fits. */
final class Console extends ByteArrayOutputStream {
    private final Consumer<String> python;
    private final Thread thread = Thread.currentThread();
    private ByteBuffer mailbox;
    private int textAt;
    /** Python keeps that text apart. */
    boolean isPainting;

    Console(Consumer<String> python) { this.python = python; }

    /** The text ends where this buffer does. With null, all goes to Python again. */
    synchronized void writeTo(ByteBuffer mailbox, int textAt) {
        this.mailbox = mailbox;
        this.textAt = textAt;
    }

    @Override public synchronized void flush() {
        if (count == 0 || hasWritten()) {
            reset();
            return;
        }
        String text = toString(StandardCharsets.UTF_8);
        reset();
        python.accept(text);
    }

    private boolean hasWritten() {
        if (mailbox == null || isPainting || Thread.currentThread() != thread) return false;
        long used = mailbox.getLong(Protocol.CONSOLE_SIZE);
        if (textAt + used + count > mailbox.capacity()) return false;
        mailbox.position(textAt + (int) used).put(buf, 0, count).putLong(Protocol.CONSOLE_SIZE, used + count);
        return true;
    }
}
