import duckdb
import pyarrow.parquet as pq

from crawl_classify.store.page_store import unpack


def everything_stored(folder):
    """The bytes of each file, and what the compressed ones hold."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        yield path.read_bytes()
        if path.suffix == ".parquet":
            rows = pq.read_table(path).to_pylist()
            yield from (unpack(row["zstd"], row["size"]) if "zstd" in row else str(row).encode() for row in rows)
        elif path.suffix == ".duckdb":
            with duckdb.connect(path, read_only=True) as results:
                for (table,) in results.sql(
                    "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'internal'"
                ).fetchall():
                    yield str(results.sql(f"FROM internal.{table}").fetchall()).encode()
