// SPDX-License-Identifier: MIT
// Usage: Depot MODE. It prints a line once it is warm, and works until it is killed.
// Most methods are tiny, so that many samples find a prologue, an epilogue or a stub. A comment
// that starts with "calls" lists what its line calls, which is the call graph that tests expect.
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.LongUnaryOperator;

public class Depot {
    static volatile Object kept;
    static final long[] shelf = new long[600];
    static final Parcel[] parcels = {new Box(), new Crate(), new Tube()};
    static final LongUnaryOperator labeller =
        x -> stamp(x); // calls Depot.stamp

    interface Parcel { long weigh(long x); }
    static class Box implements Parcel {
        public long weigh(long x) { return fold(x) + 1; } // calls Depot.fold
    }
    static class Crate implements Parcel {
        public long weigh(long x) { return nail(x) + 2; } // calls Depot.nail
    }
    static class Tube implements Parcel {
        public long weigh(long x) { return x + 3; }
    }

    static long fold(long x) { return x * 31; }
    static long nail(long x) { return x ^ x >>> 7; }
    static long stamp(long x) { return x + 5; }
    static long count(long x) {
        for (long i = 0; i < (x & 63); i++) x = x * 6364136223846793005L + (x >>> 7) | 32;
        return x;
    }
    static long load(long x, long a, long b, long c, long d, long e, long f, long g, long h) {
        return count(x + a + b + c + d + e + f + g + h); // calls Depot.count
    }
    static long restock(long x) {
        System.arraycopy(shelf, 0, shelf, 300, 200 + (int) (x & 63)); // calls java.lang.System.arraycopy
        kept = new long[4];
        return x;
    }
    static long pack(long x) {
        for (Parcel parcel : parcels)
            x += parcel.weigh(x); // calls Depot$Box.weigh Depot$Crate.weigh Depot$Tube.weigh
        return labeller.applyAsLong(x); // calls Depot$$Lambda.applyAsLong
    }
    static long ship(long x) {
        x = pack(x); // calls Depot.pack
        x = restock(x); // calls Depot.restock
        return load(x, 1, 2, 3, 4, 5, 6, 7, 8); // calls Depot.load
    }
    static long shift(long x) {
        for (int i = 0; i < 100; i++)
            x = ship(x); // calls Depot.ship
        return x;
    }
    static void work(Runnable pause) {
        for (long x = 1, shifts = 1000;; pause.run()) {
            x = shift(x); // calls Depot.shift
            if (--shifts == 0) System.out.println("ready");
        }
    }

    // Compiled code counts on Clerk having no subclass. The first one deoptimises the frame of
    // `open`, with `audit` inlined, while it waits for `stay`.
    static class Clerk { long sign() { return 1; } }
    static class Deputy extends Clerk { long sign() { return 2; } }
    static Clerk clerk = new Clerk();
    static void stay(boolean isLast) throws Exception {
        if (!isLast) return;
        kept = Class.forName("Depot$Deputy");
        work(() -> {}); // calls Depot.work
    }
    static long audit(boolean isLast) throws Exception {
        stay(isLast); // calls Depot.stay
        return clerk.sign();
    }
    static long open(boolean isLast) throws Exception {
        return audit(isLast) + 1; // calls Depot.audit
    }

    // Two classes of one shape, which take turns in the same memory.
    public static class Early {
        public static long run(long x) { for (long i = 0; i < 2000000; i++) x = x * x + i; return x; }
    }
    public static class Later {
        public static long run(long x) { for (long i = 0; i < 2000000; i++) x = x * x + i; return x; }
    }
    static void hire(String name) throws Exception {
        URL[] path = {Depot.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Method run = loader.loadClass(name).getMethod("run", long.class);
            for (long end = System.nanoTime() + 250_000_000; System.nanoTime() < end;) run.invoke(null, 3);
        }
    }
    static void dismiss() throws Exception {
        System.gc();
        Thread.sleep(150);
    }
    static void hireEarly() throws Exception { hire("Depot$Early"); }
    static void hireLater() throws Exception { hire("Depot$Later"); }

    static void onVirtualThread(Runnable task) throws Exception {
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }

    public static void main(String[] words) throws Exception {
        switch (words[0]) {
        case "yielding": onVirtualThread(() -> work(Thread::yield)); break;
        case "deoptimised":
            for (int i = 0; i <= 20000; i++)
                open(i == 20000);
            break;
        case "unloading":
            for (System.out.println("ready");; dismiss()) {
                hireEarly();
                dismiss();
                hireLater();
            }
        }
    }
}
