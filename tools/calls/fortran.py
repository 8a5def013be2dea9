"""The Fortran entries: each translates its arguments and calls the C entry.

An MPI library's own Fortran bindings may call PMPI_ functions directly, as Open MPI's do, so the
runtime must define these procedures itself.

One function serves mpif.h, `use mpi` and `use mpi_f08`, since a handle or a status of mpi_f08 has
the layout of the older integers and an absent `ierror` arrives as a null pointer.
"""

from dataclasses import dataclass
from typing import AbstractSet, Iterator, List, Sequence

from c_entries import NOTICE, export, exported, includes
from kinds import C_DECLARATIONS, HANDLES
from table import Parameter, Row

# Rows whose C entry is reached through api/fortran/window.c.
TRANSLATED = ("Win_get_attr", "Win_set_attr", "Win_create_keyval", "Win_create_errhandler")
GPU_FAMILY = "GPU support"
BUFFERS = {"in", "out", "address", "const_address", "attached"}


@dataclass(frozen=True)
class Passing:
    """How one kind travels. In each text, @ is the parameter's name and $ its C counterpart."""

    declaration: str = "MPI_Fint *@"
    argument: str = "$"
    before: str = ""
    after: str = ""
    hidden: str = ""  # what the compiler appends to the arguments


def by_value(c_type: str) -> Passing:
    return Passing(f"const {c_type} *@", before=f"{c_type} $ = *@;")


def by_reference(c_type: str) -> Passing:
    return Passing(f"{c_type} *@", "@")


def requests(written_back: str) -> Passing:
    return Passing(before="MPI_Request @_room[SECMPI_FORTRAN_SHORT], "
                          "*$ = secmpi_fortran_requests_in(@, length, @_room);",
                   after=f"secmpi_fortran_requests_out($, length, {written_back});")


PASSING = {
    **dict.fromkeys(("int", "count", "unit"), by_value("int")),
    **dict.fromkeys(("int*", "count*", "unit*", "ints", "counts", "displs", "bools", "flag"),
                    by_reference("MPI_Fint")),
    **dict.fromkeys(("aint*", "aints", "attribute*"), by_reference("MPI_Aint")),
    **dict.fromkeys(("address", "const_address", "baseptr", "detached"), by_reference("void")),
    **dict.fromkeys(("win_copier", "win_deleter", "win_handler"),
                    by_reference("secmpi_fortran_procedure")),
    **dict.fromkeys(("in", "out"),
                    Passing("void *@", before="void *$ = secmpi_fortran_buffer(@);")),
    **dict.fromkeys(("argc", "argv"), Passing("", "NULL")),
    "attached": Passing("void *@", "secmpi_fortran_attached(@)"),
    "aint": by_value("MPI_Aint"),
    "offset": by_value("MPI_Offset"),
    "wide": by_value("MPI_Count"),
    "wide*": by_reference("MPI_Count"),
    "bool": Passing(argument="*@ != 0"),
    "attribute": Passing("const MPI_Aint *@", "(void *)*@"),
    "weights": Passing(argument="secmpi_fortran_weights(@)"),
    "length": Passing(argument="length", before="int length = *@;"),
    "requests": requests("@"),
    "const_requests": requests("NULL"),
    "outcount": Passing(argument="@", before="*@ = MPI_UNDEFINED;"),
    "indices": Passing(argument="@", after="secmpi_fortran_indices_out(@, *outcount);"),
    "index": Passing(argument="@", before="*@ = MPI_UNDEFINED;",
                     after="secmpi_fortran_indices_out(@, *@ != MPI_UNDEFINED);"),
    "status": Passing(before="MPI_Status @_room, *$ = secmpi_fortran_status_in(@, &@_room);",
                      after="secmpi_fortran_status_out($, @);"),
    "statuses": Passing(before="MPI_Status @_room[SECMPI_FORTRAN_SHORT], "
                               "*$ = secmpi_fortran_statuses_in(@, length, @_room);",
                        after="secmpi_fortran_statuses_out($, length, @);"),
    # Compilers pass a string's length as int or as size_t; its low half serves for both.
    "string": Passing("const char *@", before="char *$ = secmpi_fortran_string_in(@, @_length);",
                      after="free($);", hidden="int @_length"),
    "string*": Passing("char *@", before="char $[MPI_MAX_OBJECT_NAME] = {0};",
                       after="secmpi_fortran_string_out($, @, @_length);", hidden="int @_length"),
}

# Outside mpi_f08, MPI_Buffer_detach has no room for an address.
UNWRITTEN_ADDRESS = Passing("void *@", "&$", before="void *$ = @;")


def datatype_count(row: Row, array: Parameter) -> str:
    """A C expression for the length of an array of datatypes: 0 where MPI ignores the array."""
    sending = array.name == "sendtypes"
    if "neighbor" in row.name.lower():
        return f"secmpi_fortran_degree(c_comm, {str(sending).lower()})"
    return ("c_sendbuf == MPI_IN_PLACE ? 0 : " if sending else "") + "secmpi_fortran_peers(c_comm)"


