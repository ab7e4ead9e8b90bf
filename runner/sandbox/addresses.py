"""Which addresses belong to the public internet."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_MISLABELLED = (
    ip_network("168.63.129.16/32"),  # Azure's host agent has a public-looking address
    ip_network("192.0.0.0/24"),  # Oracle's metadata; only partly private before Python 3.11.10
)


def is_public(address: str) -> bool:
    """False for loopback, private, link-local, shared, multicast and cloud metadata addresses."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        carried = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried:
            return is_public(str(carried))
        return ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _MISLABELLED)
