package probe;

import java.io.*;
import java.nio.file.Files;
import robocode.*;

/** The same robot as probe.py. The file `task` in its data folder says what it does. */
public class Probe extends TeamRobot {
    static int runs;
    String task = "";

    public void run() {
        try {
            perform();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    void perform() throws IOException {
        runs++;
        task = Files.readString(getDataFile("task").toPath());
        if (task.equals("fight")) {
            while (true) {
                setAhead(120);
                setTurnRight(35);
                turnGunLeft(50);
            }
        } else if (task.equals("count")) {
            out.println("run " + runs);
        } else if (task.equals("draw")) {
            out.println(Math.random());
        } else if (task.equals("save")) {
            try (OutputStream log = new RobocodeFileOutputStream(getDataFile("log").getPath(), true)) {
                log.write('x');
            }
        } else if (task.equals("talk")) {
            broadcastMessage("from " + getName());
        } else if (task.equals("show")) {
            setDebugProperty("mood", "calm");
        } else if (task.equals("err")) {
            throw new IllegalStateException("on purpose");
        } else if (task.equals("scribble")) {
            OutputStream file = new RobocodeFileOutputStream(getDataFile("bytes"));
            for (int count = 0; count < 20_001; count++) file.write('x');
        } else if (task.equals("flood") && getRoundNum() == 0) {
            while (true) out.println("x".repeat(9999));
        } else if (task.equals("hang") && getRoundNum() == 0) {
            try (OutputStream table = new RobocodeFileOutputStream(getDataFile("table"))) {
                table.write("half".getBytes());
                table.flush();
                execute();
                while (true) {}
            }
        }
    }

    public void onScannedRobot(ScannedRobotEvent event) {
        if (task.equals("fight")) setFire(2);
    }

    public void onMessageReceived(MessageEvent event) {
        out.println(getTime() + " " + event.getMessage());
    }
}
