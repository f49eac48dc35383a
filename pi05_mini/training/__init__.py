"""One trainer for every size of the model. It knows batches and losses, and nothing of robots."""
