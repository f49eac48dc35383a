"""The pages around the chapters, and the Sphinx extension that makes the site."""
