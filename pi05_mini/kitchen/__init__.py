"""A toy kitchen seen from above, with a scripted teacher.

The world is a few pure functions on batches of tensors. That makes fresh training scenes cheap, and lets
a web page run the very same world as an exported graph.
"""
