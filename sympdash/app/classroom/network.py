"""The addresses at which a class finds this machine, from its own tables. Nothing is sent."""

from __future__ import annotations

import re
import socket
import subprocess
import sys
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path

import psutil

_ROUTES = Path("/proc/net/route")
# Containers, virtual machines and VPNs. A VPN often has the default route, and students are not on it.
_VIRTUAL_NAMES = re.compile(
    r"^(docker|br-|veth|virbr|lx[cd]br|cni|podman|u?tun|tap|wg|zt|ppp|ipsec|cscotun)"
    r"|vbox|virtualbox|vmnet|vpn|tailscale|zerotier|wireguard",
    re.IGNORECASE,
)
# Windows calls these "Ethernet 2" and the like: VirtualBox, VMware, Hyper-V, Parallels, Cisco's VPN, TAP.
_VIRTUAL_HARDWARE = ("0a:00:27", "00:50:56", "00:15:5d", "00:1c:42", "00:05:9a", "00:ff")


def network_addresses() -> list[str]:
    """This machine's IPv4 addresses on interfaces that are up, the likeliest for a classroom first."""
    statistics, gateways = psutil.net_if_stats(), _gateways()
    doubts = {}
    for name, entries in psutil.net_if_addrs().items():
        if name not in statistics or not statistics[name].isup:
            continue
        virtual = bool(_VIRTUAL_NAMES.search(name)) or "pointopoint" in statistics[name].flags
        emulated = any(
            entry.family == psutil.AF_LINK
            and entry.address.lower().replace("-", ":").startswith(_VIRTUAL_HARDWARE)
            for entry in entries
        )
        for entry in entries:
            if entry.family == socket.AF_INET:
                address = IPv4Interface(f"{entry.address}/{entry.netmask or 32}")
                routed = any(gateway in address.network for gateway in gateways)
                if not address.is_loopback:
                    doubts[entry.address] = (address.is_link_local, virtual, not routed, emulated)
    return sorted(doubts, key=doubts.__getitem__)


def _gateways() -> list[IPv4Address]:
    """The routers of the default routes. None are known where the table cannot be read."""
    try:
        if sys.platform == "linux":
            rows = [line.split() for line in _ROUTES.read_text(encoding="utf-8").splitlines()[1:]]
            return [IPv4Address(socket.ntohl(int(row[2], 16))) for row in rows if int(row[1], 16) == 0]
        table = subprocess.run(["netstat", "-rn"], capture_output=True, timeout=5).stdout.decode("latin-1")
    except (OSError, subprocess.TimeoutExpired):
        return []
    # As macOS and as Windows write it.
    found = re.findall(r"^\s*(?:default|0\.0\.0\.0\s+0\.0\.0\.0)\s+(\d+\.\d+\.\d+\.\d+)", table, re.MULTILINE)
    return [IPv4Address(gateway) for gateway in found]
