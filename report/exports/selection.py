"""Which pages an export or a search takes."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from ...store.errors import UserError

_IN_TOPIC = "starts_with(lower(topic) || '/', lower(trim($topic, ' /')) || '/')"
_DETAILS = "(SELECT * EXCLUDE (host, title) FROM pages) USING (url)"
# Of a host with no page only the name is known. It has every column, so that any condition can be put to it.
_ABSENT_HOSTS = "((FROM results LIMIT 0) UNION ALL BY NAME FROM chosen_absent_hosts) AS results"


@dataclass(frozen=True)
class Selection:
    """A page must meet the condition, and have one of the topics or clusters if any is named."""

    topics: tuple[str, ...] = ()
    clusters: tuple[int, ...] = ()
    where: str = ""
    """SQL on the columns of `results` and `pages`."""

    def choose(self, connection: DuckDBPyConnection) -> None:
        """Fills the temporary tables `chosen` (addresses) and `chosen_absent_hosts` (labelled spam with no page)."""
        connection.execute(
            "CREATE OR REPLACE TEMP TABLE chosen (url VARCHAR);"
            "CREATE OR REPLACE TEMP TABLE chosen_absent_hosts (host VARCHAR)"
        )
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
            connection.execute("INSERT INTO chosen_absent_hosts SELECT host FROM internal.host_spam WHERE pages = 0")
        if self.where.strip():
            condition = f"(\n{self.where}\n)"
            unwanted = (
                f"DELETE FROM chosen WHERE url NOT IN (SELECT url FROM results JOIN {_DETAILS} WHERE {condition})"
            )
            if len(connection.extract_statements(unwanted)) != 1:
                raise UserError("`where` takes one condition, such as \"language = 'en'\".")
            connection.execute(unwanted)
            ruled_out = f"SELECT host FROM {_ABSENT_HOSTS} LEFT JOIN {_DETAILS} WHERE NOT {condition}"
            connection.execute(f"DELETE FROM chosen_absent_hosts WHERE host IN ({ruled_out})")


def _add(connection: DuckDBPyConnection, condition: str, parameters: dict[str, object]) -> int:
    added = connection.execute(f"INSERT INTO chosen SELECT url FROM results WHERE {condition}", parameters)
    return added.fetchall()[0][0]
