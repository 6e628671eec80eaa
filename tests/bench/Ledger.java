// SPDX-License-Identifier: MIT
// Keeps an H2 database in memory busy until it is killed. After each round it prints how long
// executeQuery() took in it, and the monotonic clock.
import java.sql.*;
import java.util.Random;

public class Ledger {
    static final int ACCOUNTS = 5000;

    public static void main(String[] words) throws SQLException {
        Connection database = DriverManager.getConnection("jdbc:h2:mem:");
        Statement setup = database.createStatement();
        setup.execute("create table account(id int primary key, branch int, owner varchar, balance decimal(12, 2))");
        setup.execute("create index on account(branch)");
        setup.execute("insert into account select x, mod(x, 100), 'owner ' || x, x from system_range(1, " + ACCOUNTS + ")");
        PreparedStatement pay = database.prepareStatement("update account set balance = balance + 1.25 where id = ?");
        PreparedStatement richest = database.prepareStatement(
            "select owner from account where branch = ? and owner like '%1%' order by balance desc limit 5");
        for (Random random = new Random(1);;) {
            long inQueries = 0;
            for (int i = 0; i < 200; i++) {
                pay.setInt(1, 1 + random.nextInt(ACCOUNTS));
                pay.executeUpdate();
                richest.setInt(1, random.nextInt(100));
                long start = System.nanoTime();
                try (ResultSet rows = richest.executeQuery()) {
                    inQueries += System.nanoTime() - start;
                    while (rows.next()) rows.getString(1);
                }
            }
            System.out.print(inQueries + " " + System.nanoTime() + "\n");
        }
    }
}
