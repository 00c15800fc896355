import java.io.FileInputStream;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;

/** Copies a topic, and counts its values by their first letter, under the Streams group protocol. */
public class StreamsCopy {
    public static void main(String[] arguments) throws Exception {
        var settings = new Properties();
        settings.load(new FileInputStream(arguments[0]));
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.StringSerde.class);
        settings.put("default.dsl.store", "in_memory");
        settings.put("state.dir", "state");
        settings.put("repartition.purge.interval.ms", 100);

        var builder = new StreamsBuilder();
        var values = builder.<String, String>stream(arguments[1]);
        values.to(arguments[2]);
        values.mapValues(value -> value.substring(0, 1))
            .groupBy((key, letter) -> letter)
            .count()
            .toStream()
            .mapValues((letter, count) -> letter + "=" + count)
            .to("shop.counts");
        new KafkaStreams(builder.build(), settings).start();
    }
}
