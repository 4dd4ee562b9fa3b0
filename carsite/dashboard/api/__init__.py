"""The REST API: a third door to the services that pages and commands use."""
