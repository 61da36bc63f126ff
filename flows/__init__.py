"""Settings, the stages, their order, and the Prefect flows that run them."""
