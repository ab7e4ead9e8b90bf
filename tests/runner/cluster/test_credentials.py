import textwrap

import pytest
from pydantic import ValidationError

from crewline.runner.cluster.broker_config import Address
from crewline.runner.cluster.certificates import new_authority
from crewline.runner.cluster.credentials import Credential, read_invitation
from crewline.runner.errors import UserError
from crewline.runner.settings import ClusterSettings


def test_an_invitation_survives_mail_and_a_damaged_one_is_refused():
    credential = Credential("tls://hub.test:4222", new_authority()[0], "gpu", 7, "s3cret" * 8)
    line = credential.as_invitation()
    assert len(line) < 1000  # A terminal of macOS takes no longer line.
    assert "s3cret" not in repr(credential)
    quoted = "\r\n".join(f"> {part}" for part in textwrap.wrap(line, 70))
    for pasted in (line, f"\ufeff `{line}`\n", f"Here it is:\n{quoted}\nSee you"):
        assert read_invitation(pasted) == credential

    changed = line[:300] + ("A" if line[300] != "A" else "B") + line[301:]
    for damaged in (line[:-5], line[:100], changed):
        with pytest.raises(UserError, match="cut short or changed"):
            read_invitation(damaged)
    with pytest.raises(UserError, match="no invitation"):
        read_invitation("")


def test_the_address_is_read_as_people_write_it_and_loopback_stays_private():
    for written, url, listen in [
        ("Hub.Test", "tls://hub.test:4222", "0.0.0.0"),
        ("nats://192.0.2.1:7422/", "tls://192.0.2.1:7422", "0.0.0.0"),
        ("localhost:5000", "tls://localhost:5000", "127.0.0.1"),
        ("tls://[::1]", "tls://[::1]:4222", "::1"),
    ]:
        address = Address.of(ClusterSettings(url=written).url)
        assert (address.url, address.listen) == (url, listen)
    for wrong in ("https://hub.test", "hub.test:0", "hub.test:70000", "a:b@hub.test", "0.0.0.0"):
        with pytest.raises(ValidationError, match="should be"):
            ClusterSettings(url=wrong)
