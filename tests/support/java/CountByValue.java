import java.io.FileInputStream;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;

/** Counts the values of a topic until its input closes. It needs a repartition topic and a changelog topic. */
public class CountByValue {
    public static void main(String[] arguments) throws Exception {
        var settings = new Properties();
        settings.load(new FileInputStream(arguments[0]));
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.StringSerde.class);
        settings.put("default.dsl.store", "in_memory");
        settings.put("state.dir", arguments[1]);
        settings.put("commit.interval.ms", 100);
        settings.put("repartition.purge.interval.ms", 100);

        var builder = new StreamsBuilder();
        builder.<String, String>stream(arguments[2])
            .groupBy((key, value) -> value)
            .count()
            .toStream()
            .mapValues((value, count) -> value + "=" + count)
            .to(arguments[3]);
        try (var streams = new KafkaStreams(builder.build(), settings)) {
            streams.start();
            System.in.read();
        }
    }
}
