"""What stands between a robot and the model: pictures, prompts, statistics and FAST tokens."""
