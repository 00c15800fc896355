import java.io.FileOutputStream;
import java.util.Properties;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ProducerFactory;

/** Writes down what Spring Boot makes of an application.yaml. It connects to nothing. */
@EnableAutoConfiguration
public class SpringSettings {
    public static void main(String[] arguments) throws Exception {
        try (var context = SpringApplication.run(SpringSettings.class, "--spring.config.location=file:" + arguments[0])) {
            var found = new Properties();
            ConsumerFactory<?, ?> consumers = context.getBean(ConsumerFactory.class);
            consumers.getConfigurationProperties().forEach((key, value) -> found.put(key, value.toString()));
            found.put("transactional.id", context.getBean(ProducerFactory.class).getTransactionIdPrefix());
            found.store(new FileOutputStream(arguments[1]), null);
        }
    }
}
