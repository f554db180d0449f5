"""The class's address, on made-up laptops."""

import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from sympdash.app.classroom import network

REAL, OTHER, THIRD = "192.0.2.23", "198.51.100.1", "203.0.113.9"
HARDWARE = "3c:22:fb:01:02:03"


def linux_route(name, *gateway):
    return f"{name}\t00000000\t{int.from_bytes(bytes(gateway), sys.byteorder):08X}\t0003\t0\t0\t0\t00000000\n"


LAPTOPS = {
    "a bridge with an unknown name": (
        "linux",
        {"mpqemubr0": (OTHER, HARDWARE), "wlp2s0": (REAL, HARDWARE)},
        "Iface\tDestination\n" + linux_route("wlp2s0", 192, 0, 2, 1),
    ),
    "a VPN that has the default route": (
        "linux",
        {"tun0": (OTHER, ""), "docker0": (THIRD, HARDWARE), "wlp2s0": (REAL, HARDWARE)},
        "Iface\tDestination\n" + linux_route("tun0", 198, 51, 100, 254),
    ),
    "a Mac that runs a virtual machine": (
        "darwin",
        {"bridge100": (OTHER, HARDWARE), "en5": ("169.254.3.3", HARDWARE), "en0": (REAL, HARDWARE)},
        "Destination  Gateway  Flags  Netif\ndefault  192.0.2.1  UGScg  en0\ndefault  link#22  UCSIg  bridge100\n",
    ),
    "Windows with two cards": (
        "win32",
        {"Ethernet": (OTHER, HARDWARE), "WLAN": (REAL, HARDWARE)},
        "Aktive Routen:\r\n     0.0.0.0     0.0.0.0     192.0.2.1     192.0.2.23     35\r\n",
    ),
    "Windows with VirtualBox and no router": (
        "win32",
        {
            "Ethernet 2": (OTHER, "0A-00-27-00-00-0B"),
            "vEthernet (WSL)": (THIRD, ""),
            "Wi-Fi": (REAL, HARDWARE),
        },
        "",
    ),
}


@pytest.mark.parametrize("laptop", LAPTOPS)
def test_the_real_network_comes_first(laptop, monkeypatch, tmp_path):
    platform, adapters, routes = LAPTOPS[laptop]
    tables = {
        name: [
            SimpleNamespace(family=socket.AF_INET, address=address, netmask="255.255.255.0"),
            SimpleNamespace(family=psutil.AF_LINK, address=hardware),
        ]
        for name, (address, hardware) in (
            {"lo": ("127.0.0.1", ""), "off": ("192.0.2.5", "")} | adapters
        ).items()
    }
    states = {name: SimpleNamespace(isup=name != "off", flags="") for name in tables}
    (tmp_path / "route").write_text(routes)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: tables)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    monkeypatch.setattr(network, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(network, "_ROUTES", tmp_path / "route")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=routes.encode()))
    found = network.network_addresses()
    assert found[0] == REAL
    assert sorted(found) == sorted(address for address, _ in adapters.values())
