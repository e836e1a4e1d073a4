"""Spreading one run over jobs. Each writes a folder of its own, which the run's then takes in."""

from collections.abc import Sequence

from bench.core.errors import BenchError, require_int
from bench.core.storage import locked_if_free
from bench.data import Example
from bench.run_folder import Record, RunFolder
from bench.runs.status import Status

MOST_SHARDS = 1000  # SLURM's default limit for an array.


def check_shard(shards: int, shard: int | None) -> None:
    if require_int("shards", shards, 1) > MOST_SHARDS:
        raise BenchError(f"shards must be {MOST_SHARDS} at most; got {shards}.")
    if shard is None and shards > 1:
        raise BenchError(f"shards={shards} needs shard=0 to {shards - 1}, or -m to run them all.")
    if shard is not None and require_int("shard", shard, 0) >= shards:
        raise BenchError(f"shard counts from 0, and must be under shards={shards}; got {shard}.")


def share(n: int, block_size: int, shards: int, shard: int) -> list[int]:
    """Whole blocks, dealt in turn, so that the shares are even and do not depend on `limit`."""
    return [index for index in range(n) if index // block_size % shards == shard]


def gather(folder: RunFolder, examples: Sequence[Example], status: Status) -> dict[int, Record]:
    """All the run's records, with those of every shard that has ended or was killed.

    Only the holder of the folder's lock may call this.
    """
    records = folder.recover_records(examples)
    for part in folder.shards():
        with locked_if_free(part.path) as is_free:
            if not is_free:  # Still at work, and it gathers when it ends.
                continue
            new = {
                index: record
                for index, record in part.recover_records(examples).items()
                if index not in records or (records[index].retry and not record.retry)
            }
            if mended := [index for index in new if index in records]:
                folder.drop_scores(min(mended))
            if new:
                records |= new
                folder.rewrite_records(records.values())
            status.add(part.read_status())
            part.clear()
    return records
