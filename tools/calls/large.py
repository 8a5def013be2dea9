"""Bodies for the large-count forms, which narrow their arguments and call the ordinary body."""

from typing import AbstractSet, Iterator, Sequence

from c_entries import NOTICE, exported, includes
from kinds import WIDENED
from lengths import array_length
from table import Row


def narrowed(row: Row, position: int) -> str:
    """The C expression that narrows one argument for `row`, the ordinary form."""
    parameter = row.parameters[position]
    if parameter.kind in ("counts", "displs"):
        return f"secmpi_narrow_{parameter.kind}(&n, {parameter.name}, " \
               f"{array_length(row, parameter)})"
    # A predefined operator does not apply to a derived type, except in one-sided calls.
    reduces = "op" in row.kinds and "win" not in row.kinds
    if parameter.kind == "count" and not reduces:
        return f"secmpi_narrow_data(&n, {parameter.name}, &{row.parameters[position + 1].name})"
    return f"secmpi_narrow_number(&n, {parameter.name})"


def body(large: Row, row: Row) -> Iterator[str]:
    yield large.prototype(f"secmpi_api_{large.name}") + " {"
    yield f'  secmpi_narrowing n = {{.call = "MPI_{large.name}"}};'
    arguments = []
    for position, parameter in enumerate(row.parameters):
        name = parameter.name
        if parameter.kind in WIDENED:
            name = f"narrow_{name}"
            c_type = "const int *" if parameter.kind in ("counts", "displs") else "int "
            yield f"  {c_type}{name} = {narrowed(row, position)};"
        arguments.append(name)
    yield f"  return secmpi_narrow_finish(&n, secmpi_api_{row.name}({', '.join(arguments)}));\n}}\n"


def source(rows: Sequence[Row], library: AbstractSet[str]) -> Iterator[str]:
    yield NOTICE
    yield from includes("arity", "calls", "narrow")
    for row in rows:
        if row.narrow and row.has_body and exported(row, library):
            yield from body(row, row.narrow)
