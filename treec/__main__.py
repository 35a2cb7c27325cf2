"""The entry point of the `treec` command."""

import sys


def main() -> None:
    try:
        from treec.cli.main import run  # Here, so that Ctrl-C is quiet while the libraries load.

        run()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
