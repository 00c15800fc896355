import java.io.FileInputStream;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Copies a topic as a member of a share group, and rejects "poison". */
public class ShareCopy {
    public static void main(String[] arguments) throws Exception {
        var settings = new Properties();
        settings.load(new FileInputStream(arguments[0]));
        settings.put("share.acknowledgement.mode", "explicit");
        // A fetch of the default size would be many seconds of the quota.
        settings.put("max.poll.records", 2);
        settings.put("fetch.max.bytes", 50_000);

        var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        try (var consumer = new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(arguments[1]));
            while (true) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    var isPoison = record.value().equals("poison");
                    if (!isPoison) {
                        producer.send(new ProducerRecord<>(arguments[2], record.value()));
                    }
                    consumer.acknowledge(record, isPoison ? AcknowledgeType.REJECT : AcknowledgeType.ACCEPT);
                }
            }
        }
    }
}
