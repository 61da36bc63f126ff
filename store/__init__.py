"""The DuckDB schema, migrations, stored pages and publishing."""
