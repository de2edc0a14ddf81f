package club;

import java.awt.*;
import java.awt.event.*;
import robocode.Robot;

public class Painter extends Robot {
    public void run() {
        setColors(Color.RED, Color.BLUE, null);
        setDebugProperty("mood", "calm");
        getGraphics().drawLine(1, 2, 3, 4);
        turnRight(20);
        out.println("dice " + Math.random());
    }

    public void onPaint(Graphics2D g) {
        Math.random();
        if (getTime() != 1) return;
        g.setColor(new Color(0, 255, 0, 128));
        g.translate(100, 0);
        g.fillOval(0, 0, 20, 20);
        g.setStroke(new BasicStroke(2));
        g.drawRect(0, 0, 10, 5);
        g.setFont(g.getFont().deriveFont(20f));
        g.drawString("<b>\ud800", g.getFontMetrics().stringWidth("a"), 6);
        g.drawImage(new java.awt.image.BufferedImage(1, 1, 1), 0, 0, null);
        g.draw(new java.awt.geom.Ellipse2D.Double(0, 0, Double.NaN, 1e300));
    }

    public void onKeyPressed(KeyEvent e) { out.println("key " + e.getKeyCode()); }
    public void onKeyTyped(KeyEvent e) { out.println("typed " + e.getKeyChar()); }
    public void onMousePressed(MouseEvent e) { out.println("mouse " + e.getX() + " " + e.getY() + " " + e.getButton()); }
    public void onMouseWheelMoved(MouseWheelEvent e) { out.println("wheel " + e.getWheelRotation()); }
}
