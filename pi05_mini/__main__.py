"""`python -m pi05_mini` is `pi05-mini`."""

from pi05_mini.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
