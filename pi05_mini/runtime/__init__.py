"""What is applied to a policy from outside, such as its export to a web page."""
