package tankyard;

import java.awt.*;
import java.awt.font.*;
import java.awt.geom.*;
import java.awt.image.*;
import java.awt.image.renderable.RenderableImage;
import java.nio.ByteBuffer;
import java.text.AttributedCharacterIterator;
import java.util.Map;

/** Reduces all drawing to shapes and text for Python. It needs no screen or fonts, and leaves out images and clips. */
public final class Canvas extends Graphics2D implements Cloneable {
    public interface Easel {
        void circle(double x, double y, double radius, int argb, double width, boolean fill);
        void path(double[] coordinates, int argb, double width, boolean fill);
        void text(String text, double x, double y, int argb, double size);
    }

    private final Easel easel;
    private final ByteBuffer mailbox;
    private Color color = Color.WHITE, background = Color.BLACK;
    private Stroke stroke = new BasicStroke();
    private Composite composite = AlphaComposite.SrcOver;
    private Font font = new Font(Font.DIALOG, Font.PLAIN, 11);
    private AffineTransform transform = new AffineTransform();
    private Shape clip;

    public Canvas(Easel easel, ByteBuffer mailbox) {
        this.easel = easel;
        this.mailbox = mailbox;
    }

    private double scale() { return Math.sqrt(Math.abs(transform.getDeterminant())); }

    private int ink() {
        float opacity = composite instanceof AlphaComposite ? ((AlphaComposite) composite).getAlpha() : 1;
        return Math.round(color.getAlpha() * opacity) << 24 | color.getRGB() & 0xffffff;
    }

    private void add(Shape shape, boolean fill) {
        if (mailbox.get(Protocol.PAINTING) == 0 || shape == null) return;
        double width = scale() * (stroke instanceof BasicStroke ? ((BasicStroke) stroke).getLineWidth() : 1);
        int distorting = AffineTransform.TYPE_GENERAL_SCALE | AffineTransform.TYPE_GENERAL_TRANSFORM;
        Rectangle2D box = shape.getBounds2D();
        if (!(box.getWidth() + box.getHeight() < 1e6)) return;
        if (shape instanceof Ellipse2D && box.getWidth() == box.getHeight() && (transform.getType() & distorting) == 0) {
            Point2D centre = transform.transform(new Point2D.Double(box.getCenterX(), box.getCenterY()), null);
            easel.circle(centre.getX(), centre.getY(), scale() * box.getWidth() / 2, ink(), width, fill);
            return;
        }
        java.util.stream.DoubleStream.Builder points = null;
        double[] start = new double[6], next = new double[6];
        for (PathIterator steps = shape.getPathIterator(transform, 0.2); !steps.isDone(); steps.next()) {
            int step = steps.currentSegment(next);
            if (step == PathIterator.SEG_MOVETO || points == null) {
                if (points != null) easel.path(points.build().toArray(), ink(), width, fill);
                points = java.util.stream.DoubleStream.builder();
                start = next.clone();
            }
            double[] point = step == PathIterator.SEG_CLOSE ? start : next;
            points.add(point[0]).add(point[1]);
        }
        if (points != null) easel.path(points.build().toArray(), ink(), width, fill);
    }

    public void drawString(String text, float x, float y) {
        if (mailbox.get(Protocol.PAINTING) == 0 || text == null) return;
        Point2D at = transform.transform(new Point2D.Double(x, y), null);
        easel.text(text, at.getX(), at.getY(), ink(), scale() * font.getSize2D());
    }

    public void drawString(AttributedCharacterIterator letters, float x, float y) {
        StringBuilder text = new StringBuilder();
        for (char c = letters.first(); c != AttributedCharacterIterator.DONE; c = letters.next()) text.append(c);
        drawString(text.toString(), x, y);
    }

    public void drawPolyline(int[] xs, int[] ys, int count) {
        for (int i = 1; i < count; i++) drawLine(xs[i - 1], ys[i - 1], xs[i], ys[i]);
    }

