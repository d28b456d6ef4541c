import getpass
from contextlib import suppress

import click

from care_etl.cli.options import home_option
from care_etl.home import Home


@click.command()
@home_option
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The name or IPv4 address that browsers will use.")
@click.option("--reviewer", metavar="NAME", help="Who signs the corrections.  [default: this account]")
def command(home: Home, port: int, host: str, reviewer: str | None) -> None:
    """Read and correct problem lists and notes in the browser."""
    from care_etl.review.access import LOOPBACK, Gate, can_use_vault
    from care_etl.review.server import create_app, listen, serve

    gate = Gate(host)
    app = create_app(home, reviewer or getpass.getuser(), gate)
    with listen(host, port) as listener:
        click.echo(f"Open http://{host}:{listener.getsockname()[1]}/{gate.token}/")
        click.echo("Anyone who has this address can do what you can. Ctrl+C stops the server.")
        if host not in LOOPBACK:
            click.echo("Warning: notes will cross the network unencrypted. An SSH tunnel is safer.", err=True)
        if not can_use_vault(home):
            click.echo("This account may not use the vault, so the pages are de-identified and read-only.")
        with suppress(KeyboardInterrupt):
            serve(app, listener)
