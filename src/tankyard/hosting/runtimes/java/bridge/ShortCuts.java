package tankyard;

import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * Stands before the Python peer. A call into Python costs as much as all of a small robot's thinking, so the calls that
 * only read or write a field of the mailbox are answered here. Python says which they are, and gets all doubtful cases.
 */
public final class ShortCuts implements InvocationHandler {
    private final Object python;
    private final ByteBuffer mailbox;
    private final Map<String, Integer> fields;
    private final Map<String, ?> constants;

    private ShortCuts(Object python, ByteBuffer mailbox, Map<String, Integer> fields, Map<String, ?> constants) {
        this.python = python;
        this.mailbox = mailbox;
        this.fields = fields;
        this.constants = constants;
    }

    public static Object before(Object python, ByteBuffer mailbox, Map<String, Integer> fields, Map<String, ?> constants) {
        ShortCuts handler = new ShortCuts(python, mailbox, fields, constants);
        return Proxy.newProxyInstance(ShortCuts.class.getClassLoader(), python.getClass().getInterfaces(), handler);
    }

    public Object invoke(Object self, Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        Integer at = fields.get(name);
        if (at != null && arguments == null) {
            if (method.getReturnType() == double.class) return mailbox.getDouble(at);
            if (method.getReturnType() == long.class) return mailbox.getLong(at);
            return (int) mailbox.getLong(at);
        }
        if (at != null && isPlain(arguments[0])) {
            mailbox.putDouble(at, (Double) arguments[0]);
            return null;
        }
        if (name.equals("setFire") && isPlain(arguments[0]) && read("getGunHeat") > 0) return null;
        if (constants.containsKey(name)) return constants.get(name);
        return Proxy.getInvocationHandler(python).invoke(python, method, arguments);
    }

    private boolean isPlain(Object order) { return !((Double) order).isNaN() && read("getEnergy") > 0; }

    private double read(String getter) { return mailbox.getDouble(fields.get(getter)); }
}
