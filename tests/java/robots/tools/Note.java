package tools;

public class Note implements java.io.Serializable {
    public double[] numbers = new double[3000];
    public String text = "hello";
}
