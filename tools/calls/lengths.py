"""How many items a collective reads from each of its per-peer arrays."""

from table import Parameter, Row


def array_length(row: Row, array: Parameter, prefix: str = "") -> str:
    """A C expression, 0 where MPI ignores the array. `prefix` starts the C arguments' names."""
    names = [parameter.name for parameter in row.parameters]
    sending = names.index(array.name) < names.index("recvbuf")
    comm = f"{prefix}comm"
    if "root" in names:
        return f"secmpi_arity_at_root({comm}, {prefix}root)"
    if "op" in names:
        return f"secmpi_arity_local({comm})"
    if "neighbor" in row.name.lower():
        return f"secmpi_arity_{'destinations' if sending else 'sources'}({comm})"
    peers = f"secmpi_arity_remote({comm})"
    return f"({prefix}sendbuf == MPI_IN_PLACE ? 0 : {peers})" if sending else peers
