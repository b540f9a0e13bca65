"""Where the clients of Google's and Azure's stores would go. None of them makes a request."""

import pytest

from warre.core.errors import StorageError, Unsupported
from warre.storage.fs.objects.clients import client_for

AZURE = "abfs://box@acme.dfs.core.windows.net/t"


@pytest.fixture
def options(monkeypatch):
    for name in ("ENDPOINT", "ACCOUNT", "KEY", "SAS_TOKEN", "CONNECTION_STRING"):
        monkeypatch.delenv(f"AZURE_STORAGE_{name}", raising=False)

    def options(url, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return client_for(url)[0].__reduce__()[1][0]

    return options


@pytest.mark.parametrize("host", ["http://127.0.0.1:9/", "127.0.0.1:9"])
def test_googles_emulator_gets_no_credentials(options, host):
    given = options("gs://bucket/t", STORAGE_EMULATOR_HOST=host)
    assert (given["scheme"], given["endpoint_override"]) == ("http", "127.0.0.1:9")
    assert given["anonymous"]


def test_a_connection_string_gives_the_endpoint_and_the_key(options):
    text = "AccountName=acme;AccountKey=a2V5cw==;BlobEndpoint=http://127.0.0.1:9/acme;"
    given = options(AZURE, AZURE_STORAGE_CONNECTION_STRING=text)
    assert (given["blob_storage_scheme"], given["account_key"]) == ("http", "a2V5cw==")
    assert given["blob_storage_authority"] == given["dfs_storage_authority"] == "127.0.0.1:9"


def test_azure_is_reached_with_tls_and_a_signature_stays_with_its_account(options):
    given = options(AZURE, AZURE_STORAGE_ACCOUNT="acme", AZURE_STORAGE_SAS_TOKEN="sig=hush")
    assert (given["blob_storage_scheme"], given["sas_token"]) == ("https", "?sig=hush")
    assert given["blob_storage_authority"] == ".blob.core.windows.net"
    assert not options(AZURE.replace("acme", "other"))["sas_token"]


def test_a_url_cannot_name_azures_endpoint(options):
    with pytest.raises(StorageError, match="AZURE_STORAGE_ENDPOINT"):
        options("abfs://box@127.0.0.1:0/t", AZURE_STORAGE_SAS_TOKEN="sig=hush")


@pytest.mark.parametrize("key", ["fs.gs.storage.root.url", "fs.azure.abfs.endpoint"])
def test_a_setting_cannot_name_an_endpoint(session, key):
    with pytest.raises(Unsupported, match=r"put the address in \$"):
        session.settings.set(key, "http://127.0.0.1:0")
