#!/usr/bin/env python3
"""The `carsite` command, for a checkout."""

from carsite.cli import main

if __name__ == "__main__":
    main()
