"""The section "The MPI transport"."""

from native import Communicator, Native
from records import Form, Peer

SEQUENCE_TAGS = 16384
CHUNK_TAGS = {Form.ANNOUNCED: 2, Form.RENDEZVOUS: 3}


class MpiLink:
    def __init__(self, native: Native, peer: Peer) -> None:
        self.native, self.peer = native, peer
        self.sent = self.received = 0  # messages on the record communicator

    def put_in_sequence(self, first_tag: int, sealed: bytes) -> None:
        tag = first_tag + self.sent % SEQUENCE_TAGS
        self.native.send(Communicator.RECORD, self.peer.rank, tag, sealed)
        self.sent += 1

    def put_record(self, sealed: bytes) -> None:
        self.put_in_sequence(0, sealed)

    def put_chunk(self, form: Form, sealed: bytes) -> None:
        if form is Form.CONTINUED:
            self.put_in_sequence(SEQUENCE_TAGS, sealed)
        else:
            self.native.send(Communicator.CHUNK, self.peer.rank, CHUNK_TAGS[form], sealed)

    def poll(self) -> None:
        while arrival := self.native.poll(Communicator.RECORD, self.peer.rank):
            assert arrival.tag % SEQUENCE_TAGS == self.received % SEQUENCE_TAGS
            self.received += 1
            if arrival.tag < SEQUENCE_TAGS:
                self.peer.take_record(arrival.data)
            else:
                self.peer.take_chunk(Form.CONTINUED, arrival.data)
        # A chunk that has passed its record stays with the MPI library until it is due.
        for form, tag in CHUNK_TAGS.items():
            while self.peer.due[form] and (
                    arrival := self.native.poll(Communicator.CHUNK, self.peer.rank, tag)):
                self.peer.take_chunk(form, arrival.data)
