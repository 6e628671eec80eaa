// SPDX-License-Identifier: MIT
// Has the call graph of edges.txt, in two threads. The arguments are how many seconds it runs, and
// the library that shop-jni.c makes.
public class Shop {
    static volatile Object kept;

    static native long sortNumbers(long seed);

    static long checksum(long x) {
        for (int i = 0; i < 3000; i++) x = x * 6364136223846793005L + (x >>> 7);
        return x;
    }
    static long parse(long x) { return checksum(x) + checksum(x + 1); }
    static long descend(long x, int depth) { return (depth == 1 ? checksum(x) : descend(x, depth - 1)) + 1; }
    static long store(long x) {
        Object[] list = null;
        for (int i = 0; i < 100; i++) list = new Object[] {list, new long[16]};
        kept = list;
        return x;
    }
    static long weigh(long x) {
        for (int i = 0; i < 100; i++) x = x * 31 + (x >> 3);
        return x;
    }
    static int compare(long a, long b) { return weigh(a) < weigh(b) ? -1 : 1; }
    static long sort_all(long x) { return sortNumbers(x) + 1; }
    static long serve(long x) { return parse(x) + store(x) + sort_all(x) + descend(x, 3); }
    static void worker(long end) {
        long x = 1;
        while (System.nanoTime() < end)
            for (int i = 0; i < 200; i++) x += serve(x);
        kept = x;
    }

    public static void main(String[] arguments) {
        System.load(arguments[1]);
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        for (int i = 0; i < 2; i++) new Thread(() -> worker(end)).start();
    }
}
