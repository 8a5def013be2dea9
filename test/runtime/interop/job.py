"""The steps of the sections "Start-up" and "Shutdown", for a rank on a host of its own."""

import os
import struct
from collections.abc import Callable

from addresses import exchange_addresses
from agreement import INT_MAX
from collectives import Group
from mpi_transport import MpiLink
from native import Native, wait_until
from records import Peer
from streams import Keys
from tcp import Listener, TcpLink

PLACE = struct.Struct("=8s16s??")


class Job:
    def __init__(self, native: Native, keys: Keys) -> None:
        self.native, self.keys = native, keys
        ranks = list(range(native.size))
        self.peers = {rank: Peer(keys, rank, native.size, self.wait)
                      for rank in ranks if rank != native.rank}
        for peer in self.peers.values():
            peer.link = MpiLink(native, peer)
        self.world = Group(native.rank, ranks, self.peers)
        self.hosts: list[bytes] = []
        self.listener: Listener | None = None
        self.tcp_links: dict[int, TcpLink] = {}

    def serve_below_links(self) -> None:
        self.native.advance_sends()
        if self.listener:
            self.listener.poll()

    def progress(self) -> None:
        self.serve_below_links()
        for peer in self.peers.values():
            peer.link.poll()

    def wait(self, ready: Callable[[], object]) -> None:
        wait_until(ready, self.progress)

    def start(self, wants_tcp: bool) -> None:
        machine, host = os.urandom(8), os.urandom(16)
        own_place = PLACE.pack(machine, host, False, wants_tcp)
        places = [PLACE.unpack(data) for data in self.world.allgather(own_place)]
        self.hosts = [name for _, name, _, _ in places]
        assert self.world.allreduce(min, [INT_MAX, INT_MAX]) == [INT_MAX, INT_MAX]
        assert self.world.allreduce(max, [0]) == [0]
        addresses = {}
        if len({name for _, name, _, tcp in places if tcp}) > 1:
            self.listener = Listener(self.keys)
            addresses = exchange_addresses(self.world, self.listener, machine, host, self.wait)
        self.world.allreduce(max, [0])
        for rank, peer in self.peers.items():
            if self.listener and rank in addresses:
                peer.link = self.tcp_links[rank] = TcpLink(self.listener, peer, addresses[rank])

    def finish(self) -> None:
        leaders = self.world.subgroup(sorted({self.hosts.index(host) for host in self.hosts}))
        assert leaders.allreduce(max, [0]) == [0]

        addressed = [peer for peer in self.peers.values() if peer.records_out.position]
        for peer in addressed:
            peer.finish_sends()
            peer.close()
        self.wait(lambda: all(peer.closed for peer in addressed))

        leaders.barrier()
        leaders.barrier()

        connected = [link for link in self.tcp_links.values() if link.sending]
        for link in connected:
            link.say_goodbye()
        self.wait(lambda: all(link.has_parted() for link in connected))
        self.native.finalize()