    public Graphics create() {
        try {
            Canvas copy = (Canvas) clone();
            copy.transform = getTransform();
            return copy;
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    public FontMetrics getFontMetrics(Font measured) {
        return new FontMetrics(measured) {
            @Override public int getAscent() { return font.getSize(); }
            @Override public int getDescent() { return font.getSize() / 4; }
            @Override public int charWidth(char letter) { return font.getSize() * 6 / 10; }
            @Override public int charWidth(int letter) { return charWidth(' '); }
            @Override public int stringWidth(String text) { return text.length() * charWidth(' '); }
            @Override public Rectangle2D getStringBounds(String text, Graphics any) {
                return new Rectangle(0, -getAscent(), stringWidth(text), getHeight());
            }
        };
    }

    public void draw(Shape shape) { add(shape, false); }
    public void fill(Shape shape) { add(shape, true); }
    public void drawString(String text, int x, int y) { drawString(text, (float) x, y); }
    public void drawString(AttributedCharacterIterator text, int x, int y) { drawString(text, (float) x, y); }
    public void drawLine(int x1, int y1, int x2, int y2) { draw(new Line2D.Double(x1, y1, x2, y2)); }
    public void drawRect(int x, int y, int w, int h) { draw(new Rectangle(x, y, w, h)); }
    public void fillRect(int x, int y, int w, int h) { fill(new Rectangle(x, y, w, h)); }
    public void drawOval(int x, int y, int w, int h) { draw(new Ellipse2D.Double(x, y, w, h)); }
    public void fillOval(int x, int y, int w, int h) { fill(new Ellipse2D.Double(x, y, w, h)); }
    public void drawArc(int x, int y, int w, int h, int a, int b) { draw(new Arc2D.Double(x, y, w, h, a, b, Arc2D.OPEN)); }
    public void fillArc(int x, int y, int w, int h, int a, int b) { fill(new Arc2D.Double(x, y, w, h, a, b, Arc2D.PIE)); }
    public void drawRoundRect(int x, int y, int w, int h, int a, int b) { draw(new RoundRectangle2D.Double(x, y, w, h, a, b)); }
    public void fillRoundRect(int x, int y, int w, int h, int a, int b) { fill(new RoundRectangle2D.Double(x, y, w, h, a, b)); }
    public void drawPolygon(int[] xs, int[] ys, int count) { draw(new Polygon(xs, ys, count)); }
    public void fillPolygon(int[] xs, int[] ys, int count) { fill(new Polygon(xs, ys, count)); }

    public Color getColor() { return color; }
    public void setColor(Color color) { if (color != null) this.color = color; }
    public Paint getPaint() { return color; }
    public void setPaint(Paint paint) { if (paint instanceof Color) color = (Color) paint; }
    public Color getBackground() { return background; }
    public void setBackground(Color color) { background = color; }
    public Stroke getStroke() { return stroke; }
    public void setStroke(Stroke stroke) { this.stroke = stroke; }
    public Composite getComposite() { return composite; }
    public void setComposite(Composite composite) { this.composite = composite; }
    public Font getFont() { return font; }
    public void setFont(Font font) { if (font != null) this.font = font; }
    public FontRenderContext getFontRenderContext() { return new FontRenderContext(null, false, false); }
    public AffineTransform getTransform() { return new AffineTransform(transform); }
    public void setTransform(AffineTransform other) { transform.setTransform(other); }
    public void transform(AffineTransform other) { transform.concatenate(other); }
    public void translate(int x, int y) { transform.translate(x, y); }
    public void translate(double x, double y) { transform.translate(x, y); }
    public void rotate(double angle) { transform.rotate(angle); }
    public void rotate(double angle, double x, double y) { transform.rotate(angle, x, y); }
    public void scale(double x, double y) { transform.scale(x, y); }
    public void shear(double x, double y) { transform.shear(x, y); }
    public Shape getClip() { return clip; }
    public Rectangle getClipBounds() { return clip == null ? new Rectangle(5000, 5000) : clip.getBounds(); }
    public void setClip(Shape shape) { clip = shape; }
    public void setClip(int x, int y, int w, int h) { clip = new Rectangle(x, y, w, h); }
    public void clipRect(int x, int y, int w, int h) { setClip(x, y, w, h); }
    public void clip(Shape shape) { clip = shape; }
    public boolean hit(Rectangle box, Shape shape, boolean onStroke) { return shape.intersects(box); }

    public RenderingHints getRenderingHints() { return new RenderingHints(null); }
    public Object getRenderingHint(RenderingHints.Key key) { return null; }
    public GraphicsConfiguration getDeviceConfiguration() { return null; }
    public void setRenderingHint(RenderingHints.Key key, Object value) {}
    public void setRenderingHints(Map<?, ?> hints) {}
    public void addRenderingHints(Map<?, ?> hints) {}
    public void setPaintMode() {}
    public void setXORMode(Color color) {}
    public void dispose() {}
    public void clearRect(int x, int y, int w, int h) {}
    public void copyArea(int x, int y, int w, int h, int dx, int dy) {}
    public void drawGlyphVector(GlyphVector glyphs, float x, float y) {}
    public void drawRenderedImage(RenderedImage image, AffineTransform t) {}
    public void drawRenderableImage(RenderableImage image, AffineTransform t) {}
    public void drawImage(BufferedImage image, BufferedImageOp op, int x, int y) {}
    public boolean drawImage(Image image, AffineTransform t, ImageObserver o) { return true; }
    public boolean drawImage(Image image, int x, int y, ImageObserver o) { return true; }
    public boolean drawImage(Image image, int x, int y, Color c, ImageObserver o) { return true; }
    public boolean drawImage(Image image, int x, int y, int w, int h, ImageObserver o) { return true; }
    public boolean drawImage(Image image, int x, int y, int w, int h, Color c, ImageObserver o) { return true; }
    public boolean drawImage(Image image, int a, int b, int c, int d, int e, int f, int g, int h, ImageObserver o) { return true; }
    public boolean drawImage(Image image, int a, int b, int c, int d, int e, int f, int g, int h, Color k, ImageObserver o) { return true; }
}
