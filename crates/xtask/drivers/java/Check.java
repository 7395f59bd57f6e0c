import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.OffsetTime;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** The JDBC driver, which moves from text to binary once a statement has run a few times. */
public final class Check {
  private static final int RUNS_UNTIL_BINARY = 7;

  private final Connection db;

  private Check(Connection db) {
    this.db = db;
  }

  public static void main(String[] arguments) throws IOException, SQLException {
    String url =
        "jdbc:postgresql://%s:%s/%s"
            .formatted(System.getenv("PGHOST"), System.getenv("PGPORT"), System.getenv("PGDATABASE"));
    try (Connection db = DriverManager.getConnection(url, System.getenv("PGUSER"), System.getenv("PGPASSWORD"))) {
      Check check = new Check(db);
      check.parameters(Path.of(arguments[0]));
      check.batches();
      check.cursors();
      check.copy();
      check.cancel();
      check.metadata();
    }
  }

  private Object one(String sql, Object value) throws SQLException {
    try (PreparedStatement statement = db.prepareStatement(sql)) {
      statement.setObject(1, value);
      ResultSet rows = statement.executeQuery();
      rows.next();
      // java.sql.Time has no zone.
      return sql.endsWith("timetz") ? rows.getObject(1, OffsetTime.class) : rows.getObject(1);
    }
  }

  private void parameters(Path values) throws IOException, SQLException {
    for (String line : Files.readAllLines(values)) {
      String[] sample = line.split("\\|");
      for (int run = 0; run < RUNS_UNTIL_BINARY; run++) {
        Object value = one("SELECT ?::text::" + sample[0], sample[1]);
        // The driver reads money as a double, which has no cast to it.
        value = sample[0].equals("money") ? java.math.BigDecimal.valueOf((Double) value) : value;
        expect(sample[1], one("SELECT ?::" + sample[0] + "::text", value));
      }
    }
  }

  private void batches() throws SQLException {
    try (PreparedStatement insert = db.prepareStatement("INSERT INTO item VALUES (?, 'x')", new String[] {"id"})) {
      for (int id = 0; id < 500; id++) {
        insert.setInt(1, id);
        insert.addBatch();
      }
      expect(500, insert.executeBatch().length);
      expect(500, count(insert.getGeneratedKeys()));
      insert.addBatch();
      insert.executeBatch();
      throw new AssertionError("a duplicate was taken");
    } catch (BatchUpdateException error) {
      expect("23505", error.getSQLState());
    }
  }

  private void cursors() throws SQLException {
    db.setAutoCommit(false);
    try (Statement statement = db.createStatement()) {
      statement.setFetchSize(64);
      expect(490, count(statement.executeQuery("SELECT id FROM item WHERE id >= 10")));
    }
    db.setAutoCommit(true);
  }

  private void copy() throws IOException, SQLException {
    CopyManager copies = db.unwrap(PGConnection.class).getCopyAPI();
    expect(1L, copies.copyIn("COPY item FROM STDIN", new StringReader("1000\ta,b\n")));
    StringWriter out = new StringWriter();
    copies.copyOut("COPY (SELECT * FROM item WHERE id = 1000) TO STDOUT (FORMAT csv)", out);
    expect("1000,\"a,b\"\n", out.toString());
  }

  private void cancel() {
    try (Statement statement = db.createStatement()) {
      statement.setQueryTimeout(1);
      statement.execute("SELECT pg_sleep(30)");
      throw new AssertionError("the statement was not cancelled");
    } catch (SQLException error) {
      expect("57014", error.getSQLState());
    }
  }

  private void metadata() throws SQLException {
    expect(1, count(db.getMetaData().getTables(null, "public", "%", new String[] {"TABLE"})));
    expect(2, count(db.getMetaData().getColumns(null, "public", "item", "%")));
    expect(1, count(db.getMetaData().getPrimaryKeys(null, "public", "item")));
    expect(1, count(db.getMetaData().getIndexInfo(null, "public", "item", false, false)));
    expect(0, count(db.getMetaData().getImportedKeys(null, "public", "item")));
  }

  private static int count(ResultSet rows) throws SQLException {
    int count = 0;
    while (rows.next()) {
      count++;
    }
    return count;
  }

  private static void expect(Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new AssertionError("expected " + expected + ", and got " + actual);
    }
  }
}
