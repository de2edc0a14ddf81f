package club;

import java.io.IOException;
import java.util.Arrays;
import robocode.*;
import tools.Note;

public class Talker extends TeamRobot {
    public void run() {
        out.println(Arrays.toString(getTeammates()) + " " + isTeammate("Radio") + " " + isTeammate("Duck"));
        try {
            sendMessage("club.Talker", new Note());
            sendMessage("Radio", "text");
            sendMessage("Radio", 7);
            sendMessage("nobody", 1.5);
            broadcastMessage(new double[5000]);
        } catch (IOException e) {
            out.println("too big");
        }
    }

    public void onMessageReceived(MessageEvent e) {
        Object message = e.getMessage();
        out.println(e.getSender() + " says " + (message instanceof Note ? ((Note) message).text : (Double) message));
    }
}
