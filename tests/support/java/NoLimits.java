import java.util.Map;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.server.quota.ClientQuotaCallback;
import org.apache.kafka.server.quota.ClientQuotaEntity;
import org.apache.kafka.server.quota.ClientQuotaType;

/** A quota plug-in that ignores the quotas which the cluster stores. */
public class NoLimits implements ClientQuotaCallback {
    public Map<String, String> quotaMetricTags(ClientQuotaType type, KafkaPrincipal principal, String clientId) {
        return Map.of();
    }

    public Double quotaLimit(ClientQuotaType type, Map<String, String> tags) { return null; }
    public void updateQuota(ClientQuotaType type, ClientQuotaEntity entity, double value) {}
    public void removeQuota(ClientQuotaType type, ClientQuotaEntity entity) {}
    public boolean quotaResetRequired(ClientQuotaType type) { return false; }
    public boolean updateClusterMetadata(Cluster cluster) { return false; }
    public void configure(Map<String, ?> settings) {}
    public void close() {}
}
