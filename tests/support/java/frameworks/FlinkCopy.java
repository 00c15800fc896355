import java.io.FileInputStream;
import java.util.Properties;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;

/** Copies a topic exactly once with the DataStream API. "crash" makes the job fail the first time. */
public class FlinkCopy {
    static class CrashOnce extends RichMapFunction<String, String> {
        @Override
        public String map(String value) {
            if (value.equals("crash") && getRuntimeContext().getTaskInfo().getAttemptNumber() == 0) {
                throw new IllegalStateException(value);
            }
            return value;
        }
    }

    public static void main(String[] arguments) throws Exception {
        var settings = new Properties();
        settings.load(new FileInputStream(arguments[0]));
        var source = KafkaSource.<String>builder()
            .setProperties(settings)
            .setTopics(arguments[1])
            .setValueOnlyDeserializer(new SimpleStringSchema())
            .build();
        var sink = KafkaSink.<String>builder()
            .setKafkaProducerConfig(settings)
            .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
            .setTransactionalIdPrefix(settings.getProperty("transactional.id"))
            .setRecordSerializer(KafkaRecordSerializationSchema.<String>builder()
                .setTopic(arguments[2])
                .setValueSerializationSchema(new SimpleStringSchema())
                .build())
            .build();
        var flink = LocalFlink.environment();
        flink.fromSource(source, WatermarkStrategy.noWatermarks(), "source").map(new CrashOnce()).sinkTo(sink);
        flink.execute();
    }
}
