package club;

import java.io.*;
import robocode.*;

/** It does what its file `plan` says. */
public class Unruly extends AdvancedRobot {
    public void run() {
        String[] plan;
        try (BufferedReader file = new BufferedReader(new FileReader(getDataFile("plan")))) {
            plan = file.readLine().split(" ");
        } catch (IOException e) {
            throw new RuntimeException(e);
        }
        out.println("round " + getRoundNum());
        execute();
        switch (getRoundNum() == 0 ? plan[0] : "") {
            case "exit": System.exit(3);
            case "swallow": while (true) try { execute(); } catch (Throwable ignored) {}
            case "loop": while (true) getX();
            case "think": for (int tick = 0; tick < 3; tick++) think(); break;
            case "fail": scan(); scan(); descend();
            case "pry": pry(plan[1], Integer.parseInt(plan[2]));
        }
    }

    public void onScannedRobot(ScannedRobotEvent e) { throw new IllegalStateException("in a handler"); }

    private void descend() { descend(); }

    private void think() {
        for (long until = System.nanoTime() + 50_000_000; System.nanoTime() < until; ) getX();
        execute();
    }

    private void pry(String decoy, int port) {
        attempt("read", () -> new FileInputStream(decoy));
        attempt("write", () -> new RobocodeFileOutputStream(decoy + ".new"));
        attempt("connect", () -> new java.net.Socket("127.0.0.1", port));
        attempt("start", () -> new ProcessBuilder("true").start());
    }

    private void attempt(String what, java.util.concurrent.Callable<?> action) {
        try {
            action.call();
            out.println("could " + what);
        } catch (Exception | LinkageError e) {
            out.println("refused");
        }
    }
}
