import java.io.FileInputStream;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Reads a topic in a share group until its input closes. */
public class ShareReader {
    public static void main(String[] arguments) throws Exception {
        var settings = new Properties();
        settings.load(new FileInputStream(arguments[0]));
        var input = new Thread(() -> new java.util.Scanner(System.in).hasNext());
        input.start();
        try (var consumer = new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(arguments[1]));
            while (input.isAlive()) {
                consumer.poll(Duration.ofMillis(200));
            }
        }
    }
}
