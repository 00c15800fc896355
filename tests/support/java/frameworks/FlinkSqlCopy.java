import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** Copies a topic with Flink SQL. */
public class FlinkSqlCopy {
    public static void main(String[] arguments) throws Exception {
        var options = Files.readString(Path.of(arguments[0]));
        var table = """
            CREATE TABLE %s (line STRING) WITH (
              'connector' = 'kafka', 'topic' = '%s', 'format' = 'raw', 'scan.startup.mode' = 'earliest-offset',
              %s
            )""";
        var sql = StreamTableEnvironment.create(LocalFlink.environment());
        sql.executeSql(table.formatted("originals", arguments[1], options));
        sql.executeSql(table.formatted("copies", arguments[2], options));
        sql.executeSql("INSERT INTO copies SELECT * FROM originals").await();
    }
}
