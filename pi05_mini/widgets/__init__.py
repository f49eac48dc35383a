"""The book's figures. Each is a Python class and an ES module of the same name, built on `figure.Figure`."""
