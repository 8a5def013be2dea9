"""A bit flipped on the cable ends the job when a specialised receive waits for that record.

Usage: tamper_small.py SPECIALISED-PROGRAM
"""

from tamper import FAILURE, NEVER, require, send

SIZE = 2000


def main() -> None:
    status, output = send(False, SIZE, NEVER, 1)
    require(status == 0 and "delivered intact" in output, "the relay alone does no harm", output)
    status, output = send(False, SIZE, SIZE, SIZE // 2)
    require(status != 0 and FAILURE in output and "delivered" not in output,
            "the small entry rejects a changed record", output)


if __name__ == "__main__":
    main()
