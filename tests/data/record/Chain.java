// SPDX-License-Identifier: MIT
// Usage: Chain MILLISECONDS. Makes the file `ready`, and spends about that long in
// outer -> middle -> leaf.
public class Chain {
    static long sink;

    static long leaf(long x) {
        for (int i = 0; i < 2000; i++) x = x * 6364136223846793005L + (x >>> 7);
        return x;
    }
    static long middle(long x) { return leaf(x) + 1; }
    static long outer(long x) { return middle(x) + 1; }

    public static void main(String[] words) throws Exception {
        new java.io.File("ready").createNewFile();
        for (long i = 0; i < 400 * Long.parseLong(words[0]); i++) sink += outer(i);
    }
}
