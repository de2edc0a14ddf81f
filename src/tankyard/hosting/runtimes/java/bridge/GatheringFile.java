package tankyard;

import java.io.*;
import java.nio.channels.FileChannel;

/**
 * A robot's file, which gathers small writes, as the sandbox checks each one. Only the file that was written last holds
 * any, and only until the robot's turn or handler ends, or it asks for a file.
 */
final class GatheringFile extends FileOutputStream {
    private static volatile GatheringFile holding;
    private final byte[] gathered = new byte[8192];
    private int count;
    private boolean isClosed;

    GatheringFile(String name, boolean append) throws IOException { super(name, append); }

    /** The robot is not at a call that could throw, so a failure goes to its console. */
    static void writeOut() {
        GatheringFile file = holding;
        try {
            if (file != null) file.flush();
        } catch (IOException failure) {
            System.out.println("tankyard: a file could not be written: " + failure.getMessage());
        }
    }

    @Override public void write(int value) throws IOException { write(new byte[] {(byte) value}, 0, 1); }
    @Override public void write(byte[] bytes) throws IOException { write(bytes, 0, bytes.length); }

    @Override public void write(byte[] bytes, int offset, int length) throws IOException {
        if (holding != this) writeOut();
        synchronized (this) {
            if (length > gathered.length - count) flush();
            if (isClosed || length > gathered.length) {
                super.write(bytes, offset, length);
            } else {
                System.arraycopy(bytes, offset, gathered, count, length);
                count += length;
                holding = this;
            }
        }
    }

    @Override public synchronized void flush() throws IOException {
        int length = count;
        count = 0;
        if (holding == this) holding = null;
        if (length > 0) super.write(gathered, 0, length);
    }

    @Override public synchronized void close() throws IOException {
        try {
            flush();
        } finally {
            isClosed = true;
            super.close();
        }
    }

    @Override public FileChannel getChannel() {
        writeOut();
        return super.getChannel();
    }
}
