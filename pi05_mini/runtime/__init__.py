"""What is applied to a model from outside: the fast path, the driver of live figures, and the server."""
