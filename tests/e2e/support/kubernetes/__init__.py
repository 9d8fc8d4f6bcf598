"""A real API server, and a spy on kubectl."""
