"""Which address the Share button gives out."""

import pytest

from sympdash.app.classroom import site
from sympdash.app.classroom.join import Classroom
from sympdash.app.shell.share import cards

ROOM = Classroom()
CLASS = site.Site(5006, ROOM)


@pytest.fixture(autouse=True)
def networks(monkeypatch):
    addresses = ["192.0.2.23", "198.51.100.1"]
    monkeypatch.setattr(site, "network_addresses", lambda: addresses)
    return addresses


@pytest.mark.parametrize("own", ["localhost:5006", "127.0.0.1:8888", "[::1]:5006", "[::1]"])
def test_the_lecturers_own_address_is_replaced_by_each_of_the_class(own, networks):
    shown = cards(CLASS, f"http://{own}/torus?p2=0.5")
    assert [card["link"] for card in shown] == [f"http://{a}:5006/torus?p2=0.5#{ROOM.code}" for a in networks]
    assert (shown[0]["home"], shown[0]["code"]) == ("192.0.2.23:5006", ROOM.spaced_code)


def test_a_student_passes_on_the_address_that_worked():
    (card,) = cards(CLASS, "http://laptop.local:5006/?page=study")
    assert card["link"] == f"http://laptop.local:5006/?page=study#{ROOM.code}"


def test_a_link_that_no_phone_could_open_or_scan_gets_a_reason_and_no_qr_code(networks):
    networks.clear()
    for served, address, reason in [
        (site.Site(5006), "http://localhost:5006/torus", "--classroom"),
        (None, "http://localhost:5006/torus", "--classroom"),
        (CLASS, "http://localhost:5006/torus", "no network"),
        (None, "http://lab.example/torus?" + "a" * 3000, "too long"),
    ]:
        (card,) = cards(served, address)
        assert card["link"].startswith(address)
        assert reason in card["note"]
        assert "qr" not in card