class Bindings:
    """The Fortran entries for one MPI library."""

    def __init__(self, rows: Sequence[Row], library: AbstractSet[str]) -> None:
        self.rows = {row.name: row for row in rows}
        self.library = library

    def classic_names(self, row: Row) -> List[str]:
        """The names in mpif.h and `use mpi`, as the various compilers spell them."""
        if row.name.endswith("_c") or row.result != "int":
            return []
        stems = exported(row, self.library)
        if "baseptr" in row.kinds:
            stems += [f"{stem}_cptr" for stem in stems]
        names = [stem.lower() + tail for stem in stems for tail in ("", "_", "__")]
        names += [stem.upper() for stem in stems]
        if "ompi_mpi_comm_world" in self.library:
            names += [stem + tail for stem in stems for tail in ("_f", "_f08")]
        return names

    def f08_names(self, row: Row) -> List[str]:
        """MPICH's procedures that take a buffer have other names, and call the C entries."""
        stems = [name.lower() for name in exported(row, self.library) if row.result == "int"]
        if not row.name.endswith("_c"):
            return [f"{stem}_f08_" for stem in stems]
        if BUFFERS.intersection(row.kinds):
            return []
        return [name for stem in stems for name in (f"{stem}_f08_", f"{stem[:-2]}_f08_large_")]

    def names(self, row: Row) -> List[str]:
        # Only MPICH has these in Fortran, and outside mpi_f08 it calls the C entries.
        if row.family == GPU_FAMILY:
            return self.f08_names(row)
        return self.classic_names(row) + self.f08_names(row)

    def converter(self, handle: str, direction: str) -> str:
        name = f"{'Type' if handle == 'datatype' else handle.capitalize()}_{direction}"
        return f"secmpi_api_{name}" if self.rows[name].has_body else f"PMPI_{name}"

    def handle_passing(self, kind: str) -> Passing:
        handle = kind.rstrip("*&")
        c_type, read = HANDLES[handle], f"{self.converter(handle, 'f2c')}(*@)"
        write = f"*@ = {self.converter(handle, 'c2f')}($);"
        if kind.endswith("*"):
            return Passing(argument="&$", before=f"{c_type} $ = MPI_{handle.upper()}_NULL;",
                           after=f"if (error == MPI_SUCCESS)\n    {write}")
        if kind.endswith("&"):
            return Passing(argument="&$", before=f"{c_type} $ = {read}, @_before = $;",
                           after=f"if ($ != @_before)\n    {write}")
        return Passing(before=f"{c_type} $ = {read};")

    def passing(self, row: Row, parameter: Parameter, f08: bool) -> Passing:
        if parameter.kind == "detached" and not f08:
            return UNWRITTEN_ADDRESS
        if parameter.kind == "datatypes":
            array = C_DECLARATIONS["datatype*"].format("$")
            length = datatype_count(row, parameter)
            return Passing(before=f"{array} = secmpi_fortran_datatypes_in(@, {length});",
                           after="free($);")
        return PASSING.get(parameter.kind) or self.handle_passing(parameter.kind)

    def function(self, row: Row, names: Sequence[str], f08: bool) -> Iterator[str]:
        def texts(part: str, parameters: Sequence[Parameter] = row.parameters) -> List[str]:
            return [text.replace("$", "c_@").replace("@", parameter.name)
                    for parameter in parameters
                    if (text := getattr(self.passing(row, parameter, f08), part))]

        own = f"fortran{'08' if f08 else ''}_{row.name}"
        declarations = ", ".join([*texts("declaration"), "MPI_Fint *ierror", *texts("hidden")])
        callee = f"secmpi_{'fortran' if row.name in TRANSLATED else 'entry'}_{row.name}"
        # The length of an array of datatypes follows from the other arguments.
        arrays_last = sorted(row.parameters, key=lambda parameter: parameter.kind == "datatypes")
        yield f"static void {own}({declarations}) {{"
        if "argv" in row.kinds:
            yield "  secmpi_fortran_constants_get(); /* lets the MPI library set up Fortran */"
        yield from (f"  {line}" for line in texts("before", arrays_last))
        yield f"  int error = {callee}({', '.join(texts('argument'))});"
        yield from (f"  {line}" for line in texts("after"))
        yield "  if (ierror)\n    *ierror = error;\n}"
        yield from (export(own, name) for name in names)
        yield ""

    def source(self) -> Iterator[str]:
        yield NOTICE
        yield from includes("api/calls", "api/entries", "api/entry", "api/fortran/convert")
        yield "#include <stdlib.h>\n"
        for row in self.rows.values():
            groups = [(self.names(row), False)]
            if "detached" in row.kinds:
                groups = [(self.classic_names(row), False), (self.f08_names(row), True)]
            for names, f08 in groups:
                if names and row.word != "refused":
                    yield from self.function(row, names, f08)
