import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Copies a topic with Structured Streaming, in this process and on loopback. */
public class SparkCopy {
    public static void main(String[] arguments) throws Exception {
        var options = new ObjectMapper().readValue(new File(arguments[0]), new TypeReference<Map<String, String>>() {});
        var spark = SparkSession.builder()
            .master("local[2]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .getOrCreate();
        spark.readStream().format("kafka").options(options)
            .option("subscribe", arguments[1])
            .option("startingOffsets", "earliest")
            .load()
            .select("value")
            .writeStream().format("kafka").options(options)
            .option("topic", arguments[2])
            .option("checkpointLocation", "checkpoints")
            .start()
            .awaitTermination();
    }
}
