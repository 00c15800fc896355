"""The secret stores. Each one's library is an extra, and is loaded only when that store is opened."""

from kafka_tenancy.clients.stores.interface import SecretStore, StoreError
from kafka_tenancy.model.secrets import Store


def open_store(store: Store) -> SecretStore:
    """Sends nothing yet. Raises StoreError if the extra, the address or the login is missing."""
    try:
        if store.store == "vault":
            from kafka_tenancy.clients.stores.vault import Vault

            return Vault(store)
        from kafka_tenancy.clients.stores.secrets_manager import SecretsManager

        return SecretsManager(store)
    except ImportError as error:
        library = "hvac" if store.store == "vault" else "boto3"
        raise StoreError(
            f"`store: {store.store}` needs {error.name}, of kafka-tenancy[{store.store}]. Run `pip install {library}`, "
            "and `kafka-tenancy init . --upgrade` for the CI jobs."
        ) from None
