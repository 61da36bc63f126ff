"""Which pages an export takes."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from ...store.errors import UserError

_IN_TOPIC = "starts_with(lower(topic) || '/', lower(trim($topic, ' /')) || '/')"
_PAGES = "results JOIN (SELECT * EXCLUDE (host, title) FROM pages) USING (url)"


@dataclass(frozen=True)
class Selection:
    """A page must meet the condition, and have one of the topics or clusters if any is named."""

    topics: tuple[str, ...] = ()
    clusters: tuple[int, ...] = ()
    where: str = ""
    """SQL on the columns of `results` and `pages`."""

    def choose(self, connection: DuckDBPyConnection) -> None:
        """Leaves the addresses in the temporary table `chosen`."""
        connection.execute("CREATE TEMP TABLE chosen (url VARCHAR)")
        for topic in self.topics:
            if not _add(connection, _IN_TOPIC, {"topic": topic}):
                known = connection.execute(
                    "SELECT DISTINCT topic FROM results WHERE topic NOT NULL ORDER BY 1 LIMIT 40"
                )
                names = ", ".join(name for (name,) in known.fetchall()) or "none yet"
                raise UserError(f"No page has the topic {topic!r}. The topics are: {names}.")
        for cluster in self.clusters:
            if not _add(connection, "cluster_id = $cluster", {"cluster": cluster}):
                raise UserError(f'There is no cluster {cluster}. See crawl-classify sql "FROM clusters".')
        if not (self.topics or self.clusters):
            _add(connection, "true", {})
        if self.where.strip():
            unwanted = f"DELETE FROM chosen WHERE url NOT IN (SELECT url FROM {_PAGES} WHERE (\n{self.where}\n))"
            if len(connection.extract_statements(unwanted)) != 1:
                raise UserError("`where` takes one condition, such as \"language = 'en'\".")
            connection.execute(unwanted)


def _add(connection: DuckDBPyConnection, condition: str, parameters: dict[str, object]) -> int:
    return connection.execute(f"INSERT INTO chosen SELECT url FROM results WHERE {condition}", parameters).fetchall()[
        0
    ][0]
