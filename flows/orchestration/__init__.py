"""All that knows of Prefect: the flows, their tasks, and the server that `serve` starts."""
